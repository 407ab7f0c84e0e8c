import type { Doubts } from '../aggregates/estimator.js';
import { Calendar } from '../calendar.js';
import { bitOf } from '../estimates/estimate.js';
import type { Gaps } from '../input/gaps.js';
import { HEARD, OPEN_PANE, PaneGroups } from '../panes/pane-groups.js';
import type { PaneQueues } from '../panes/pane-queues.js';
import { RecentPanes } from '../partials/recent-panes.js';
import type { PlanOf } from '../planning/plan.js';
import { TIME } from '../rows.js';
import { persistFlag, type Tape } from '../saving/tape.js';
import type { KeyRoster } from '../state/key-roster.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { type OperatorContext, type Piecemeal, UnaryOperator } from './operator.js';

/**
 * Aggregates over a window that slides in steps, and emits every group's row at each boundary. Input and output are
 * append-only.
 *
 * It keeps no rows. Time is cut wherever a window starts or ends, at most twice a slide, and each group has one summary
 * for each pane in which it had a row. Each row: O(1). Each cut: amortised O(1) for each group, however long the range,
 * plus the size of its synopses.
 *
 * A key keeps its place for a while after its last row, or a flood of new keys at the start of a window could take it.
 */
export class PaneAggregate extends UnaryOperator implements Piecemeal {
  override readonly roster: KeyRoster;
  readonly #calendar: Calendar;
  readonly #gaps: Gaps;
  readonly #slideMs: number;
  readonly #lagMs: number;
  readonly #opens: boolean;
  readonly #keyCount: number;
  readonly #keepMs: number;
  readonly #context: OperatorContext;
  readonly #groups: PaneGroups;
  /** Room for a whole window's state, and for the same without its oldest pane. */
  readonly #totals: Float64Array;
  /** Where the open pane ends, exclusive. */
  #cutMs = Infinity;
  /** While that pane is closed for only some groups: the last of those, and whether keys were being turned away. */
  #lastClosed = NONE;
  #isCrowded = false;
  #recent: RecentPanes | undefined;
  /** Where windows overlap and those are kept: the pane that the group being settled has just closed. */
  #fresh: unknown[] | undefined;

  constructor(plan: PlanOf<'panes'>, context: OperatorContext) {
    super(plan, context);
    const { rangeMs, slideMs } = plan.steps;
    const { idleMs, isDeclared } = context.keyLimits;
    this.#calendar = new Calendar(plan.steps);
    this.#gaps = context.gaps;
    this.#slideMs = slideMs;
    this.#lagMs = plan.lagMs;
    this.#opens = plan.opens;
    this.#keyCount = plan.keys.length;
    this.#keepMs = isDeclared || idleMs < Infinity ? idleMs : Math.max(rangeMs, slideMs);
    this.#context = context;
    this.#groups = new PaneGroups(plan, context, { rangeMs, stepMs: slideMs, triesExact: true, ownFields: () => 0 });
    this.roster = this.#groups.roster;
    const { summary } = this.#groups;
    this.#totals = context.account.floats(2 * summary.width);
    for (const at of [0, summary.width]) summary.empty(this.#totals, at);
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#cutMs = this.#calendar.cutAfter(startMs - 1);
    if (this.#opens && !this.#isBoundary(startMs)) this.#emit(startMs, NONE, this.#totals, 0);
  }

  override deadlineMs(): number {
    // With keys and no rows there is nothing to say, so a gap of years costs no more than one of seconds.
    const isEmpty = this.#groups.openSinceMs === Infinity && !this.#groups.closed?.nodes.size;
    if (!isEmpty || this.isMidChore) return this.#cutMs;
    if (this.#keyCount > 0) return Infinity;
    // Nor is there for a step that the engine did not live through.
    const gapEndMs = this.#gaps.endOfLastBefore(this.#cutMs - this.#slideMs + 1);
    return gapEndMs >= this.#cutMs ? this.#calendar.cutAfter(gapEndMs) : this.#cutMs;
  }

  /** A window leaves out its own boundary, so a cut is settled before the rows of its instant, not after. */
  push(rows: Float64Array, start: number, end: number): void {
    for (const watcher of this.#recent?.watchers ?? []) watcher.push(rows, start, end);
    for (let at = start; at < end; at = this.#groups.addRun(rows, at, end, TIME, this.#cutMs + this.#lagMs)) {
      const timeMs = rows[at + TIME] - this.#lagMs;
      if (this.isMidChore) this.settle(this.#cutMs);
      this.#groups.relieveIfTight();
      if (timeMs < this.#cutMs) continue;
      this.settleThrough(timeMs);
      if (this.#cutMs <= timeMs) for (const group of this.roster.all()) this.#forgetIfIdle(group, timeMs);
      this.#cutMs = this.#calendar.cutAfter(timeMs);
    }
  }

  override advance(throughMs: number): void {
    super.advance(throughMs);
    this.#recent?.clear();
  }

  /**
   * With a lag, the rows of a cut's own instant belong to the pane that it ends, so that cannot be closed ahead of them.
   * A window that is reported to a tree closes at once too, since a report is the whole of it.
   */
  get choreMs(): number {
    return this.#lagMs === 0 && !this.#recent?.watchers.size ? this.deadlineMs() : Infinity;
  }

  get choreSize(): number {
    return this.roster.records.size;
  }

  get isMidChore(): boolean {
    return this.#lastClosed !== NONE;
  }

  doChore(groupsMax: number): number {
    const count = this.#close(this.#cutMs, groupsMax);
    this.advance(this.outlet.throughMs as number);
    return count;
  }

  /** From now on it encodes the state behind each row that it sends. */
  keepRecentPanes(): RecentPanes {
    this.#recent ??= new RecentPanes();
    return this.#recent;
  }

  /** One boundary's rows leave as the next one's enter. */
  override burstRows(): number {
    return 2 * this.roster.records.size;
  }

  override reservedBytes(): number {
    return this.#groups.reservedBytes;
  }

  override relieve(mayEvict: boolean): boolean {
    // A group that has closed cannot merge with one that has not, so this waits for the rest if it can.
    if (this.isMidChore && !this.#context.account.isTight) return true;
    if (this.isMidChore) this.doChore(Infinity);
    return this.#groups.relieve(mayEvict);
  }

  override get isNarrowed(): boolean {
    return this.#groups.isNarrowed;
  }

  override recover(spareBytes: number): void {
    this.#groups.recover(spareBytes, this.outlet.throughMs as number);
  }

  override persist(tape: Tape): void {
    this.#cutMs = tape.number(this.#cutMs);
    this.#lastClosed = tape.number(this.#lastClosed);
    this.#isCrowded = persistFlag(tape, this.#isCrowded);
  }

  protected override settle(cutMs: number): void {
    this.#close(cutMs, Infinity);
  }

  #close(cutMs: number, groupsMax: number): number {
    const groups = this.#groups;
    const { roster, closed } = groups;
    const isBoundary = this.#isBoundary(cutMs);
    const startMs = groups.openSinceMs - this.#lagMs;
    const isFirst = !this.isMidChore;
    // One reading can raise an alarm, and a key that is raised must keep its place.
    if (isFirst) this.#isCrowded = roster.isGathering && !roster.limits.isDeclared && !this.#context.isForAlert();
    let isAnyEmitted = false;
    let count = 0;
    let group = isFirst ? roster.first() : roster.after(this.#lastClosed);
    for (; group !== NONE; group = roster.after(group), count++) {
      if (count === groupsMax) return count;
      this.#lastClosed = group;
      // Where keys are being turned away, one that has been seen just once has not earned its place.
      const isStranger = this.#isCrowded && groups.openRows(group) === 1 && groups.data[group + HEARD] === -Infinity;
      const hasRows = closed === undefined ? groups.openRows(group) > 0 : true;
      if (closed === undefined && hasRows && isBoundary) this.#emit(cutMs, group, groups.data, group + OPEN_PANE);
      if (closed !== undefined) this.#fresh = this.#recent && groups.estimator.encode(groups.data, group + OPEN_PANE);
      groups.close(group, startMs, cutMs);
      if (closed !== undefined && !isBoundary) continue;
      isAnyEmitted = (closed === undefined ? hasRows : this.#slide(group, closed, cutMs)) || isAnyEmitted;
      this.#forgetIfIdle(group, isStranger ? Infinity : cutMs);
    }
    if (isBoundary && this.#keyCount === 0 && !isAnyEmitted) this.#emit(cutMs, NONE, this.#totals, 0);
    groups.openSinceMs = Infinity;
    this.#cutMs = this.#calendar.cutAfter(cutMs);
    this.#lastClosed = NONE;
    return count;
  }

  /** Emits a group's window, if that has any rows, and drops the panes that the next one leaves out. */
  #slide(group: number, panes: PaneQueues, boundaryMs: number): boolean {
    const { data, queueAt, summary } = this.#groups;
    const [queue, totals] = [group + queueAt, this.#totals];
    const startMs = this.#calendar.startOf(boundaryMs);
    const oldestMs = panes.expire(data, queue, startMs);
    if (oldestMs === Infinity) return false;
    panes.total(data, queue, -Infinity, totals, 0);
    if (oldestMs < startMs) panes.total(data, queue, startMs, totals, summary.width);
    this.#emit(boundaryMs, group, totals, 0, oldestMs < startMs ? oldestMs : undefined);
    summary.release(totals, summary.width);
    summary.release(totals, 0);
    summary.emptyFixed(totals, 0);
    panes.expire(data, queue, this.#calendar.startOf(this.#calendar.boundaryAfter(boundaryMs)));
    return true;
  }

  #forgetIfIdle(group: number, timeMs: number): void {
    const { closed, data, queueAt, roster } = this.#groups;
    if (closed !== undefined && closed.oldest(data, group + queueAt) !== NONE) return;
    if (group === roster.overflow || timeMs - data[group + HEARD] >= this.#keepMs) this.#groups.remove(group);
  }

  /** `blurredSinceMs` is where the state's oldest pane starts, if that is before the window does. */
  #emit(timeMs: number, group: number, state: Float64Array, stateAt: number, blurredSinceMs?: number): void {
    const groups = this.#groups;
    const blur =
      blurredSinceMs === undefined
        ? undefined
        : { inner: this.#totals, at: groups.summary.width, startMs: blurredSinceMs, delayMs: 0 };
    const doubts = groups.doubtsOf(group, timeMs, this.#calendar.startOf(timeMs) + this.#lagMs, blur);
    const into = this.outlet.add(timeMs, 1);
    copyValues(this.outlet.rows, into, groups.data, group + this.roster.keyAt, this.#keyCount);
    groups.estimator.results(state, stateAt, this.outlet.rows, into + this.#keyCount, doubts);
    this.#recent?.list.push({
      key: this.outlet.rows.slice(into, into + this.#keyCount),
      end: timeMs,
      ...this.#encode(timeMs, group, state, stateAt, doubts),
    });
  }

  #encode(timeMs: number, group: number, state: Float64Array, stateAt: number, { blur, weight, gap }: Doubts = {}) {
    const { estimator, closed } = this.#groups;
    const states = estimator.encode(state, stateAt);
    const doubts = (blur ? bitOf('panes') : 0) | (weight ? bitOf('sampling') : 0) | (gap ? bitOf(gap) : 0);
    const fresh = closed && (group === NONE ? states : this.#fresh);
    const sampling = weight === undefined ? undefined : estimator.encodeSampling(state, stateAt, weight);
    const start = this.#calendar.startOf(timeMs);
    return { states, start, fresh, doubts: doubts || undefined, sampling, isEmpty: group === NONE };
  }

  #isBoundary(timeMs: number): boolean {
    return this.#calendar.boundaryAtOrBefore(timeMs) === timeMs;
  }
}
