/** The steps that make ordinary rows of what a hidden source has been delivered. */
import { Calendar } from '../calendar.js';
import type { Lapses } from '../estimates/lapses.js';
import type { EstimatePool } from '../estimates/pool.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { RowQueue } from '../state/row-queue.js';
import { NONE } from '../state/slab.js';
import { MARKS } from '../tree/gathered.js';
import { type Holder, type OperatorContext, UnaryOperator } from './operator.js';
import type { Outlet } from './outlet.js';

abstract class Gathering extends UnaryOperator {
  protected readonly lapses: Lapses;
  readonly #estimates: EstimatePool;
  readonly #mayEstimate: readonly boolean[];

  constructor(plan: PlanOf<'gathered' | 'editions'>, context: OperatorContext) {
    super(plan, context);
    this.lapses = context.lapses;
    this.#estimates = context.estimates;
    this.#mayEstimate = plan.columns.map(({ mayEstimate }) => mayEstimate);
  }

  protected marksOf(rows: Float64Array, at: number): number {
    return rows[at + this.inputStride - 1];
  }

  /** Later steps open only the columns that the plan says may hold an estimate, whatever a child has sent. */
  protected send(outlet: Outlet, timeMs: number, count: number, rows: Float64Array, at: number): void {
    const into = outlet.add(timeMs, count);
    for (let index = 0; index < outlet.width; index++) {
      const value = rows[at + HEADER_WIDTH + index];
      outlet.rows[into + index] = this.#mayEstimate[index] ? value : this.#estimates.point(value);
    }
  }
}

/** A stream of forwarded rows, or of each window's rows as they were first delivered. It keeps nothing. */
export class Gathered extends Gathering {
  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      if (this.marksOf(rows, at) & (MARKS.HEAD | MARKS.REVISED)) continue;
      this.send(this.outlet, rows[at + TIME], rows[at + COUNT], rows, at);
    }
  }
}

/** A relation of each origin's latest edition. The merged windows of a whole tree are those of one origin. */
export class Editions extends Gathering implements Holder {
  readonly #bag: IndexedBag;
  readonly #waiting: RowQueue;
  readonly #originKey: readonly number[];
  readonly #calendar: Calendar | undefined;
  readonly #delayMs: number;

  constructor(plan: PlanOf<'editions'>, context: OperatorContext) {
    super(plan, context);
    this.#bag = new IndexedBag(context.account, this.inputWidth, [[this.inputWidth - 2]]);
    this.#waiting = new RowQueue(context.account, this.inputStride);
    this.#originKey = [this.inputStride - 2];
    this.#calendar = plan.steps && new Calendar(plan.steps);
    this.#delayMs = plan.delayMs;
  }

  push(rows: Float64Array, start: number, end: number): void {
    this.#waiting.append(rows, start, end);
    this.settleThrough(rows[end - this.inputStride + TIME]);
  }

  override deadlineMs(): number {
    const queue = this.#waiting;
    if (queue.length === 0) return Infinity;
    const timeMs = queue.pageOf(queue.head)[queue.offsetOf(queue.head) + TIME];
    return this.#calendar?.delayed(timeMs, this.#delayMs) ?? timeMs;
  }

  replay(into: Outlet, timeMs: number): void {
    const bag = this.#bag;
    for (const entry of bag.entries()) this.send(into, timeMs, bag.copies(entry), bag.data, entry + bag.rowAt);
  }

  protected override settle(timeMs: number): void {
    const [bag, queue] = [this.#bag, this.#waiting];
    const [rows, at] = [queue.pageOf(queue.head), queue.offsetOf(queue.head)];
    if (this.marksOf(rows, at) & MARKS.HEAD) {
      const oldest = (): number => bag.oldest(0, rows, at, this.#originKey);
      for (let entry = oldest(); entry !== NONE; entry = oldest()) {
        this.send(this.outlet, timeMs, -bag.copies(entry), bag.data, entry + bag.rowAt);
        bag.change(bag.data, entry + bag.rowAt, -bag.copies(entry));
      }
    } else {
      bag.change(rows, at, rows[at + COUNT]);
      this.send(this.outlet, timeMs, rows[at + COUNT], rows, at);
    }
    queue.drop(1);
  }
}
