import type { Run } from '../aggregates/aggregate.js';
import { summaryOf } from '../aggregates/calls.js';
import { createRun, type Summary } from '../aggregates/summary.js';
import { TwoStacks } from '../aggregates/two-stacks.js';
import { Calendar } from '../calendar.js';
import type { PlanOf } from '../planning/plan.js';
import { offsetOfColumn, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

const RUN_ROWS = 128;

// A group's record. Where windows overlap, its queue of closed panes follows the open one.
const IS_OPEN = 0;
const OPEN_PANE = 1;

/**
 * Aggregates over a window that slides in steps, and emits every group's row at each boundary. Input and output are
 * append-only.
 *
 * It keeps no rows. Time is cut wherever a window starts or ends, at most twice a slide, and each group has one summary
 * for each pane in which it had a row. Each row: O(1). Each cut: amortised O(1) for each group, however long the range.
 */
export class PaneAggregate extends UnaryOperator {
  readonly #calendar: Calendar;
  readonly #lagMs: number;
  readonly #opens: boolean;
  readonly #key: KeyOffsets;
  readonly #summary: Summary;
  readonly #run: Run;
  readonly #groups: KeyTable;
  /** Absent where windows do not overlap, since the open pane is then the whole window. */
  readonly #closedPanes: TwoStacks | undefined;
  readonly #queueAt: number;
  readonly #nothing: Float64Array;
  /** Where the open pane ends, exclusive. */
  #cutMs = Infinity;

  constructor(plan: PlanOf<'panes'>, context: OperatorContext) {
    super(plan, context);
    const { account } = context;
    this.#calendar = new Calendar(plan.steps);
    this.#lagMs = plan.lagMs;
    this.#opens = plan.opens;
    this.#key = plan.keys.map(offsetOfColumn);
    this.#summary = summaryOf(
      plan.calls.map((call, place) => ({ call, place })),
      context,
    );
    this.#run = createRun(this.inputStride, RUN_ROWS);
    this.#closedPanes = plan.steps.rangeMs > plan.steps.slideMs ? new TwoStacks(account, this.#summary) : undefined;
    this.#queueAt = OPEN_PANE + this.#summary.width;
    this.#groups = new KeyTable(account, this.#key.length, this.#queueAt + (this.#closedPanes?.queueWidth ?? 0));
    this.#nothing = account.floats(this.#summary.width);
    this.#summary.empty(this.#nothing, 0);
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#cutMs = this.#cutAfter(startMs - 1);
    if (this.#opens && !this.#isBoundary(startMs)) this.#emit(startMs, NONE, this.#nothing, 0);
  }

  override deadlineMs(): number {
    // With keys and no groups there is nothing to say, so a gap of years costs no more than one of seconds.
    return this.#groups.records.size === 0 && this.#key.length > 0 ? Infinity : this.#cutMs;
  }

  /** A window leaves out its own boundary, so a cut is settled before the rows of its instant, not after. */
  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at = this.#addRun(rows, at, end)) {
      const timeMs = rows[at + TIME] - this.#lagMs;
      if (timeMs < this.#cutMs) continue;
      this.settleThrough(timeMs);
      this.#cutMs = this.#cutAfter(timeMs);
    }
  }

  protected override settle(cutMs: number): void {
    const isBoundary = this.#isBoundary(cutMs);
    if (isBoundary && this.#key.length === 0 && this.#groups.records.size === 0)
      this.#emit(cutMs, NONE, this.#nothing, 0);
    for (let group = this.#groups.first(); group !== NONE; group = this.#groups.after(group)) {
      if (this.#closedPanes !== undefined) this.#slide(group, this.#closedPanes, cutMs, isBoundary);
      else if (isBoundary) this.#emit(cutMs, group, this.#groups.records.data, group + OPEN_PANE);
    }
    if (this.#closedPanes === undefined) this.#groups.clear();
    this.#cutMs = this.#cutAfter(cutMs);
  }

  /** Adds rows to the open pane for as long as they belong there and the run has room. Returns where it stopped. */
  #addRun(rows: Float64Array, start: number, end: number): number {
    const run = this.#run;
    const { recordAts, stride } = run;
    const groups = this.#groups;
    const key = this.#key;
    const endMs = this.#cutMs + this.#lagMs;
    let length = 0;
    let at = start;
    for (; at < end && length < RUN_ROWS && rows[at + TIME] < endMs; at += stride) {
      const group = groups.find(rows, at, key);
      recordAts[length++] = group === NONE ? this.#addGroup(rows, at) : group;
    }
    Object.assign(run, { rows, start, length });
    const { data } = groups.records;
    this.#summary.addRun(data, OPEN_PANE, run);
    if (this.#closedPanes !== undefined)
      for (let index = 0; index < length; index++) data[recordAts[index] + IS_OPEN] = 1;
    return at;
  }

  #addGroup(rows: Float64Array, at: number): number {
    const group = this.#groups.insert(rows, at, this.#key);
    const groups = this.#groups.records.data;
    this.#summary.empty(groups, group + OPEN_PANE);
    this.#closedPanes?.create(groups, group + this.#queueAt);
    return group;
  }

  /** Closes a group's open pane and, at a boundary, emits its window and drops the panes that the next one leaves out. */
  #slide(group: number, panes: TwoStacks, cutMs: number, isBoundary: boolean): void {
    const groups = this.#groups.records.data;
    const queue = group + this.#queueAt;
    if (groups[group + IS_OPEN] === 1) {
      panes.push(groups, queue, groups, group + OPEN_PANE, cutMs);
      this.#summary.empty(groups, group + OPEN_PANE);
      groups[group + IS_OPEN] = 0;
    }
    if (!isBoundary) return;
    this.#emit(cutMs, group, panes.merged(groups, queue), 0);
    const nextStartMs = this.#calendar.startOf(this.#calendar.boundaryAfter(cutMs));
    while (panes.oldestStamp(groups, queue) <= nextStartMs) panes.dropOldest(groups, queue);
    if (panes.oldestStamp(groups, queue) === Infinity) this.#groups.remove(group);
  }

  #emit(timeMs: number, group: number, state: Float64Array, stateAt: number): void {
    const into = this.outlet.add(timeMs, 1);
    copyValues(this.outlet.rows, into, this.#groups.records.data, group + this.#groups.keyAt, this.#key.length);
    this.#summary.results(state, stateAt, this.outlet.rows, into + this.#key.length);
  }

  #isBoundary(timeMs: number): boolean {
    return this.#calendar.boundaryAtOrBefore(timeMs) === timeMs;
  }

  #cutAfter(timeMs: number): number {
    const calendar = this.#calendar;
    return Math.min(calendar.boundaryAfter(timeMs), calendar.startOf(calendar.boundaryWithout(timeMs)));
  }
}
