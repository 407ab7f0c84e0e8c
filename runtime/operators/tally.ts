import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, offsetsOfColumns, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

const LEFT = 0;
const RIGHT = 1;

type Copies = (left: number, right: number) => number;

const COPIES: Record<PlanOf<'tally'>['operator'], Copies> = {
  DISTINCT: (left) => left,
  EXCEPT: (left, right) => Math.max(0, left - right),
  INTERSECT: Math.min,
};

/** DISTINCT, EXCEPT and INTERSECT, from a count of each row on each side. Memory: the distinct rows. Each change: O(1). */
export class Tally extends UnaryOperator {
  readonly #columns: KeyOffsets;
  readonly #counts: KeyTable;
  readonly #copies: Copies;
  readonly #hasSides: boolean;

  constructor(plan: PlanOf<'tally'>, context: OperatorContext) {
    super(plan, context);
    const copies = COPIES[plan.operator];
    this.#columns = offsetsOfColumns(plan.names.length);
    this.#counts = new KeyTable(context.account, plan.names.length, RIGHT + 1);
    this.#copies = plan.keepsCopies ? copies : (left, right) => copies(Math.sign(left), Math.sign(right));
    this.#hasSides = plan.operator !== 'DISTINCT';
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      const record = this.#counts.obtain(rows, at, this.#columns);
      const { data } = this.#counts.records;
      const before = this.#copies(data[record + LEFT], data[record + RIGHT]);
      data[record + (this.#hasSides ? rows[at + this.inputStride - 1] : LEFT)] += rows[at + COUNT];
      const gained = this.#copies(data[record + LEFT], data[record + RIGHT]) - before;
      if (data[record + LEFT] === 0 && data[record + RIGHT] === 0) this.#counts.remove(record);
      if (gained !== 0) this.outlet.send(rows[at + TIME], gained, rows, at + HEADER_WIDTH);
    }
  }
}
