import { type Stay, stayOf } from '../calendar.js';
import { assert } from '../errors.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT } from '../rows.js';
import { type Holder, type OperatorContext, UnaryOperator } from './operator.js';
import type { Outlet } from './outlet.js';
import { sendStamped } from './passing.js';
import { type Reader, Store } from './store.js';

/**
 * Turns a stream into a relation: each row enters and later leaves, on time whether or not others arrive.
 * It is two places in its stream's store, so one that is added later starts with whatever that holds. Each row: O(1).
 */
export class TimeWindow extends UnaryOperator implements Holder, Reader {
  /** The number of the first row that has not left, and of the first that has not entered. */
  oldestNeeded: number;
  #waiting: number;
  #startMs = Infinity;
  readonly #store: Store;
  readonly #stay: Stay;
  readonly #opens: boolean;

  constructor(plan: PlanOf<'window'>, context: OperatorContext) {
    super(plan, context);
    assert(context.upstream instanceof Store, 'a time window reads a store');
    this.#store = context.upstream;
    this.#store.readers.add(this);
    this.#stay = stayOf(plan.lifetime);
    this.#opens = plan.opens;
    this.oldestNeeded = this.#waiting = this.#store.queue.head;
  }

  override begin(startMs: number): void {
    this.#startMs = startMs;
    super.begin(startMs);
  }

  push(): void {}

  override deadlineMs(): number {
    return Math.min(this.#nextEntryMs(), this.#nextExitMs());
  }

  override close(): void {
    this.#store.readers.delete(this);
  }

  replay(into: Outlet, timeMs: number): void {
    for (let row = this.oldestNeeded; row < this.#waiting; row++) this.#send(row, timeMs, 1, into);
  }

  protected override settle(timeMs: number): void {
    while (this.#nextExitMs() <= timeMs) this.#send(this.oldestNeeded++, timeMs, -1, this.outlet);
    for (; this.#nextEntryMs() <= timeMs; this.#waiting++) {
      // A row from before the start may be gone already, and so is one that falls between two windows.
      if (this.#stay.leavesMs(this.#store.timeOf(this.#waiting)) <= timeMs) this.oldestNeeded++;
      else this.#send(this.#waiting, timeMs, 1, this.outlet);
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
