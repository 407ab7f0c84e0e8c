import type { StepOf } from '../planning/plan.js';
import { COUNT, offsetsOfColumns, TIME } from '../rows.js';
import { LIST_WIDTH, RowBag } from '../state/row-bag.js';
import { NONE } from '../state/slab.js';
import { boundaryAfter } from '../time.js';
import { InstantOperator, type OperatorContext } from './operator.js';

/** Emits a whole relation at each boundary. Output is append-only. Memory: the relation's distinct rows. */
export class Rstream extends InstantOperator {
  readonly #slideMs: number;
  readonly #bag: RowBag;
  readonly #list: Float64Array;
  #boundaryMs = Infinity;

  constructor(plan: StepOf<'rstream'>, context: OperatorContext) {
    super(context);
    this.#slideMs = plan.slideMs;
    this.#bag = new RowBag(context.account, offsetsOfColumns(context.inputWidth));
    this.#list = context.account.floats(LIST_WIDTH);
  }

  deadlineMs(): number {
    return this.#bag.oldest(this.#list, 0) === NONE ? Infinity : this.#boundaryMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#boundaryMs = boundaryAfter(rows[at + TIME] - 1, this.#slideMs);
    this.#bag.change(this.#list, 0, rows, at, rows[at + COUNT]);
  }

  protected settle(timeMs: number): void {
    const bag = this.#bag;
    for (let entry = bag.oldest(this.#list, 0); entry !== NONE; entry = bag.newer(entry)) {
      this.outlet.send(timeMs, bag.copies(entry), bag.data, bag.valuesAt(entry));
    }
    this.#boundaryMs = timeMs + this.#slideMs;
  }
}
