import type { Outlet } from '../operators/outlet.js';
import type { Pools } from '../pools.js';
import { TIME } from '../rows.js';
import { Account } from '../state/memory.js';
import type { FetchBlocks, KeptStream } from './keeper.js';
import { PastReader } from './past-reader.js';

const SLICE_ROWS = 256;

/** Sends a stream's past through an outlet of its own, up to the very reading that the live one has got to. */
export class Feeder {
  /** Holds the block under way, so that its texts are not swept. */
  readonly account = new Account();
  /** The last instant that it has called complete. */
  throughMs = -Infinity;
  #rows: Float64Array = new Float64Array();
  #at = 0;
  /** Of the readings at the live stream's latest time, how many are still to be sent. After a crash more may be stored. */
  #lastLeft: number;
  readonly #lastMs: number;
  readonly #reader: PastReader;

  constructor(
    readonly outlet: Outlet,
    /** As far as the live stream has got. */
    readonly endMs: number,
    kept: KeptStream,
    fromMs: number,
    fetch: FetchBlocks,
  ) {
    [this.#lastMs, this.#lastLeft] = [kept.latest.timeMs, kept.latest.count];
    this.#reader = new PastReader(kept.select({ fromMs, throughMs: this.#lastMs }), fetch);
  }

  get lostCount(): number {
    return this.#reader.lostCount;
  }

  /** Sends a slice of the readings up to a time. Returns how many, which is none only when no more are left. */
  step(untilMs: number, pools: Pools): number {
    const { outlet } = this;
    if (this.#at === this.#rows.length) this.#load(pools);
    const [rows, start] = [this.#rows, this.#at];
    const limit = Math.min(rows.length, start + SLICE_ROWS * outlet.stride);
    let end = start;
    while (end < limit && rows[end + TIME] <= untilMs && (rows[end + TIME] < this.#lastMs || this.#lastLeft-- > 0))
      end += outlet.stride;
    this.#at = end;
    if (end > start) outlet.forward(rows, start, end);
    const throughMs = Math.min(this.endMs, end > start ? rows[end - outlet.stride + TIME] - 1 : untilMs);
    this.throughMs = Math.max(throughMs, outlet.throughMs ?? -Infinity);
    outlet.advance(this.throughMs);
    return (end - start) / outlet.stride;
  }

  #load(pools: Pools): void {
    const rows = this.#reader.next(pools) ?? [];
    this.account.free(this.#rows);
    [this.#rows, this.#at] = [this.account.floats(rows.length), 0];
    this.#rows.set(rows);
  }
}
