import { compileExpression, type Evaluate } from '../expressions/evaluate.js';
import type { StepOf } from '../planning/plan.js';
import { COUNT, TIME } from '../rows.js';
import { Operator, type OperatorContext } from './operator.js';

/** Computes new columns for each change. No state. */
export class Project extends Operator {
  readonly #columns: readonly Evaluate[];

  constructor(plan: StepOf<'project'>, context: OperatorContext) {
    super(context);
    this.#columns = plan.expressions.map((expression) => compileExpression(expression, context));
  }

  push(rows: Float64Array, start: number, end: number): void {
    const { outlet } = this;
    for (let at = start; at < end; at += this.inputStride) {
      let into = outlet.add(rows[at + TIME], rows[at + COUNT]);
      for (const evaluate of this.#columns) outlet.rows[into++] = evaluate(rows, at);
    }
  }
}
