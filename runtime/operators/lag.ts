import { OVERFLOW } from '../estimates/estimate.js';
import type { Lapses } from '../estimates/lapses.js';
import { compileConditions, compileExpression, type Evaluate } from '../expressions/evaluate.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { IdleKeys } from '../state/idle-keys.js';
import { KeyRoster } from '../state/key-roster.js';
import type { KeyOffsets } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { NULL } from '../values.js';
import { InstantOperator, type OperatorContext } from './operator.js';

// A key's record: how many readings it has had, and a ring of their latest values.
const SEEN = 0;
const RING = 1;

/**
 * Adds to each reading a value from an earlier one with the same key, or OVERFLOW for a key past the limit.
 * Memory: `distance` values for every key, until it is idle.
 */
export class Lag extends InstantOperator {
  override readonly roster: KeyRoster;
  readonly #idle: IdleKeys;
  readonly #lapses: Lapses;
  readonly #operand: Evaluate;
  readonly #keyParts: readonly Evaluate[];
  readonly #counts: (rows: Float64Array, at: number) => boolean;
  readonly #distance: number;
  readonly #key: Float64Array;
  readonly #keyOffsets: KeyOffsets;

  constructor(plan: PlanOf<'lag'>, context: OperatorContext) {
    super(plan, context);
    this.#operand = compileExpression(plan.operand, context);
    this.#keyParts = plan.keys.map((key) => compileExpression(key, context));
    this.#counts = compileConditions(plan.conditions, context);
    this.#distance = plan.distance;
    const { account, keyLimits } = context;
    const idleAt = RING + plan.distance;
    this.roster = new KeyRoster(account, plan.keys.length, idleAt + IdleKeys.widthFor(keyLimits.idleMs), keyLimits);
    this.#idle = new IdleKeys(account, this.roster.records, idleAt, keyLimits.idleMs);
    this.#lapses = context.lapses;
    this.#key = context.account.floats(plan.keys.length);
    this.#keyOffsets = plan.keys.map((_, index) => index);
  }

  override deadlineMs(): number {
    return this.#idle.deadlineMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    const { outlet } = this;
    for (let copy = 0; copy < rows[at + COUNT]; copy++) {
      const into = outlet.add(rows[at + TIME], 1);
      copyValues(outlet.rows, into, rows, at + HEADER_WIDTH, this.inputWidth);
      outlet.rows[into + this.inputWidth] = this.#exchange(rows, at);
    }
  }

  protected override settle(timeMs: number): void {
    for (let key = this.#idle.take(timeMs); key !== NONE; key = this.#idle.take(timeMs)) this.roster.remove(key);
  }

  /** Returns the earlier value, and puts this reading's in its place if the reading counts. */
  #exchange(rows: Float64Array, at: number): number {
    for (let part = 0; part < this.#key.length; part++) this.#key[part] = this.#keyParts[part](rows, at);
    const counts = this.#counts(rows, at);
    let record = this.roster.find(this.#key, 0, this.#keyOffsets);
    if (record === NONE && !counts) return NULL;
    if (record === NONE) record = this.roster.admitOwn(this.#key, 0, this.#keyOffsets);
    if (record === NONE) {
      this.#lapses.mergedUntilMs = rows[at + TIME];
      return OVERFLOW;
    }
    const { data } = this.roster.records;
    const slot = record + RING + (data[record + SEEN] % this.#distance);
    const earlier = data[record + SEEN] < this.#distance ? NULL : data[slot];
    if (counts) {
      data[slot] = this.#operand(rows, at);
      data[record + SEEN]++;
      this.#idle.hear(record, rows[at + TIME]);
    }
    return earlier;
  }
}
