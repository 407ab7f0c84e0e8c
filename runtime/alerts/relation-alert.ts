import { InstantOperator, type OperatorContext } from '../operators/operator.js';
import type { AlertCondition, Plan } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { IndexedBag } from '../state/indexed-bag.js';
import type { KeyRoster } from '../state/key-roster.js';
import type { KeyOffsets } from '../state/key-table.js';
import { NONE } from '../state/slab.js';
import { Worklist } from '../state/worklist.js';
import { AlertKeys, FIRST_OWN_FIELD } from './alert-keys.js';
import type { AlertOperator } from './alert-state.js';

const CHANGED = FIRST_OWN_FIELD;
/** How many of the key's rows there are, and for how many FIRE WHEN is false and CLEAR WHEN is true. */
const ROWS = FIRST_OWN_FIELD + 1;
const CALM_ROWS = FIRST_OWN_FIELD + 2;
const CLEARING_ROWS = FIRST_OWN_FIELD + 3;
/** Always 1, so that the record can be used to look up the key's rows for which FIRE WHEN is true. */
const TRUE = FIRST_OWN_FIELD + 4;
const OWN_FIELDS = 5;

const BY_KEY = 0;
const BY_KEY_AND_FIRING = 1;

/**
 * Watches a relation, key by key, once each instant is complete. Any one of a key's rows can fire it, and all must agree
 * to clear it or to break its hold. A raised key that loses its rows goes stale and stays raised.
 *
 * Input must be netted. Memory: the relation's distinct rows, and the keys that have rows, are holding or are raised.
 */
export class RelationAlert extends InstantOperator implements AlertOperator {
  override readonly roster: KeyRoster;
  readonly keys: AlertKeys;
  readonly #changed: Worklist;
  readonly #bag: IndexedBag;
  /** Where the keys of the bag's two indexes lie in a key's record. */
  readonly #keyInRecord: KeyOffsets;
  readonly #firingInRecord: KeyOffsets;
  readonly #clearsWhenEmpty: boolean;
  readonly #holdMs: number;
  #instantMs = -Infinity;

  constructor(plan: Plan & AlertCondition, context: OperatorContext) {
    super(plan, context);
    const width = this.inputWidth;
    this.keys = new AlertKeys(context, width, plan.keys, OWN_FIELDS);
    this.roster = this.keys.roster;
    this.#changed = new Worklist(this.keys.records, CHANGED);
    this.#bag = new IndexedBag(context.account, width, [plan.keys, [...plan.keys, width - 2]]);
    this.#keyInRecord = plan.keys.map((index) => this.keys.rowOf(0) + offsetOfColumn(index));
    this.#firingInRecord = [...this.#keyInRecord, TRUE];
    this.#clearsWhenEmpty = plan.clearsWhenEmpty;
    this.#holdMs = plan.holdMs;
  }

  override deadlineMs(): number {
    return this.#changed.isEmpty ? this.keys.timers.earliestMs : this.#instantMs;
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#instantMs = startMs;
  }

  /** It is judged at the first instant, by when any rows that it has will have come. */
  inherit(key: number): void {
    this.#changed.add(key);
  }

  /** One that still has rows is judged again when they next change. */
  release(key: number): void {
    this.keys.calm(key);
    if (this.keys.records.data[key + ROWS] > 0) return;
    this.#instantMs = Math.max(this.#instantMs, (this.outlet.throughMs ?? -Infinity) + 1);
    this.#changed.add(key);
  }

  override persist(tape: Tape): void {
    this.#instantMs = tape.number(this.#instantMs);
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#instantMs = rows[at + TIME];
    let key = this.keys.find(rows, at);
    const count = rows[at + COUNT];
    // The row may have entered when there was no room for its key.
    if (count < 0 && this.roster.turnedAway > 0 && !this.#holds(rows, at, -count)) return;
    if (key === NONE) {
      key = this.keys.add(rows, at);
      if (key === NONE) return;
      this.keys.remember(key, rows, at + HEADER_WIDTH);
    }
    const { data } = this.keys.records;
    data[key + TRUE] = 1;
    data[key + ROWS] += count;
    if (rows[at + this.inputStride - 2] === 0) data[key + CALM_ROWS] += count;
    if (rows[at + this.inputStride - 1] === 1) data[key + CLEARING_ROWS] += count;
    this.#bag.change(rows, at, count);
    this.#changed.add(key);
  }

  protected override settle(timeMs: number): void {
    const { keys } = this;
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

  #holds(rows: Float64Array, at: number, copies: number): boolean {
    const entry = this.#bag.find(rows, at);
    return entry !== NONE && this.#bag.copies(entry) >= copies;
  }

  #judgeRows(key: number, timeMs: number): void {
    const { keys } = this;
    const { data } = keys.records;
    const firing = this.#bag.newest(BY_KEY_AND_FIRING, data, key, this.#firingInRecord);
    const shown = firing === NONE ? this.#bag.newest(BY_KEY, data, key, this.#keyInRecord) : firing;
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
    const { keys } = this;
    if (this.#clearsWhenEmpty) {
      if (keys.isRaised(key)) keys.clear(key, timeMs);
      keys.forget(key);
    } else if (keys.isRaised(key)) {
      if (!keys.isStale(key)) keys.stale(key, timeMs);
    } else if (!keys.isTimed(key)) {
      keys.forget(key);
    }
  }
}
