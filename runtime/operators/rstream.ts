import { Calendar } from '../calendar.js';
import type { Gaps } from '../input/gaps.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, TIME } from '../rows.js';
import { persistFlag, type Tape } from '../saving/tape.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { type RowOrder, rowOrder } from '../state/row-order.js';
import { MergingOperator } from './merging-operator.js';
import type { OperatorContext } from './operator.js';
import { sendEntries } from './passing.js';

const RELATION = 0;

/** Emits a whole relation at each boundary, or when another input gains a row. Memory: the relation's distinct rows. */
export class Rstream extends MergingOperator {
  readonly #calendars: readonly Calendar[];
  readonly #bag: IndexedBag;
  readonly #order: RowOrder | undefined;
  readonly #gaps: Gaps;
  #dueMs = Infinity;
  /** Whether it has nothing to say at the next boundary, unless the relation changes before then. */
  #isSkipping = true;

  constructor(plan: PlanOf<'rstream'>, context: OperatorContext) {
    super(plan, context);
    this.#calendars = plan.boundaries.map((steps) => new Calendar(steps));
    this.#gaps = context.gaps;
    this.#bag = new IndexedBag(context.account, this.inputWidth, [[]]);
    this.#order = plan.order.length > 0 ? rowOrder(plan.order, context) : undefined;
  }

  override deadlineMs(): number {
    return this.#dueMs;
  }

  override persist(tape: Tape): void {
    super.persist(tape);
    this.#dueMs = tape.number(this.#dueMs);
    this.#isSkipping = persistFlag(tape, this.#isSkipping);
  }

  protected accept(input: number, rows: Float64Array, at: number): void {
    if (input === RELATION) {
      this.#bag.change(rows, at, rows[at + COUNT]);
      if (this.#isSkipping) this.#dueMs = Math.min(this.#dueMs, this.#boundaryAfter(rows[at + TIME] - 1));
      this.#isSkipping = false;
    } else if (rows[at + COUNT] > 0) {
      this.#dueMs = rows[at + TIME];
    }
  }

  protected override settle(timeMs: number): void {
    const bag = this.#bag;
    const order = this.#order;
    const entries = bag.entries();
    if (order !== undefined)
      entries.sort((first, second) => order(bag.data, first + bag.rowAt, bag.data, second + bag.rowAt));
    sendEntries(bag, entries, this.outlet, timeMs);
    // An empty relation has nothing to say until it gains a row, and an unchanged one until the engine is there again.
    const nextMs = this.#boundaryAfter(timeMs);
    const quietUntilMs = entries.length === 0 ? Infinity : this.#gaps.endOfLastBefore(timeMs + 1);
    this.#isSkipping = quietUntilMs >= nextMs;
    if (!this.#isSkipping) this.#dueMs = nextMs;
    else this.#dueMs = entries.length === 0 ? Infinity : this.#boundaryAfter(quietUntilMs);
  }

  #boundaryAfter(timeMs: number): number {
    return this.#calendars.reduce(
      (earliestMs, calendar) => Math.min(earliestMs, calendar.boundaryAfter(timeMs)),
      Infinity,
    );
  }
}
