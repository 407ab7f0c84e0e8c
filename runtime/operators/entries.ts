import { assert } from '../errors.js';
import type { Lapses } from '../estimates/lapses.js';
import type { PlanOf } from '../planning/plan.js';
import { RecentCount } from '../recent-count.js';
import { COUNT } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { KEPT_SHARE, type OperatorContext, UnaryOperator } from './operator.js';
import { sendStamped } from './passing.js';
import { type Reader, Store } from './store.js';

/** While it works through a full store, it lets that shrink this often. */
const ROWS_BETWEEN_TRIMS = 1024;

/**
 * The rows of a sliding window as they enter it, for an aggregate that lets them go by itself. It starts with those that the
 * store holds, and then needs the store only for a DELAY. While memory is short, only so many rows may wait that out.
 * The others enter early, since dropping them would leave the window with none.
 */
export class Entries extends UnaryOperator implements Reader {
  /** How many rows a window would be holding. */
  readonly recent: RecentCount;
  oldestNeeded: number;
  #startMs = Infinity;
  #rowsMax = Infinity;
  readonly #store: Store;
  readonly #lapses: Lapses;
  readonly #plan: PlanOf<'entries'>;

  constructor(plan: PlanOf<'entries'>, context: OperatorContext) {
    super(plan, context);
    assert(context.upstream instanceof Store, 'a time window reads a store');
    this.#store = context.upstream;
    this.#store.readers.add(this);
    if (plan.lends && context.lentBytesMax > 0) this.#store.retain(plan.rangeMs + plan.delayMs, context.lentBytesMax);
    this.#plan = plan;
    this.oldestNeeded = this.#store.queue.head;
    this.recent = new RecentCount(plan.rangeMs);
    this.#lapses = context.lapses;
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
    if (this.oldestNeeded === this.#store.queue.tail) return Infinity;
    return Math.max(this.#startMs, this.#store.timeOf(this.oldestNeeded) + this.#plan.delayMs);
  }

  /** Nothing is gained by holding back the rows of the instant under way. */
  override advance(throughMs: number): void {
    this.settleThrough(throughMs + 1);
    this.#hurry(throughMs + 1);
    this.outlet.advance(throughMs);
  }

  override relieve(): boolean {
    if (this.length <= 1 || this.outlet.throughMs === undefined) return false;
    this.#rowsMax = Math.floor(KEPT_SHARE * this.length);
    this.advance(this.outlet.throughMs);
    this.#store.trim(this.outlet.throughMs);
    return true;
  }

  override get isNarrowed(): boolean {
    return this.#rowsMax < Infinity;
  }

  override recover(spareBytes: number): void {
    const isWhole = this.#lapses.droppedUntilMs < (this.outlet.throughMs ?? -Infinity);
    this.#rowsMax = isWhole ? Infinity : this.#rowsMax + Math.floor(spareBytes / this.#store.rowBytes);
  }

  override close(): void {
    this.#store.readers.delete(this);
  }

  override persist(tape: Tape): void {
    this.oldestNeeded = tape.number(this.oldestNeeded);
    this.#startMs = tape.number(this.#startMs);
    this.#rowsMax = tape.number(this.#rowsMax);
    this.recent.persist(tape);
  }

  protected override settle(timeMs: number): void {
    const { queue } = this.#store;
    const { rangeMs, delayMs } = this.#plan;
    const row = this.oldestNeeded++;
    const enteredMs = this.#store.timeOf(row) + delayMs;
    if (enteredMs + rangeMs > timeMs) {
      const [page, at] = [queue.pageOf(row), queue.offsetOf(row)];
      sendStamped(this.outlet, timeMs, page[at + COUNT], page, at, row);
      this.recent.add(enteredMs, 1);
    }
    if (row % ROWS_BETWEEN_TRIMS === 0) this.#store.trim(timeMs - 1);
  }

  #hurry(timeMs: number): void {
    while (this.length > this.#rowsMax) {
      this.#lapses.droppedUntilMs = Math.max(this.#lapses.droppedUntilMs, this.deadlineMs());
      this.settle(timeMs);
    }
  }
}
