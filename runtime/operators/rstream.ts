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
  /** Whether nothing has happened since it last spoke. */
  #isUnchanged = true;

  constructor(plan: PlanOf<'rstream'>, context: OperatorContext) {
    super(plan, context);
    this.#calendars = plan.boundaries.map((steps) => new Calendar(steps));
    this.#gaps = context.gaps;
    this.#bag = new IndexedBag(context.account, this.inputWidth, [[]]);
    this.#order = plan.order.length > 0 ? rowOrder(plan.order, context) : undefined;
  }

  override deadlineMs(): number {
    if (!this.#isUnchanged || this.#dueMs === Infinity) return this.#dueMs;
    // Empty windows that the engine did not live through are passed over. A backlog's are not, though they repeat a result.
    const { throughMs = -Infinity } = this.outlet;
    const nextMs = this.#dueMs > throughMs ? this.#dueMs : this.#boundaryAfter(throughMs);
    const startMs = Math.min(...this.#calendars.map((calendar) => calendar.startOf(nextMs)));
    const blankUntilMs = this.#gaps.endOfBlankAt(startMs);
    return blankUntilMs >= nextMs ? this.#boundaryAfter(blankUntilMs) : nextMs;
  }

  override persist(tape: Tape): void {
    super.persist(tape);
    this.#dueMs = tape.number(this.#dueMs);
    this.#isUnchanged = persistFlag(tape, this.#isUnchanged);
  }

  protected accept(input: number, rows: Float64Array, at: number): void {
    if (input === RELATION) {
      this.#bag.change(rows, at, rows[at + COUNT]);
      if (this.#isUnchanged) this.#dueMs = this.#boundaryAfter(rows[at + TIME] - 1);
      this.#isUnchanged = false;
    } else if (rows[at + COUNT] > 0) {
      this.#dueMs = rows[at + TIME];
      this.#isUnchanged = false;
    }
  }

  protected override settle(timeMs: number): void {
    const bag = this.#bag;
    const order = this.#order;
    const entries = bag.entries();
    if (order !== undefined)
      entries.sort((first, second) => order(bag.data, first + bag.rowAt, bag.data, second + bag.rowAt));
    sendEntries(bag, entries, this.outlet, timeMs);
    // An empty relation has nothing to say until it gains a row.
    this.#dueMs = entries.length === 0 ? Infinity : this.#boundaryAfter(timeMs);
    this.#isUnchanged = true;
  }

  #boundaryAfter(timeMs: number): number {
    return this.#calendars.reduce(
      (earliestMs, calendar) => Math.min(earliestMs, calendar.boundaryAfter(timeMs)),
      Infinity,
    );
  }
}
