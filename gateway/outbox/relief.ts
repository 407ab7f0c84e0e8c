import type { Latest } from '../../drivers/transport.js';
import type { Result } from '../../runtime/results.js';
import { Bundler } from './bundle.js';
import { lineOf, resultOf } from './entries.js';
import { Gaps } from './gaps.js';
import { isDone, LANES, type Lane, type Shelf, type Slot } from './shelf.js';

/** So many small bundles in a row are made into one, which deflates far better. */
const TIDY_ROWS = 32;
const DROP_ORDER = [LANES.plain, LANES.exact, LANES.panes, LANES.alerts];

export interface ReliefHost {
  readonly latest: Latest | undefined;
  /** How much text a bundle may hold. */
  readonly textMax: number;
  lastOpenedId(lane: Lane): number;
  onLost(count: number, reason: string): void;
  onDamaged(slot: Slot): void;
}

/**
 * Keeps a shelf within its size, by the step that loses least. It leaves alone the bundles that are being sent.
 * It must work just before a commit, so that nothing it makes is sent and then undone by a crash.
 */
export class Relief {
  mergedCount = 0;
  readonly gaps: Gaps = new Gaps();
  readonly #shelf: Shelf;
  readonly #host: ReliefHost;

  constructor(shelf: Shelf, host: ReliefHost) {
    [this.#shelf, this.#host] = [shelf, host];
  }

  work(bytesMax: number): void {
    for (const lane of DROP_ORDER) if (this.#shelf.rowCountOf(lane) >= TIDY_ROWS) this.#tidy(lane, TIDY_ROWS);
    this.#storeGaps();
    while (this.#shelf.bytes > bytesMax && this.#dropOldest()) this.#storeGaps();
  }

  /** Joins the newest bundles of a lane, if at least so many are as they came. */
  #tidy(lane: Lane, rowsMin: number): void {
    const newest = this.#shelf.newest(lane, this.#host.lastOpenedId(lane), TIDY_ROWS);
    const small = newest.slice(
      newest.findLastIndex(({ tier, bytes }) => tier > 0 || bytes > this.#host.textMax / 16) + 1,
    );
    if (small.length >= rowsMin) this.#replace(small, this.#linesOf(small), 1);
  }

  #dropOldest(): boolean {
    for (const lane of DROP_ORDER) {
      const slots = this.#shelf.oldest(lane, this.#host.lastOpenedId(lane), 1);
      if (slots.length === 0) continue;
      const results = this.#linesOf(slots).map(resultOf);
      this.#replace(slots, [], 0);
      this.drop(results, 'the outbox is full');
      return true;
    }
    return false;
  }

  /** Counts them, and sees that the receiver is told. */
  drop(results: readonly Result[], reason: string): void {
    const real = results.filter(({ op }) => op !== 'gap');
    if (real.length > 0) this.#host.onLost(real.length, reason);
    // A gap would take the place of a row that is still true.
    if (this.#host.latest === undefined) for (const result of real) this.gaps.add(result);
  }

  #storeGaps(): void {
    if (this.gaps.isEmpty) return;
    const slots = this.#shelf.oldest(LANES.gaps, this.#host.lastOpenedId(LANES.gaps), TIDY_ROWS);
    for (const line of this.#linesOf(slots)) this.gaps.add(resultOf(line));
    for (const slot of slots) this.#shelf.remove(slot);
    const bundler = new Bundler(this.#host.textMax);
    for (const gap of this.gaps.take()) bundler.add(lineOf(gap));
    for (const bundle of bundler.take()) this.#shelf.add(LANES.gaps, bundle);
  }

  /** The lines that still wait. A damaged bundle has none. */
  #linesOf(slots: readonly Slot[]): string[] {
    return slots.flatMap((slot) => {
      const contents = this.#shelf.read(slot);
      if (contents === undefined) this.#host.onLost(slot.count, 'they were damaged in the store');
      return contents?.lines.filter((_, index) => !isDone(contents.done, index)) ?? [];
    });
  }

  /** The new bundles take the places of the old, so there can be no more of them. */
  #replace(slots: readonly Slot[], lines: readonly string[], tier: number): void {
    const textLength = lines.reduce((length, line) => length + line.length, 0);
    const bundler = new Bundler(Math.max(this.#host.textMax, textLength / slots.length));
    for (const line of lines) bundler.add(line);
    for (const slot of slots) this.#shelf.remove(slot);
    for (const [index, bundle] of bundler.take().entries())
      this.#shelf.add(slots[0].lane, bundle, tier, slots[index].id);
  }
}
