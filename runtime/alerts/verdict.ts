import { type OperatorContext, UnaryOperator } from '../operators/operator.js';
import type { PlanOf } from '../planning/plan.js';
import { HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';

/**
 * Makes one row for each key out of the several that a join can make of one reading: any may fire, and all must clear.
 * Input ends with FIRE WHEN, CLEAR WHEN and the reading's ordinal, which is dropped. Memory: one reading's keys.
 */
export class Verdict extends UnaryOperator {
  readonly #key: KeyOffsets;
  readonly #rows: KeyTable;
  #ordinal = Number.NaN;
  #timeMs = Number.NaN;

  constructor(plan: PlanOf<'verdict'>, context: OperatorContext) {
    super(plan, context);
    this.#key = plan.keys.map(offsetOfColumn);
    this.#rows = new KeyTable(context.account, plan.keys.length, this.outlet.width);
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      if (rows[at + this.inputStride - 1] !== this.#ordinal) this.#emit();
      this.#ordinal = rows[at + this.inputStride - 1];
      this.#timeMs = rows[at + TIME];
      this.#fold(rows, at);
    }
  }

  override advance(throughMs: number): void {
    this.#emit();
    super.advance(throughMs);
  }

  override persist(tape: Tape): void {
    this.#ordinal = tape.number(this.#ordinal);
    this.#timeMs = tape.number(this.#timeMs);
  }

  #fold(rows: Float64Array, at: number): void {
    const { width } = this.outlet;
    const known = this.#rows.find(rows, at, this.#key);
    const record = known === NONE ? this.#rows.insert(rows, at, this.#key) : known;
    const { data } = this.#rows.records;
    const [fires, clears] = [record + width - 2, record + width - 1];
    const [hasFired, hasCleared] = known === NONE ? [0, 1] : [data[fires], data[clears]];
    // A row that fires is the one to show, and then its verdict stands.
    if (hasFired === 1) return;
    copyValues(data, record, rows, at + HEADER_WIDTH, width);
    if (data[fires] === 0) data[fires] = hasFired;
    if (hasCleared !== 1) data[clears] = 0;
  }

  #emit(): void {
    const table = this.#rows;
    for (let record = table.first(); record !== NONE; record = table.after(record))
      this.outlet.send(this.#timeMs, 1, table.records.data, record);
    table.clear();
  }
}
