import { exactly, widened } from '../estimates/estimate.js';
import type { PlanOf } from '../planning/plan.js';
import { offsetOfColumn, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { CANDIDATES_WIDTH, Candidates } from '../state/candidates.js';
import { KeyRoster } from '../state/key-roster.js';
import type { KeyOffsets } from '../state/key-table.js';
import { NONE } from '../state/slab.js';
import { Timers } from '../state/timers.js';
import { isNull } from '../values.js';
import { GroupRows } from './group-rows.js';
import { type Holder, InstantOperator, type OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';

// A group's record. The fields of its row follow, and then a list of candidates for each call.
const TIMER = 0;
/** When its newest row leaves. */
const LAST_LEAVES = 1;
/** If it was admitted while others were being turned away: when the last of their rows leaves. */
const DOUBTED_UNTIL = 2;
const OWN_FIELDS = 3;

const GRAINS_AT_FIRST = 128;
/** Keys are given up before lists that are shorter than this are made coarser. */
const CANDIDATES_ENOUGH = 16;

/**
 * MIN and MAX over a sliding window, from only the readings that no later one beats. Input is the rows as they enter, with
 * their times. Memory: about the logarithm of the window's rows for values in no order, and all of them for a steady slope.
 */
export class SlidingExtremes extends InstantOperator implements Holder {
  override readonly roster: KeyRoster;
  readonly #key: KeyOffsets;
  readonly #calls: readonly { readonly sign: 1 | -1; readonly operandOffset: number; readonly listAt: number }[];
  readonly #candidates: Candidates;
  readonly #rows: GroupRows;
  readonly #timers: Timers;
  readonly #plan: PlanOf<'extremes'>;
  readonly #context: OperatorContext;
  #instantMs = -Infinity;

  constructor(plan: PlanOf<'extremes'>, context: OperatorContext) {
    super(plan, context);
    const { account, keyLimits } = context;
    const listsAt = OWN_FIELDS + GroupRows.widthFor(plan.calls.length);
    this.#calls = plan.calls.map(({ name, operands }, place) => ({
      sign: name === 'MAX' ? 1 : -1,
      operandOffset: offsetOfColumn(operands[0].index),
      listAt: listsAt + place * CANDIDATES_WIDTH,
    }));
    this.#key = plan.keys.map(offsetOfColumn);
    const width = listsAt + plan.calls.length * CANDIDATES_WIDTH;
    this.roster = new KeyRoster(account, this.#key.length, width, keyLimits, (group, isLate) => {
      this.roster.records.data[group + DOUBTED_UNTIL] = isLate ? this.#instantMs + plan.rangeMs : -Infinity;
    });
    this.#candidates = new Candidates(account, plan.calls.length, plan.rangeMs);
    this.#rows = new GroupRows(this.roster, OWN_FIELDS, plan.calls.length, context);
    this.#timers = new Timers(account, this.roster.records, TIMER);
    this.#plan = plan;
    this.#context = context;
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#instantMs = startMs;
    if (this.#key.length === 0) this.#rows.changed.add(this.roster.admit(this.#rows.fresh, 0, this.#key));
  }

  override deadlineMs(): number {
    return this.#rows.changed.isEmpty ? this.#timers.earliestMs : this.#instantMs;
  }

  replay(into: Outlet, timeMs: number): void {
    this.#rows.replay(into, timeMs);
  }

  override burstRows(): number {
    return this.roster.records.size;
  }

  override relieve(mayEvict: boolean): boolean {
    const each = this.#candidates.size / Math.max(1, this.roster.records.size * this.#calls.length);
    this.#instantMs = Math.max(this.#instantMs, (this.outlet.throughMs ?? -Infinity) + 1);
    return (each > CANDIDATES_ENOUGH && this.#coarsen()) || this.#narrow(mayEvict) || (each > 2 && this.#coarsen());
  }

  override get isNarrowed(): boolean {
    return super.isNarrowed || this.#candidates.grainMs > 0;
  }

  override recover(spareBytes: number): void {
    const { lapses } = this.#context;
    const candidates = this.#candidates;
    this.roster.widen(spareBytes);
    if (spareBytes > candidates.bytesIfExact((this.outlet.throughMs as number) + this.#plan.rangeMs))
      candidates.grainMs = 0;
    lapses.isBlurred = candidates.grainMs > 0;
  }

  override persist(tape: Tape): void {
    this.#instantMs = tape.number(this.#instantMs);
  }

  protected accept(rows: Float64Array, at: number): void {
    const { roster } = this;
    const { timeColumn, rangeMs, delayMs } = this.#plan;
    const leavesMs = rows[at + offsetOfColumn(timeColumn)] + delayMs + rangeMs;
    this.#instantMs = rows[at + TIME];
    let group = roster.find(rows, at, this.#key);
    if (group === NONE) group = roster.admit(rows, at, this.#key);
    if (group === roster.overflow && roster.isGathering) this.#context.lapses.mergedUntilMs = leavesMs;
    const groups = roster.records.data;
    groups[group + LAST_LEAVES] = leavesMs;
    for (const { sign, operandOffset, listAt } of this.#calls) {
      const value = rows[at + operandOffset];
      if (!isNull(value)) this.#candidates.add(groups, group + listAt, sign * value, leavesMs);
    }
    this.#rows.changed.add(group);
  }

  protected override settle(timeMs: number): void {
    while (this.#timers.earliestMs <= timeMs) this.#rows.changed.add(this.#timers.takeEarliest());
    while (!this.#rows.changed.isEmpty) this.#update(this.#rows.changed.take(), timeMs);
  }

  #update(group: number, timeMs: number): void {
    const groups = this.roster.records.data;
    const { estimates, lapses, mayEstimate } = this.#context;
    const { rangeMs, delayMs, keys } = this.#plan;
    const isLate = groups[group + DOUBTED_UNTIL] > timeMs;
    const gap = isLate
      ? 'overflow'
      : lapses.gapAt(
          timeMs,
          keys.some((key) => mayEstimate[key]),
        );
    let dueMs = groups[group + LAST_LEAVES] > timeMs ? groups[group + LAST_LEAVES] : Infinity;
    const hasRows = dueMs < Infinity;
    for (const [place, { sign, listAt }] of this.#calls.entries()) {
      const { value, surely, leftMs, changesMs } = this.#candidates.best(groups, group + listAt, timeMs);
      let estimate = exactly(sign * value);
      if (surely < value) {
        const [below, above] = sign > 0 ? [value - surely, 0] : [0, value - surely];
        estimate = { ...widened(estimate, 'panes', below, above), startMs: leftMs - rangeMs - delayMs, delayMs };
      }
      this.#rows.fresh[place] = estimates.wrap(
        gap === undefined ? estimate : widened(estimate, gap, Infinity, Infinity),
      );
      dueMs = Math.min(dueMs, changesMs);
    }
    if (!hasRows && keys.length > 0) {
      this.#remove(group, timeMs);
      return;
    }
    // A timer that comes too early does no harm, and leaving it saves moving it at each row.
    if (dueMs < this.#timers.dueMs(group)) this.#timers.set(group, dueMs);
    this.#rows.update(group, timeMs);
  }

  #remove(group: number, timeMs: number): void {
    this.#rows.withdraw(group, timeMs);
    this.#timers.cancel(group);
    this.roster.remove(group);
  }

  #coarsen(): boolean {
    const grainMs = 2 * this.#candidates.grainMs || this.#plan.rangeMs / GRAINS_AT_FIRST;
    if (grainMs > this.#plan.rangeMs) return false;
    this.#candidates.grainMs = grainMs;
    this.#context.lapses.isBlurred = true;
    this.#rebuild([]);
    return true;
  }

  #narrow(mayEvict: boolean): boolean {
    const { roster } = this;
    while (!this.#rows.changed.isEmpty) this.#update(this.#rows.changed.take(), this.#instantMs);
    const evicted = roster.records.size > 1 ? roster.narrow(mayEvict) : undefined;
    if (evicted === undefined || evicted.length === 0) return evicted !== undefined;
    const overflow = roster.obtainOverflow();
    const groups = roster.records.data;
    for (const group of evicted)
      groups[overflow + LAST_LEAVES] = Math.max(groups[overflow + LAST_LEAVES], groups[group + LAST_LEAVES]);
    this.#context.lapses.mergedUntilMs = groups[overflow + LAST_LEAVES];
    this.#rebuild(evicted);
    return true;
  }

  /** Builds every list afresh, at the present grain, with those of the evicted groups in the overflow's. */
  #rebuild(evicted: readonly number[]): void {
    const { roster } = this;
    const gone = new Set(evicted);
    const kept = roster.all().filter((group) => !gone.has(group));
    const lists = kept.flatMap((group) =>
      this.#calls.map(({ listAt }) =>
        [group, ...(group === roster.overflow ? evicted : [])].map((owner) => owner + listAt),
      ),
    );
    this.#candidates.rebuild(roster.records.data, lists);
    for (const group of evicted) this.#remove(group, this.#instantMs);
    if (evicted.length > 0) {
      this.#timers.cancel(roster.overflow);
      roster.lowerOverflow();
    }
    for (const group of roster.all()) this.#rows.changed.add(group);
  }
}
