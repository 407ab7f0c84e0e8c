import { compileExpression, type Evaluate } from '../expressions/evaluate.js';
import type { StepOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { Operator, type OperatorContext } from './operator.js';

/** Passes the changes whose condition is true. No state. */
export class Filter extends Operator {
  readonly #condition: Evaluate;

  constructor(plan: StepOf<'filter'>, context: OperatorContext) {
    super(context);
    this.#condition = compileExpression(plan.condition, context);
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      if (this.#condition(rows, at) === 1) this.outlet.send(rows[at + TIME], rows[at + COUNT], rows, at + HEADER_WIDTH);
    }
  }
}
