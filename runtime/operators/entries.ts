import { assert } from '../errors.js';
import { SLICE_ROWS_MAX } from '../input/source.js';
import type { PlanOf } from '../planning/plan.js';
import { RecentCount } from '../recent-count.js';
import { COUNT, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { KEPT_SHARE, type OperatorContext, type Piecemeal, UnaryOperator } from './operator.js';
import { sendStamped } from './passing.js';
import { type Reader, Store } from './store.js';

/** While it works through a full store, it lets that shrink this often. */
const ROWS_BETWEEN_TRIMS = 1024;

/**
 * The rows of a sliding window as they enter it, for an aggregate that lets them go by itself. It starts with those that the
 * store holds, and then needs the store only for a DELAY. While memory is short, only so many rows may wait that out.
 * The others enter early, since dropping them would leave the window with none.
 */
export class Entries extends UnaryOperator implements Reader, Piecemeal {
  /** How many rows a window would be holding. */
  readonly recent: RecentCount;
  oldestNeeded: number;
  #startMs = Infinity;
  #rowsMax = Infinity;
  readonly #store: Store;
  readonly #plan: PlanOf<'entries'>;
  readonly #context: OperatorContext;

  constructor(plan: PlanOf<'entries'>, context: OperatorContext) {
    super(plan, context);
    assert(context.upstream instanceof Store, 'a time window reads a store');
    this.#store = context.upstream;
    this.#store.readers.add(this);
    if (plan.lends && context.lentBytesMax > 0) this.#store.retain(plan.rangeMs + plan.delayMs, context.lentBytesMax);
    this.#plan = plan;
    this.oldestNeeded = this.#store.queue.head;
    this.recent = new RecentCount(plan.rangeMs);
    this.#context = context;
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

  /** Its one chore is the rows that it starts with. */
  get choreMs(): number {
    return this.deadlineMs() === this.#startMs ? this.#startMs : Infinity;
  }

  get choreSize(): number {
    return this.choreMs < Infinity ? this.length : 0;
  }

  get isMidChore(): boolean {
    return this.choreSize > 0;
  }

  doChore(rowsMax: number): number {
    const first = this.oldestNeeded;
    for (let left = rowsMax; left > 0 && this.isMidChore; left = rowsMax - (this.oldestNeeded - first))
      this.#enter(Math.min(left, this.#dueCount(this.#startMs)), this.#startMs);
    this.outlet.advance(this.#startMs - 1);
    this.#store.trim(this.#startMs - 1);
    return this.oldestNeeded - first;
  }

  /** Nothing is gained by holding back the rows of the instant under way, unless they are so many as to be a chore. */
  override advance(throughMs: number): void {
    const { account, isPaced } = this.#context;
    const mayWait = throughMs < this.#startMs && this.choreSize > SLICE_ROWS_MAX && isPaced();
    if (!mayWait || account.budget.bytesBelow('tight') < 0) {
      this.settleThrough(throughMs + 1);
      this.#hurry(throughMs + 1);
    }
    this.outlet.advance(throughMs);
  }

  override relieve(): boolean {
    if (this.isMidChore) return this.doChore(Infinity) > 0;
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
    const isWhole = this.#context.lapses.droppedUntilMs < (this.outlet.throughMs ?? -Infinity);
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
    this.#enter(this.#dueCount(timeMs), timeMs);
  }

  /** How many rows of the oldest one's page are due, given that it is. */
  #dueCount(timeMs: number): number {
    const { queue } = this.#store;
    const stride = this.inputStride;
    const page = queue.pageOf(this.oldestNeeded);
    const start = queue.offsetOf(this.oldestNeeded);
    const end = Math.min(page.length, start + this.length * stride);
    let at = start + stride;
    while (at < end && page[at + TIME] + this.#plan.delayMs <= timeMs) at += stride;
    return (at - start) / stride;
  }

  /** The rows must lie on one page. */
  #enter(count: number, timeMs: number): void {
    const { queue } = this.#store;
    const { rangeMs, delayMs } = this.#plan;
    const { outlet, inputStride, oldestNeeded: first } = this;
    const page = queue.pageOf(first);
    let at = queue.offsetOf(first);
    let sentCount = 0;
    for (let index = 0; index < count; index++, at += inputStride) {
      if (page[at + TIME] + delayMs + rangeMs <= timeMs) continue;
      sendStamped(outlet, timeMs, page[at + COUNT], page, at, first + index);
      sentCount++;
    }
    if (sentCount > 0) this.recent.add(page[at - inputStride + TIME] + delayMs, sentCount);
    this.oldestNeeded += count;
    if (this.oldestNeeded % ROWS_BETWEEN_TRIMS < count) this.#store.trim(timeMs - 1);
  }

  #hurry(timeMs: number): void {
    while (this.length > this.#rowsMax) {
      this.#context.lapses.droppedUntilMs = Math.max(this.#context.lapses.droppedUntilMs, this.deadlineMs());
      this.#enter(1, timeMs);
    }
  }
}
