import { compileExpression, compilePoint, type Evaluate } from '../expressions/evaluate.js';
import { type TurningPoints, turningPointsOf } from '../expressions/turning-points.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, offsetsOfColumns, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { Timers } from '../state/timers.js';
import { isSame } from '../values.js';
import { InstantOperator, type OperatorContext } from './operator.js';

// A record: these, and then a whole row, whose COUNT is its copies and whose TIME is set to each instant that is tried.
const TIMER = 0;
const VALUE = 1;
const ROW = 2;

/** The slope of a line is measured over this long, which is exact in binary and makes rounding small. */
const BASELINE_MS = 2 ** 30;

/**
 * Adds a column that depends on NOW, and replaces a row at the very instant that its value changes. It works out when
 * that can be, and does not poll. Memory: the distinct rows, less those that can neither leave nor change again.
 */
export class Temporal extends InstantOperator {
  readonly #evaluate: Evaluate;
  readonly #crossings: readonly Evaluate[];
  readonly #steps: TurningPoints['steps'];
  readonly #rowsNeverLeave: boolean;
  readonly #columns: KeyOffsets;
  readonly #rows: KeyTable;
  readonly #timers: Timers;

  constructor(plan: PlanOf<'temporal'>, context: OperatorContext) {
    super(plan, context);
    const { crossings, steps } = turningPointsOf(plan.expression, context.functions) as TurningPoints;
    this.#evaluate = compileExpression(plan.expression, context);
    this.#crossings = crossings.map((crossing) => compilePoint(crossing, context));
    this.#steps = steps;
    this.#rowsNeverLeave = plan.inputs[0].discipline === 'append-only';
    this.#columns = offsetsOfColumns(this.inputWidth);
    this.#rows = new KeyTable(context.account, this.inputWidth, ROW + HEADER_WIDTH);
    this.#timers = new Timers(context.account, this.#rows.records, TIMER);
  }

  override deadlineMs(): number {
    return this.#timers.earliestMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    const timeMs = rows[at + TIME];
    let record = this.#rows.find(rows, at, this.#columns);
    if (record === NONE) {
      record = this.#rows.insert(rows, at, this.#columns);
      this.#rows.records.data[record + VALUE] = this.#evaluate(rows, at);
      this.#schedule(record, timeMs);
    }
    this.#rows.records.data[record + ROW + COUNT] += rows[at + COUNT];
    this.#emit(record, timeMs, rows[at + COUNT]);
    this.#dropIfDone(record);
  }

  protected override settle(timeMs: number): void {
    while (this.#timers.earliestMs <= timeMs) {
      const record = this.#timers.takeEarliest();
      const { data } = this.#rows.records;
      const value = this.#valueAt(this.#evaluate, record, timeMs);
      if (!isSame(value, data[record + VALUE])) {
        this.#emit(record, timeMs, -data[record + ROW + COUNT]);
        // Emitting may have swept a text or an estimate that no array held.
        data[record + VALUE] = this.#valueAt(this.#evaluate, record, timeMs);
        this.#emit(record, timeMs, data[record + ROW + COUNT]);
      }
      this.#schedule(record, timeMs);
      this.#dropIfDone(record);
    }
  }

  #valueAt(evaluate: Evaluate, record: number, timeMs: number): number {
    const { data } = this.#rows.records;
    data[record + ROW + TIME] = timeMs;
    return evaluate(data, record + ROW);
  }

  #schedule(record: number, timeMs: number): void {
    let dueMs = Infinity;
    for (const step of this.#steps) dueMs = Math.min(dueMs, step(timeMs));
    for (const crossing of this.#crossings) {
      const gap = this.#valueAt(crossing, record, timeMs);
      const slope = (this.#valueAt(crossing, record, timeMs + BASELINE_MS) - gap) / BASELINE_MS;
      // A comparison turns at the instant nearest its root or, if it is strict or the root lies later, at the next.
      const nearestMs = timeMs + Math.round(-gap / slope);
      if (nearestMs >= timeMs) dueMs = Math.min(dueMs, Math.max(nearestMs, timeMs + 1));
    }
    if (dueMs < Number.MAX_SAFE_INTEGER) this.#timers.set(record, dueMs);
  }

  #dropIfDone(record: number): void {
    const isFinal = this.#rowsNeverLeave && this.#timers.dueMs(record) === Infinity;
    if (!isFinal && this.#rows.records.data[record + ROW + COUNT] > 0) return;
    this.#timers.cancel(record);
    this.#rows.remove(record);
  }

  #emit(record: number, timeMs: number, count: number): void {
    const { data } = this.#rows.records;
    const into = this.outlet.add(timeMs, count);
    copyValues(this.outlet.rows, into, data, record + ROW + HEADER_WIDTH, this.inputWidth);
    this.outlet.rows[into + this.inputWidth] = data[record + VALUE];
  }
}
