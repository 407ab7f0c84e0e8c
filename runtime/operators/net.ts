import type { PlanOf } from '../planning/plan.js';
import { COUNT, offsetsOfColumns, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { NONE } from '../state/slab.js';
import { InstantOperator, type OperatorContext } from './operator.js';

const BALANCE = 0;

/**
 * Nets out each instant, so that a row which leaves and enters again is no change. Emits the rows lost and then the
 * rows gained, or one of those sorts as a stream. Memory: the distinct rows that differ from those of the instant before.
 */
export class Net extends InstantOperator {
  readonly #keep: PlanOf<'net'>['keep'];
  readonly #columns: KeyOffsets;
  readonly #changes: KeyTable;
  #instantMs = Infinity;

  constructor(plan: PlanOf<'net'>, context: OperatorContext) {
    super(plan, context);
    this.#keep = plan.keep;
    this.#columns = offsetsOfColumns(this.inputWidth);
    this.#changes = new KeyTable(context.account, this.inputWidth, BALANCE + 1);
  }

  override deadlineMs(): number {
    return this.#instantMs;
  }

  override persist(tape: Tape): void {
    this.#instantMs = tape.number(this.#instantMs);
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#instantMs = rows[at + TIME];
    const change = this.#changes.obtain(rows, at, this.#columns);
    const { data } = this.#changes.records;
    data[change + BALANCE] += rows[at + COUNT];
    if (data[change + BALANCE] === 0) this.#changes.remove(change);
  }

  protected override settle(timeMs: number): void {
    if (this.#keep !== 'gained') this.#emit(timeMs, -1, this.#keep === 'lost' ? -1 : 1);
    if (this.#keep !== 'lost') this.#emit(timeMs, 1, 1);
    this.#changes.clear();
    this.#instantMs = Infinity;
  }

  /** Sends the rows whose balance has this sign, multiplied by `factor`. */
  #emit(timeMs: number, sign: 1 | -1, factor: 1 | -1): void {
    const changes = this.#changes;
    const { data } = changes.records;
    for (let change = changes.first(); change !== NONE; change = changes.after(change)) {
      if (sign * data[change + BALANCE] > 0)
        this.outlet.send(timeMs, factor * data[change + BALANCE], data, change + changes.keyAt);
    }
  }
}
