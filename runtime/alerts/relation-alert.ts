import { compileExpression, type Evaluate } from '../expressions/evaluate.js';
import { InstantOperator, type OperatorContext } from '../operators/operator.js';
import type { StepOf } from '../planning/plan.js';
import { COUNT, offsetsOfColumns, TIME } from '../rows.js';
import { LIST_WIDTH, RowBag } from '../state/row-bag.js';
import { NONE } from '../state/slab.js';
import { Worklist } from '../state/worklist.js';
import { AlertKeys, FIRST_OWN_FIELD } from './alert-keys.js';

const CHANGED = FIRST_OWN_FIELD;
/** How many of the key's rows there are, and for how many FIRE WHEN is false and CLEAR WHEN is true. */
const ROWS = FIRST_OWN_FIELD + 1;
const CALM_ROWS = FIRST_OWN_FIELD + 2;
const CLEARING_ROWS = FIRST_OWN_FIELD + 3;
/** The rows for which FIRE WHEN is true, and the rest. */
const FIRING_LIST = FIRST_OWN_FIELD + 4;
const OTHER_LIST = FIRING_LIST + LIST_WIDTH;
const OWN_FIELDS = 4 + 2 * LIST_WIDTH;

/**
 * Watches a relation, key by key, once each instant is complete. Any one of a key's rows can fire it, and all must agree
 * to clear it or to break its hold. A raised key that loses its rows goes stale and stays raised.
 *
 * Input must be netted. Memory: the relation's distinct rows, and the keys that have rows, are holding or are raised.
 */
export class RelationAlert extends InstantOperator {
  readonly #keys: AlertKeys;
  readonly #changed: Worklist;
  readonly #bag: RowBag;
  readonly #fire: Evaluate;
  readonly #clear: Evaluate;
  /** With no FIRE WHEN, having a row is the condition, and so having none is good news. */
  readonly #clearsWhenEmpty: boolean;
  readonly #holdMs: number;
  #instantMs = -Infinity;

  constructor(plan: StepOf<'relation-alert'>, context: OperatorContext) {
    super(context);
    this.#keys = new AlertKeys(context, plan.keys, OWN_FIELDS);
    this.#changed = new Worklist(this.#keys.records, CHANGED);
    this.#bag = new RowBag(context.account, offsetsOfColumns(context.inputWidth));
    this.#fire = plan.fire === undefined ? () => 1 : compileExpression(plan.fire, context);
    this.#clear = compileExpression(plan.clear, context);
    this.#clearsWhenEmpty = plan.fire === undefined;
    this.#holdMs = plan.holdMs;
  }

  deadlineMs(): number {
    return this.#changed.isEmpty ? this.#keys.timers.earliestMs : this.#instantMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#instantMs = rows[at + TIME];
    let key = this.#keys.find(rows, at);
    if (key === NONE) key = this.#keys.add(rows, at);
    const { data } = this.#keys.records;
    const count = rows[at + COUNT];
    const fires = this.#fire(rows, at);
    data[key + ROWS] += count;
    if (fires === 0) data[key + CALM_ROWS] += count;
    if (this.#clear(rows, at) === 1) data[key + CLEARING_ROWS] += count;
    this.#bag.change(data, key + (fires === 1 ? FIRING_LIST : OTHER_LIST), rows, at, count);
    this.#changed.add(key);
  }

  protected settle(timeMs: number): void {
    const keys = this.#keys;
    while (!this.#changed.isEmpty) {
      const key = this.#changed.take();
      if (keys.records.data[key + ROWS] > 0) this.#judgeRows(key, timeMs);
      else this.#judgeAbsence(key, timeMs);
    }
    while (keys.timers.earliestMs <= timeMs) {
      const key = keys.timers.takeEarliest();
      keys.fire(key, timeMs);
      if (keys.records.data[key + ROWS] === 0) keys.stale(key, timeMs);
    }
  }

  #judgeRows(key: number, timeMs: number): void {
    const keys = this.#keys;
    const { data } = keys.records;
    const firing = this.#bag.newest(data, key + FIRING_LIST);
    const shown = firing === NONE ? this.#bag.newest(data, key + OTHER_LIST) : firing;
    keys.remember(key, this.#bag.data, this.#bag.valuesAt(shown));
    if (keys.isRaised(key)) {
      if (data[key + CLEARING_ROWS] === data[key + ROWS]) keys.clear(key, timeMs);
      else if (keys.isStale(key)) keys.fire(key, timeMs);
    } else if (data[key + CALM_ROWS] === data[key + ROWS]) {
      keys.timers.cancel(key);
    } else if (firing !== NONE && !keys.isTimed(key)) {
      keys.timers.set(key, timeMs + this.#holdMs);
    }
  }

  #judgeAbsence(key: number, timeMs: number): void {
    const keys = this.#keys;
    if (this.#clearsWhenEmpty) {
      if (keys.isRaised(key)) keys.clear(key, timeMs);
      keys.forget(key);
    } else if (keys.isRaised(key)) {
      keys.stale(key, timeMs);
    } else if (!keys.isTimed(key)) {
      keys.forget(key);
    }
  }
}
