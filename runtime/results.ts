import { ALERT_OPS, type AlertOp, NOTICE_NAMES, NOTICE_ONSET, NOTICE_OP, NOTICE_ORDINAL } from './alerts/notice.js';
import { Calendar, stayOf } from './calendar.js';
import { fingerprint } from './fingerprint.js';
import type { Consumer } from './operators/outlet.js';
import type { Query, Reach } from './planning/query.js';
import { COUNT, HEADER_WIDTH, TIME } from './rows.js';
import type { TextPool } from './state/text-pool.js';
import type { Row } from './values.js';

/** One shape everywhere: a line of NDJSON, an MQTT payload, what the library hands to its host. */
export interface Result {
  query: string;
  /** The instant at which it became true, in Unix ms. */
  time: number;
  op: 'insert' | 'delete' | AlertOp;
  row: Row;
  /** The time that a stepped window covers; `end` is exclusive. */
  window?: { start: number; end: number };
  /** The window reaches back before the start, or before what is held. */
  partial?: true;
  /** FILL made this row, for a key that had no readings. */
  filled?: true;
  /** On alerts: the same from a key's `fire` to its `clear`, and new the next time that it fires. */
  id?: string;
  severity?: string;
}

export interface PublisherContext {
  readonly texts: TextPool;
  /** Goes into alert ids, so that two gateways never make the same one. */
  readonly engineName: string;
  readonly onResult: (result: Result) => void;
}

/** Whether any window behind a result at this instant reaches back before a time. */
export function reachesBefore({ windows }: Reach, instantMs: number, timeMs: number): boolean {
  return windows.some(({ lifetime, extraMs }) => stayOf(lifetime).oldestMs(instantMs) - extraMs < timeMs);
}

/** The end of a query's plan: turns its rows into results. No state. */
export class Publisher implements Consumer {
  /** The time from which the plan knows of every reading, if that is before it begins. */
  informedSinceMs = Infinity;
  /** Windows only move on, so once none reaches before the start, none will again. */
  #mayBePartial = false;
  readonly #calendar: Calendar | undefined;
  readonly #query: Query;
  readonly #stride: number;
  readonly #context: PublisherContext;

  constructor(query: Query, context: PublisherContext) {
    this.#query = query;
    this.#stride = HEADER_WIDTH + query.plan.names.length;
    this.#calendar = query.reach.step && new Calendar(query.reach.step.steps);
    this.#context = context;
  }

  begin(startMs: number): void {
    this.informedSinceMs = Math.min(this.informedSinceMs, startMs);
    this.#mayBePartial = true;
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.#stride) {
      for (let copies = Math.abs(rows[at + COUNT]); copies > 0; copies--)
        this.#context.onResult(this.#resultOf(rows, at));
    }
  }

  advance(): void {}

  #resultOf(rows: Float64Array, at: number): Result {
    const { name, columns, alert, isFilled } = this.#query;
    const row: Row = {};
    for (let index = 0; index < columns.length; index++) {
      row[columns[index].name] = this.#context.texts.decode(rows[at + HEADER_WIDTH + index], columns[index].type);
    }
    const result: Result = { query: name, time: rows[at + TIME], op: rows[at + COUNT] > 0 ? 'insert' : 'delete', row };
    if (alert !== undefined) {
      const notice = at + this.#stride - NOTICE_NAMES.length;
      const key = alert.keys.map((index) => row[columns[index].name]);
      result.op = ALERT_OPS[rows[notice + NOTICE_OP]];
      result.id = fingerprint([
        this.#context.engineName,
        name,
        key,
        rows[notice + NOTICE_ONSET],
        rows[notice + NOTICE_ORDINAL],
      ]);
      result.severity = alert.severity;
    }
    if (isFilled && rows[at + HEADER_WIDTH + columns.length] === 1) result.filled = true;
    // These two carry a row of some earlier window.
    if (result.op !== 'delete' && result.op !== 'stale') this.#describeWindow(result);
    return result;
  }

  #describeWindow(result: Result): void {
    const { reach } = this.#query;
    if (this.#calendar !== undefined) {
      const end = this.#calendar.endAt(result.time, reach.step?.delayMs ?? 0);
      result.window = { start: this.#calendar.startOf(end), end };
    }
    this.#mayBePartial &&= reachesBefore(reach, result.time, this.informedSinceMs);
    if (this.#mayBePartial) result.partial = true;
  }
}
