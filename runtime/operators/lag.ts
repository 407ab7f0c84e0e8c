import { compileConditions, compileExpression, type Evaluate } from '../expressions/evaluate.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { NULL } from '../values.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

// A key's record: how many readings it has had, and a ring of their latest values.
const SEEN = 0;
const RING = 1;

/** Adds to each reading a value from an earlier one with the same key. Memory: `distance` values for every key seen. */
export class Lag extends UnaryOperator {
  readonly #operand: Evaluate;
  readonly #keyParts: readonly Evaluate[];
  readonly #counts: (rows: Float64Array, at: number) => boolean;
  readonly #distance: number;
  readonly #keys: KeyTable;
  readonly #key: Float64Array;
  readonly #keyOffsets: KeyOffsets;

  constructor(plan: PlanOf<'lag'>, context: OperatorContext) {
    super(plan, context);
    this.#operand = compileExpression(plan.operand, context);
    this.#keyParts = plan.keys.map((key) => compileExpression(key, context));
    this.#counts = compileConditions(plan.conditions, context);
    this.#distance = plan.distance;
    this.#keys = new KeyTable(context.account, plan.keys.length, RING + plan.distance);
    this.#key = context.account.floats(plan.keys.length);
    this.#keyOffsets = plan.keys.map((_, index) => index);
  }

  push(rows: Float64Array, start: number, end: number): void {
    const { outlet } = this;
    for (let at = start; at < end; at += this.inputStride) {
      for (let copy = 0; copy < rows[at + COUNT]; copy++) {
        const into = outlet.add(rows[at + TIME], 1);
        copyValues(outlet.rows, into, rows, at + HEADER_WIDTH, this.inputWidth);
        outlet.rows[into + this.inputWidth] = this.#exchange(rows, at);
      }
    }
  }

  /** Returns the earlier value, and puts this reading's in its place if the reading counts. */
  #exchange(rows: Float64Array, at: number): number {
    for (let part = 0; part < this.#key.length; part++) this.#key[part] = this.#keyParts[part](rows, at);
    const counts = this.#counts(rows, at);
    const record = counts
      ? this.#keys.obtain(this.#key, 0, this.#keyOffsets)
      : this.#keys.find(this.#key, 0, this.#keyOffsets);
    if (record === NONE) return NULL;
    const { data } = this.#keys.records;
    const slot = record + RING + (data[record + SEEN] % this.#distance);
    const earlier = data[record + SEEN] < this.#distance ? NULL : data[slot];
    if (counts) {
      data[slot] = this.#operand(rows, at);
      data[record + SEEN]++;
    }
    return earlier;
  }
}
