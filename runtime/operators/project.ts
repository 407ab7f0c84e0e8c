import { compileExpression, type Evaluate } from '../expressions/evaluate.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, TIME } from '../rows.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

/** Computes new columns for each change. No state. */
export class Project extends UnaryOperator {
  readonly #columns: readonly Evaluate[];

  constructor(plan: PlanOf<'project'>, context: OperatorContext) {
    super(plan, context);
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
