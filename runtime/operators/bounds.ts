import { Calendar } from '../calendar.js';
import type { PlanOf } from '../planning/plan.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

/** A relation of one row, the start and end of a stepped window, which is replaced at each step. */
export class Bounds extends UnaryOperator {
  readonly #calendar: Calendar;
  readonly #delayMs: number;
  #endMs = Infinity;

  constructor(plan: PlanOf<'bounds'>, context: OperatorContext) {
    super(plan, context);
    this.#calendar = new Calendar(plan.steps);
    this.#delayMs = plan.delayMs;
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#show(startMs);
  }

  push(): void {}

  override deadlineMs(): number {
    return this.#endMs === Infinity ? Infinity : this.#calendar.boundaryAfter(this.#endMs) + this.#delayMs;
  }

  protected override settle(timeMs: number): void {
    this.#emit(timeMs, -1);
    this.#show(timeMs);
  }

  #show(timeMs: number): void {
    this.#endMs = this.#calendar.boundaryAtOrBefore(timeMs - this.#delayMs);
    this.#emit(timeMs, 1);
  }

  #emit(timeMs: number, count: 1 | -1): void {
    this.outlet.rows.set([this.#calendar.startOf(this.#endMs), this.#endMs], this.outlet.add(timeMs, count));
  }
}
