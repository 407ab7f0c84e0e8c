import { ALERT_OPS, type AlertOp, alertId, NOTICE_ONSET, NOTICE_OP, NOTICE_ORDINAL } from './alerts/notice.js';
import type { Consumer } from './operators/outlet.js';
import { type Query, widthOf } from './planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from './rows.js';
import type { TextPool } from './state/text-pool.js';
import { boundaryAtOrBefore } from './time.js';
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
  /** The window reaches back before the start. */
  partial?: true;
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

/** The end of a query's plan: turns its rows into results. No state. */
export class Publisher implements Consumer {
  #startMs = -Infinity;
  readonly #query: Query;
  readonly #stride: number;
  readonly #context: PublisherContext;

  constructor(query: Query, context: PublisherContext) {
    this.#query = query;
    this.#stride = HEADER_WIDTH + widthOf(query.plan);
    this.#context = context;
  }

  begin(startMs: number): void {
    this.#startMs = startMs;
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.#stride) {
      for (let copies = Math.abs(rows[at + COUNT]); copies > 0; copies--)
        this.#context.onResult(this.#resultOf(rows, at));
    }
  }

  advance(): void {}

  #resultOf(rows: Float64Array, at: number): Result {
    const { name, columns, alert } = this.#query;
    const row: Row = {};
    for (let index = 0; index < columns.length; index++) {
      row[columns[index].name] = this.#context.texts.decode(rows[at + HEADER_WIDTH + index], columns[index].type);
    }
    const result: Result = { query: name, time: rows[at + TIME], op: rows[at + COUNT] > 0 ? 'insert' : 'delete', row };
    if (alert !== undefined) {
      const notice = at + HEADER_WIDTH + columns.length;
      const key = alert.keys.map((index) => row[columns[index].name]);
      result.op = ALERT_OPS[rows[notice + NOTICE_OP]];
      result.id = alertId([
        this.#context.engineName,
        name,
        key,
        rows[notice + NOTICE_ONSET],
        rows[notice + NOTICE_ORDINAL],
      ]);
      result.severity = alert.severity;
    }
    // These two carry a row of some earlier window.
    if (result.op !== 'delete' && result.op !== 'stale') this.#describeWindow(result);
    return result;
  }

  #describeWindow(result: Result): void {
    const { step, lookBackMs } = this.#query.reach;
    const endMs = step === undefined ? result.time : boundaryAtOrBefore(result.time, step.slideMs);
    if (step !== undefined) result.window = { start: endMs - step.rangeMs, end: endMs };
    if (lookBackMs > 0 && endMs - lookBackMs < this.#startMs) result.partial = true;
  }
}
