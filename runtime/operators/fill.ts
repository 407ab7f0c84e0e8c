import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, offsetsOfColumns, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NULL } from '../values.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

// A key's record: the row that stands for it, and then whether that is a filled one, which is also its last column.
const ROW = 0;

/**
 * Puts a marked row in the place of each group's row that leaves, until the group has its own again.
 * Input has at most one row for a key, and the old leaves before the new enters. Memory: every key ever seen.
 */
export class Fill extends UnaryOperator {
  readonly #key: KeyOffsets;
  readonly #keys: KeyTable;
  readonly #keepsValues: boolean;

  constructor(plan: PlanOf<'fill'>, context: OperatorContext) {
    super(plan, context);
    this.#key = offsetsOfColumns(plan.keyCount);
    this.#keys = new KeyTable(context.account, plan.keyCount, this.inputWidth + 1);
    this.#keepsValues = plan.mode === 'previous';
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      const record = this.#keys.obtain(rows, at, this.#key);
      const { data } = this.#keys.records;
      const mark = record + ROW + this.inputWidth;
      const isLeaving = rows[at + COUNT] < 0;
      if (isLeaving || data[mark] === 1) this.outlet.send(rows[at + TIME], -1, data, record + ROW);
      copyValues(data, record + ROW, rows, at + HEADER_WIDTH, this.inputWidth);
      if (isLeaving && !this.#keepsValues) data.fill(NULL, record + ROW + this.#key.length, mark);
      data[mark] = isLeaving ? 1 : 0;
      this.outlet.send(rows[at + TIME], 1, data, record + ROW);
    }
  }
}
