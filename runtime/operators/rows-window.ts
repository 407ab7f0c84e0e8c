import type { PlanOf } from '../planning/plan.js';
import { COUNT, TIME } from '../rows.js';
import { type Holder, type OperatorContext, UnaryOperator } from './operator.js';
import type { Outlet } from './outlet.js';
import { FIRST_OWN_FIELD, Partitions, WAITING } from './partitions.js';

const SEEN = FIRST_OWN_FIELD;

/** The last `size` rows of each partition, as of its latest `slide`-th. Memory: at most twice `size` rows for each. */
export class RowsWindow extends UnaryOperator implements Holder {
  readonly #partitions: Partitions;
  readonly #size: number;
  readonly #slide: number;

  constructor(plan: PlanOf<'rows'>, context: OperatorContext) {
    super(plan, context);
    this.#partitions = new Partitions(context.account, context.outlet, this.inputWidth, plan.partition, 1);
    this.#size = plan.size;
    this.#slide = plan.slide;
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      for (let copy = 0; copy < rows[at + COUNT]; copy++) this.#add(rows, at);
    }
  }

  replay(into: Outlet, timeMs: number): void {
    this.#partitions.replay(into, timeMs);
  }

  #add(rows: Float64Array, at: number): void {
    const partitions = this.#partitions;
    const partition = partitions.addWaiting(rows, at);
    if (partitions.length(partition + WAITING) > this.#size)
      partitions.lists.dropFirst(partitions.data, partition + WAITING);
    if (++partitions.data[partition + SEEN] % this.#slide !== 0) return;
    partitions.retire(partition, this.#size - partitions.length(partition + WAITING), rows[at + TIME]);
    partitions.admitWaiting(partition, rows[at + TIME]);
  }
}
