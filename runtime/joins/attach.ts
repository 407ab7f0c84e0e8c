/** The two ways in which rows reach an `Attacher`. */
import { MergingOperator } from '../operators/merging-operator.js';
import { Operator, type OperatorContext } from '../operators/operator.js';
import type { Consumer } from '../operators/outlet.js';
import type { PlanOf } from '../planning/plan.js';
import { HEADER_WIDTH } from '../rows.js';
import { Attacher } from './attacher.js';
import { LEFT } from './matcher.js';

/** In time order, so that a left row sees the right side as of its own instant. */
export class Attach extends MergingOperator {
  readonly #attacher: Attacher;
  readonly #isEndless: boolean;

  constructor(plan: PlanOf<'attach'>, context: OperatorContext) {
    super(plan, context);
    this.#attacher = new Attacher(plan, context);
    this.#isEndless = plan.inputs[LEFT].discipline === 'append-only';
  }

  override relieve(): boolean {
    return this.#isEndless && this.#attacher.dropLeft();
  }

  protected accept(input: number, rows: Float64Array, at: number): void {
    this.#attacher.change(input, rows, at);
  }
}

/** As they come, for readings that are tested on arrival: each sees the tables as they are at that moment. */
export class AttachOnArrival extends Operator {
  readonly #ports: readonly Consumer[];

  constructor(plan: PlanOf<'attach'>, context: OperatorContext) {
    super(plan, context);
    const attacher = new Attacher(plan, context);
    this.#ports = plan.inputs.map(({ names }, side) => ({
      begin() {},
      push(rows, start, end) {
        for (let at = start; at < end; at += HEADER_WIDTH + names.length) attacher.change(side, rows, at);
      },
      advance: (throughMs) => side === LEFT && this.advance(throughMs),
    }));
  }

  port(input: number): Consumer {
    return this.#ports[input];
  }
}
