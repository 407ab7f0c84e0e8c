import type { Lapses } from '../estimates/lapses.js';
import type { OperatorContext } from '../operators/operator.js';
import type { Outlet } from '../operators/outlet.js';
import { HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import { KeyRoster } from '../state/key-roster.js';
import type { KeyOffsets } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE, type Slab } from '../state/slab.js';
import { Timers } from '../state/timers.js';
import { ALERT_OPS, type AlertOp, NOTICE_ONSET, NOTICE_OP, NOTICE_ORDINAL } from './notice.js';

// A key's record. The operator's own fields come next, and then the key's latest row.
const STATUS = 0;
const TIMER = 1;
const ONSET = 2;
const ORDINAL = 3;
/** The time of its newest reading, for the operators that go by that. */
export const HEARD = 4;
export const FIRST_OWN_FIELD = 5;

const QUIET = 0;
const RAISED = 1;
/** Raised, and already reported to have no row. */
const STALE = 2;
const STATUS_NAMES = ['quiet', 'raised', 'stale'] as const;

export interface Standing {
  readonly status: (typeof STATUS_NAMES)[number];
  readonly onsetMs: number;
  readonly ordinal: number;
  readonly heardMs: number;
}

/** What every kind of alert keeps for a key: whether it is raised and since when, its latest row, and one timer. */
export class AlertKeys {
  readonly records: Slab;
  readonly timers: Timers;
  readonly roster: KeyRoster;
  readonly #lapses: Lapses;
  readonly #key: KeyOffsets;
  readonly #outlet: Outlet;
  readonly #rowAt: number;
  readonly rowWidth: number;

  constructor(context: OperatorContext, rowWidth: number, keyColumns: readonly number[], ownFields: number) {
    this.#key = keyColumns.map(offsetOfColumn);
    this.#outlet = context.outlet;
    this.#rowAt = FIRST_OWN_FIELD + ownFields;
    this.rowWidth = rowWidth;
    this.roster = new KeyRoster(context.account, keyColumns.length, this.#rowAt + this.rowWidth, context.keyLimits);
    this.#lapses = context.lapses;
    this.records = this.roster.records;
    this.timers = new Timers(context.account, this.records, TIMER);
  }

  find(rows: Float64Array, at: number): number {
    return this.roster.find(rows, at, this.#key);
  }

  /** NONE if there is no room for another key. `mattersMs` is for how long the lack of this one can hide something. */
  add(rows: Float64Array, at: number, mattersMs = 0): number {
    const key = this.roster.admitOwn(rows, at, this.#key);
    if (key === NONE) this.#lapses.mergedUntilMs = Math.max(this.#lapses.mergedUntilMs, rows[at + TIME] + mattersMs);
    return key;
  }

  standingOf(key: number): Standing {
    const [status, , onsetMs, ordinal, heardMs] = this.records.data.subarray(key, key + FIRST_OWN_FIELD);
    return { status: STATUS_NAMES[status], onsetMs, ordinal, heardMs };
  }

  /** Adds a key that some other operator had, with its row. */
  adopt(row: Float64Array, { status, onsetMs, ordinal, heardMs }: Standing): number {
    const key = this.add(row, 0);
    if (key === NONE) return NONE;
    this.records.data.set([STATUS_NAMES.indexOf(status), 0, onsetMs, ordinal, heardMs], key);
    this.remember(key, row, HEADER_WIDTH);
    return key;
  }

  /** Lowers a key without a word. */
  calm(key: number): void {
    this.timers.cancel(key);
    this.records.data[key + STATUS] = QUIET;
  }

  /** Fires for a key that there is no room to remember, and so will never clear. */
  fireOnce(rows: Float64Array, at: number, ordinal: number): void {
    this.#send(rows[at + TIME], 'fire', rows, at + HEADER_WIDTH, rows[at + TIME], ordinal);
  }

  /** Where the row that `remember` set starts, as if it had a header. */
  rowOf(key: number): number {
    return key + this.#rowAt - HEADER_WIDTH;
  }

  forget(key: number): void {
    this.timers.cancel(key);
    this.roster.remove(key);
  }

  isRaised(key: number): boolean {
    return this.records.data[key + STATUS] !== QUIET;
  }

  isStale(key: number): boolean {
    return this.records.data[key + STATUS] === STALE;
  }

  isTimed(key: number): boolean {
    return this.timers.dueMs(key) !== Infinity;
  }

  /** Sets the row that the key's notices will carry. */
  remember(key: number, values: Float64Array, valuesAt: number): void {
    copyValues(this.records.data, key + this.#rowAt, values, valuesAt, this.rowWidth);
  }

  /** A key that is raised already, coming back from stale, keeps its onset and so its id. */
  fire(key: number, timeMs: number, ordinal = 0): void {
    if (!this.isRaised(key)) {
      this.records.data[key + ONSET] = timeMs;
      this.records.data[key + ORDINAL] = ordinal;
    }
    this.#say(key, timeMs, 'fire', RAISED);
  }

  clear(key: number, timeMs: number): void {
    this.#say(key, timeMs, 'clear', QUIET);
  }

  stale(key: number, timeMs: number): void {
    this.#say(key, timeMs, 'stale', STALE);
  }

  #say(key: number, timeMs: number, op: AlertOp, status: number): void {
    const { data } = this.records;
    this.#send(timeMs, op, data, key + this.#rowAt, data[key + ONSET], data[key + ORDINAL]);
    data[key + STATUS] = status;
  }

  #send(timeMs: number, op: AlertOp, values: Float64Array, valuesAt: number, onsetMs: number, ordinal: number): void {
    const { rows } = this.#outlet;
    const into = this.#outlet.add(timeMs, 1);
    const notice = into + this.rowWidth;
    copyValues(rows, into, values, valuesAt, this.rowWidth);
    rows[notice + NOTICE_OP] = ALERT_OPS.indexOf(op);
    rows[notice + NOTICE_ONSET] = onsetMs;
    rows[notice + NOTICE_ORDINAL] = ordinal;
  }
}
