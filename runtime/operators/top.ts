import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { rowOrder } from '../state/row-order.js';
import { NONE } from '../state/slab.js';
import { SortedBags } from '../state/sorted-bags.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

const BAG = 0;

/**
 * ORDER BY with LIMIT, for each partition. Ties are settled by the other columns, so the choice is always the same.
 * Memory: the distinct rows or, where none ever leaves, only those up to the limit. Each change: O(log n).
 */
export class Top extends UnaryOperator {
  readonly #key: KeyOffsets;
  readonly #partitions: KeyTable;
  readonly #bags: SortedBags;
  /** The ranks that are shown; `end` is exclusive. */
  readonly #start: number;
  readonly #end: number;
  readonly #surplus: Float64Array | undefined;

  constructor(plan: PlanOf<'top'>, context: OperatorContext) {
    super(plan, context);
    const { account } = context;
    const width = this.inputWidth;
    this.#key = plan.partition.map(offsetOfColumn);
    this.#partitions = new KeyTable(account, this.#key.length, BAG + 1);
    this.#bags = new SortedBags(account, { width, order: rowOrder(plan.order, context, width) });
    this.#start = plan.limit.offset;
    this.#end = plan.limit.offset + plan.limit.count;
    this.#surplus = plan.inputs[0].discipline === 'append-only' ? account.floats(this.inputStride) : undefined;
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      const partition = this.#partitions.obtain(rows, at, this.#key);
      this.#change(partition + BAG, rows, at);
      if (this.#bags.root(this.#partitions.records.data, partition + BAG) === NONE) this.#partitions.remove(partition);
    }
  }

  /** New rows push those behind them along by their count. A removal is the same in reverse. */
  #change(bag: number, rows: Float64Array, at: number): void {
    const bags = this.#bags;
    const owner = this.#partitions.records.data;
    const [sign, copies] = [Math.sign(rows[at + COUNT]), Math.abs(rows[at + COUNT])];
    if (sign > 0) bags.change(owner, bag, rows, at, copies);
    const root = bags.root(owner, bag);
    const rank = bags.rankOf(root, rows, at);
    if (rank < this.#end) {
      const first = Math.max(rank, this.#start);
      const moved = Math.min(copies, this.#end - first);
      const send = (from: number, direction: number): void =>
        bags.forRanks(root, from, from + moved, (node, count) =>
          this.outlet.send(rows[at + TIME], direction * count, bags.data, node + HEADER_WIDTH),
        );
      send(this.#end + copies - moved, -sign);
      send(first, sign);
    }
    if (sign < 0) bags.change(owner, bag, rows, at, -copies);
    else if (this.#surplus !== undefined) this.#trim(bag, this.#surplus);
  }

  #trim(bag: number, surplus: Float64Array): void {
    const bags = this.#bags;
    const owner = this.#partitions.records.data;
    for (let size = bags.size(bags.root(owner, bag)); size > this.#end; size = bags.size(bags.root(owner, bag))) {
      copyValues(surplus, 0, bags.data, bags.at(bags.root(owner, bag), size - 1), surplus.length);
      bags.change(owner, bag, surplus, 0, -Math.min(surplus[COUNT], size - this.#end));
    }
  }
}
