import { assert } from '../errors.js';
import type { PlanOf } from '../planning/plan.js';
import { RecentCount } from '../recent-count.js';
import { COUNT } from '../rows.js';
import { type OperatorContext, UnaryOperator } from './operator.js';
import { sendStamped } from './passing.js';
import { type Reader, Store } from './store.js';

/** While it works through a full store, it lets that shrink this often. */
const ROWS_BETWEEN_TRIMS = 1024;

/**
 * The rows of a sliding window as they enter it, for an aggregate that lets them go by itself. It starts with those that the
 * store holds, and then needs the store only for a DELAY.
 */
export class Entries extends UnaryOperator implements Reader {
  /** How many rows a window would be holding. */
  readonly recent: RecentCount;
  oldestNeeded: number;
  #startMs = Infinity;
  readonly #store: Store;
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
    this.outlet.advance(throughMs);
  }

  override close(): void {
    this.#store.readers.delete(this);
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
}
