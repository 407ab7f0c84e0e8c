import { type Stay, stayOf } from '../calendar.js';
import { assert } from '../errors.js';
import type { Lapses } from '../estimates/lapses.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { type Holder, KEPT_SHARE, type OperatorContext, UnaryOperator } from './operator.js';
import type { Outlet } from './outlet.js';
import { sendStamped } from './passing.js';
import { type Reader, Store } from './store.js';

/**
 * Turns a stream into a relation: each row enters and later leaves, on time whether or not others arrive.
 * It is two places in its stream's store, so one that is added later starts with whatever that holds. Each row: O(1).
 * While memory is short it may be given a limit, past which its oldest rows leave early.
 */
export class TimeWindow extends UnaryOperator implements Holder, Reader {
  /** The number of the first row that has not left, and of the first that has not entered. */
  oldestNeeded: number;
  #waiting: number;
  #startMs = Infinity;
  #rowsMax = Infinity;
  readonly #store: Store;
  readonly #lapses: Lapses;
  /** Whether its rows wait, and then enter all at once. */
  readonly #isStepped: boolean;
  readonly #stay: Stay;
  readonly #opens: boolean;

  constructor(plan: PlanOf<'window'>, context: OperatorContext) {
    super(plan, context);
    assert(context.upstream instanceof Store, 'a time window reads a store');
    this.#store = context.upstream;
    this.#store.readers.add(this);
    this.#stay = stayOf(plan.lifetime);
    this.#opens = plan.opens;
    this.#lapses = context.lapses;
    this.#isStepped = plan.lifetime.kind === 'stepped';
    this.oldestNeeded = this.#waiting = this.#store.queue.head;
  }

  /** The rows that it has the store keep, and what they take there. */
  get length(): number {
    return this.#store.queue.tail - this.oldestNeeded;
  }

  get heldBytes(): number {
    return this.length * this.#store.rowBytes;
  }

  override begin(startMs: number): void {
    this.#startMs = startMs;
    super.begin(startMs);
  }

  push(): void {}

  override deadlineMs(): number {
    return Math.min(this.#nextEntryMs(), this.#nextExitMs());
  }

  override advance(throughMs: number): void {
    this.settleThrough(throughMs);
    this.#shorten(throughMs + 1);
    this.outlet.advance(throughMs);
  }

  override burstRows(): number {
    return this.#isStepped ? this.length : 0;
  }

  override relieve(): boolean {
    if (this.length <= 1 || this.outlet.throughMs === undefined) return false;
    this.limitTo(Math.floor(KEPT_SHARE * this.length));
    return true;
  }

  limitTo(rowsMax: number): void {
    const throughMs = this.outlet.throughMs as number;
    this.#rowsMax = rowsMax;
    this.advance(throughMs);
    this.#store.trim(throughMs);
  }

  override get isNarrowed(): boolean {
    return this.#rowsMax < Infinity;
  }

  /** `spareBytes` is what it may add to the store. */
  override recover(spareBytes: number): void {
    const isWhole = this.#lapses.droppedUntilMs < (this.outlet.throughMs ?? -Infinity);
    this.#rowsMax = isWhole ? Infinity : this.#rowsMax + Math.floor(spareBytes / this.#store.rowBytes);
  }

  override close(): void {
    this.#store.readers.delete(this);
  }

  replay(into: Outlet, timeMs: number): void {
    for (let row = this.oldestNeeded; row < this.#waiting; row++) this.#send(row, timeMs, 1, into);
  }

  override persist(tape: Tape): void {
    this.oldestNeeded = tape.number(this.oldestNeeded);
    this.#waiting = tape.number(this.#waiting);
    this.#startMs = tape.number(this.#startMs);
    this.#rowsMax = tape.number(this.#rowsMax);
  }

  protected override settle(timeMs: number): void {
    while (this.#nextExitMs() <= timeMs) this.#send(this.oldestNeeded++, timeMs, -1, this.outlet);
    for (; this.#nextEntryMs() <= timeMs; this.#waiting++) {
      // A row from before the start may be gone already, and so is one that falls between two windows.
      if (this.#stay.leavesMs(this.#store.timeOf(this.#waiting)) <= timeMs) this.oldestNeeded++;
      else this.#send(this.#waiting, timeMs, 1, this.outlet);
    }
  }

  #shorten(timeMs: number): void {
    for (; this.length > this.#rowsMax; this.oldestNeeded++) {
      this.#lapses.droppedUntilMs = this.#stay.leavesMs(this.#store.timeOf(this.oldestNeeded)) - 1;
      if (this.oldestNeeded < this.#waiting) this.#send(this.oldestNeeded, timeMs, -1, this.outlet);
      else this.#waiting++;
    }
  }

  #nextEntryMs(): number {
    if (this.#waiting === this.#store.queue.tail) return Infinity;
    const timeMs = this.#store.timeOf(this.#waiting);
    return this.#opens && timeMs === this.#startMs ? timeMs : Math.max(this.#startMs, this.#stay.entersMs(timeMs));
  }

  #nextExitMs(): number {
    return this.oldestNeeded < this.#waiting ? this.#stay.leavesMs(this.#store.timeOf(this.oldestNeeded)) : Infinity;
  }

  #send(row: number, timeMs: number, sign: 1 | -1, outlet: Outlet): void {
    const page = this.#store.queue.pageOf(row);
    const at = this.#store.queue.offsetOf(row);
    sendStamped(outlet, timeMs, sign * page[at + COUNT], page, at, row);
  }
}
