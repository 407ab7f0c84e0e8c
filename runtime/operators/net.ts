import type { StepOf } from '../planning/plan.js';
import { COUNT, offsetsOfColumns, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { NONE } from '../state/slab.js';
import { InstantOperator, type OperatorContext } from './operator.js';

const BALANCE = 0;

/**
 * Nets out each instant, so that a row which leaves and enters again is no change. Emits the rows lost and then the
 * rows gained, or only those gained. Memory: the distinct rows that change in one instant.
 */
export class Net extends InstantOperator {
  readonly #keep: StepOf<'net'>['keep'];
  readonly #columns: KeyOffsets;
  readonly #changes: KeyTable;
  #instantMs = Infinity;

  constructor(plan: StepOf<'net'>, context: OperatorContext) {
    super(context);
    this.#keep = plan.keep;
    this.#columns = offsetsOfColumns(context.inputWidth);
    this.#changes = new KeyTable(context.account, context.inputWidth, BALANCE + 1);
  }

  deadlineMs(): number {
    return this.#instantMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#instantMs = rows[at + TIME];
    let change = this.#changes.find(rows, at, this.#columns);
    if (change === NONE) change = this.#changes.insert(rows, at, this.#columns);
    this.#changes.records.data[change + BALANCE] += rows[at + COUNT];
  }

  protected settle(timeMs: number): void {
    if (this.#keep === 'all') this.#emit(timeMs, -1);
    this.#emit(timeMs, 1);
    this.#changes.clear();
    this.#instantMs = Infinity;
  }

  #emit(timeMs: number, sign: 1 | -1): void {
    const changes = this.#changes;
    const { data } = changes.records;
    for (let change = changes.first(); change !== NONE; change = changes.after(change)) {
      if (sign * data[change + BALANCE] > 0)
        this.outlet.send(timeMs, data[change + BALANCE], data, change + changes.keyAt);
    }
  }
}
