import { alertId } from './alerts/alert-state.js';
import { ALERT_OPS, type AlertOp, NOTICE_NAMES, NOTICE_ONSET, NOTICE_OP, NOTICE_ORDINAL } from './alerts/notice.js';
import { Calendar, stayOf } from './calendar.js';
import { refuse } from './errors.js';
import { type Estimate, METHODS, OVERFLOW } from './estimates/estimate.js';
import type { Lapses } from './estimates/lapses.js';
import type { Functions } from './functions/registry.js';
import type { Gaps } from './input/gaps.js';
import type { Consumer } from './operators/outlet.js';
import { PANE, type Pane, type PaneFinder } from './partials/pane.js';
import { callBehind } from './planning/origins.js';
import type { Query, Reach } from './planning/query.js';
import { isWeighted } from './planning/sampling.js';
import type { Pools } from './pools.js';
import { COUNT, HEADER_WIDTH, TIME } from './rows.js';
import { persistFlag, type Tape } from './saving/tape.js';
import type { Coverage } from './tree/window-state.js';
import type { Row, Type } from './values.js';

/** What is known of a value that is not exact. */
export interface Approximation {
  /** Null where it is unknown. */
  low: number | null;
  high: number | null;
  /** The chance that the true value lies between them: 1 for bounds that are certain. */
  confidence: number;
  /** One or more of `METHODS`, joined by `+`. */
  method: string;
}

/** One shape everywhere: a line of NDJSON, an MQTT payload, what the library hands to its host. */
export interface Result {
  query: string;
  /** The instant at which it became true, in Unix ms. */
  time: number;
  /** Only an outbox makes a `gap` or a `part`. */
  op: 'insert' | 'delete' | AlertOp | 'gap' | 'part';
  row: Row;
  /** The time that a stepped or folded window covers; `end` is exclusive. */
  window?: { start: number; end: number };
  /** The window reaches back before the start or before what is held, or spans downtime. */
  partial?: true;
  /** For each column whose value is not exact. */
  approx?: Record<string, Approximation>;
  /** This is the one group that gathers the keys past a limit. Its key columns are NULL. */
  overflow?: true;
  /** Sampling kept this reading to stand for so many. */
  weight?: number;
  [PANE]?: Pane | undefined;
  /** At the root of a tree, the gateways that are in it. */
  coverage?: Coverage;
  /** It replaces what a lower one said of the same query, window and key. */
  revision?: number;
  /** The gateway below that made it. */
  origin?: string;
  /** FILL made this row, for a key that had no readings. */
  filled?: true;
  /** On alerts: the same from a key's `fire` to its `clear`, and new the next time that it fires. */
  id?: string;
  severity?: string;
  /** So many results, with times from `start` up to but not including `end`, will never come. */
  gap?: { start: number; end: number; dropped: number };
  /** A piece of a result that was too large to send whole. The texts of all `count` pieces, in order, are its JSON. */
  part?: { of: string; index: number; count: number; text: string };
  /** Why an alert was cleared, where it was not by its readings. */
  reason?: string;
}

export interface PublisherContext {
  readonly pools: Pools;
  readonly functions: Functions;
  /** Goes into alert ids, so that two gateways never make the same one. */
  readonly engineName: string;
  readonly gaps?: Gaps | undefined;
  /** From when a plan that begins at this time knows of every reading, if that is earlier. */
  readonly informedAt?: ((startMs: number) => number) | undefined;
  readonly onResult: (result: Result) => void;
}

/** Whether any window behind a result at this instant reaches back before a time. */
export function reachesBefore({ windows }: Reach, instantMs: number, timeMs: number): boolean {
  return windows.some(({ lifetime, extraMs }) => stayOf(lifetime).oldestMs(instantMs) - extraMs < timeMs);
}

/** Which of a query's columns hold a list or an object. */
export function jsonColumnsOf({ columns, plan }: Query, functions: Functions): boolean[] {
  return columns.map((_, index) => {
    const call = callBehind(plan, index);
    return call !== undefined && functions.aggregate(call.name).jsonLength !== undefined;
  });
}

/** The end of a query's plan: turns its rows into results. */
export class Publisher implements Consumer {
  /** Set if its results are to carry their panes. */
  findPane: PaneFinder | undefined;
  #informedSinceMs = Infinity;
  #lapses: Lapses | undefined;
  /** Windows only move on, so once none reaches before the start, none will again. */
  #mayBePartial = false;
  readonly #calendar: Calendar | undefined;
  readonly #isJson: readonly boolean[];
  readonly #isWeighted: boolean;
  readonly #query: Query;
  readonly #stride: number;
  readonly #context: PublisherContext;

  constructor(query: Query, context: PublisherContext) {
    this.#query = query;
    this.#stride = HEADER_WIDTH + query.plan.names.length;
    this.#calendar = query.reach.step && new Calendar(query.reach.step.steps);
    this.#isJson = jsonColumnsOf(query, context.functions);
    this.#isWeighted = isWeighted(query.plan);
    this.#context = context;
  }

  /** `informedSinceMs` is the time from which the plan knows of every reading, if that is before it begins. */
  follow(informedSinceMs: number, lapses: Lapses | undefined): void {
    [this.#informedSinceMs, this.#lapses] = [informedSinceMs, lapses];
  }

  begin(startMs: number): void {
    this.#informedSinceMs = Math.min(this.#informedSinceMs, this.#context.informedAt?.(startMs) ?? startMs);
    this.#mayBePartial = true;
  }

  push(rows: Float64Array, start: number, end: number): void {
    const { plan, standing } = this.#query;
    if (standing?.isExact && this.#lapses?.isWhole === false)
      refuse('too-large', undefined, 'it has more keys or rows than its limits or the budget allow');
    for (let at = start; at < end; at += this.#stride) {
      const count = Math.abs(rows[at + COUNT]);
      const isWeight =
        count > 1 &&
        this.#isWeighted &&
        (plan.kind === 'sample' || this.#lapses?.weightAt(rows[at + TIME]) !== undefined);
      if (isWeight) this.#context.onResult({ ...this.#resultOf(rows, at), weight: count });
      else for (let copies = count; copies > 0; copies--) this.#context.onResult(this.#resultOf(rows, at));
    }
  }

  advance(): void {}

  persist(tape: Tape): void {
    this.#informedSinceMs = tape.number(this.#informedSinceMs);
    this.#mayBePartial = persistFlag(tape, this.#mayBePartial);
  }

  #resultOf(rows: Float64Array, at: number): Result {
    const { name, columns, alert, isFilled } = this.#query;
    const row: Row = {};
    const result: Result = { query: name, time: rows[at + TIME], op: rows[at + COUNT] > 0 ? 'insert' : 'delete', row };
    const { texts, estimates } = this.#context.pools;
    let blurred: Estimate | undefined;
    for (let index = 0; index < columns.length; index++) {
      const { name: column, type } = columns[index];
      let value = rows[at + HEADER_WIDTH + index];
      if (value >= OVERFLOW) {
        const estimate = estimates.open(value);
        if (value === OVERFLOW) result.overflow = true;
        if (estimate.methods !== 0) result.approx = { ...result.approx, [column]: describeEstimate(estimate, type) };
        if (!Number.isNaN(estimate.startMs)) blurred = estimate;
        value = estimate.value;
      }
      const decoded = texts.decode(value, type);
      row[column] = this.#isJson[index] && decoded !== null ? JSON.parse(decoded as string) : decoded;
    }
    if (alert !== undefined) {
      const notice = at + this.#stride - NOTICE_NAMES.length;
      const key = alert.keys.map((index) => row[columns[index].name]);
      result.op = ALERT_OPS[rows[notice + NOTICE_OP]];
      result.id = alertId(
        this.#context.engineName,
        name,
        key,
        rows[notice + NOTICE_ONSET],
        rows[notice + NOTICE_ORDINAL],
      );
      result.severity = alert.severity;
    }
    if (this.findPane !== undefined) result[PANE] = this.findPane(rows, at, row);
    if (isFilled && rows[at + HEADER_WIDTH + columns.length] === 1) result.filled = true;
    // These two carry a row of some earlier window.
    if (result.op !== 'delete' && result.op !== 'stale') this.#describeWindow(result, blurred);
    return result;
  }

  #describeWindow(result: Result, blurred: Estimate | undefined): void {
    const { reach } = this.#query;
    if (this.#calendar !== undefined) {
      const end = this.#calendar.endAt(result.time, reach.step?.delayMs ?? 0);
      result.window = { start: this.#calendar.startOf(end), end };
    }
    if (blurred !== undefined)
      result.window = { start: blurred.startMs, end: result.window?.end ?? result.time - blurred.delayMs + 1 };
    const gapEndMs = this.#context.gaps?.endOfLastBefore(result.time) ?? -Infinity;
    if (gapEndMs > this.#informedSinceMs) [this.#informedSinceMs, this.#mayBePartial] = [gapEndMs, true];
    this.#mayBePartial &&= reachesBefore(reach, result.time, this.#informedSinceMs);
    if (this.#mayBePartial || this.#lapses?.lacksRowsAt(result.time)) result.partial = true;
  }
}

function describeEstimate({ low, high, risk, methods }: Estimate, type: Type): Approximation {
  const bound = (value: number): number | null => (Number.isFinite(value) && type !== 'TEXT' ? value + 0 : null);
  return {
    low: bound(low),
    high: bound(high),
    confidence: Number(Math.max(0, 1 - risk).toFixed(6)),
    method: METHODS.filter((_, bit) => methods & (1 << bit)).join('+'),
  };
}
