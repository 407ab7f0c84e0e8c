import { type AggregateContext, aggregateContext } from '../aggregates/calls.js';
import type { Doubts } from '../aggregates/estimator.js';
import { Calendar } from '../calendar.js';
import { chooseKeepers } from '../keepers/choose.js';
import type { Keeper } from '../keepers/keeper.js';
import type { Discipline, PlanOf } from '../planning/plan.js';
import { isSampled } from '../planning/sampling.js';
import { COUNT, offsetOfColumn, TIME } from '../rows.js';
import { persistFlag, type Tape } from '../saving/tape.js';
import { IdleKeys } from '../state/idle-keys.js';
import { KeyRoster } from '../state/key-roster.js';
import type { KeyOffsets } from '../state/key-table.js';
import { NONE } from '../state/slab.js';
import { GroupRows } from './group-rows.js';
import { type Holder, InstantOperator, type OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';

// A group's record. The fields of its row, of its idleness and of its keepers follow.
const ROWS = 0;
/** If it was admitted while others were being turned away: how many rows had entered by then. Some may have been its own. */
const ADMITTED = 1;
const OWN_FIELDS = 2;

/** Keys are given up before the values of groups that have fewer than this many each. */
const VALUES_WORTH_CONDENSING = 64;

/**
 * Keeps one row for each group of a changing relation. Memory: the groups that have rows, and what their keepers hold.
 *
 * A row must leave by the group that it entered. Where rows leave in order their numbers tell which that was. Where they
 * leave anyhow, no key is admitted while the overflow has rows.
 */
export class GroupAggregate extends InstantOperator implements Holder {
  override readonly roster: KeyRoster;
  readonly #key: KeyOffsets;
  readonly #keepers: readonly { readonly keeper: Keeper; readonly slot: number }[];
  readonly #rows: GroupRows;
  readonly #idle: IdleKeys;
  readonly #resets: Calendar | undefined;
  readonly #discipline: Discipline;
  readonly #keepsOverflow: boolean;
  readonly #aggregates: AggregateContext;
  readonly #context: OperatorContext;
  #resetMs = Infinity;
  #instantMs = -Infinity;
  #enteredCount = 0;
  #leftCount = 0;
  /** Whether a group has lost its last row in this instant. */
  #hasEmptied = false;

  constructor(plan: PlanOf<'group'>, context: OperatorContext) {
    super(plan, context);
    const { account, keyLimits, lapses } = context;
    this.#discipline = plan.inputs[0].discipline;
    this.#aggregates = aggregateContext(context);
    const idleMs = this.#discipline === 'append-only' ? keyLimits.idleMs : Infinity;
    const idleAt = OWN_FIELDS + GroupRows.widthFor(plan.calls.length);
    const isSampling = isSampled(plan) ? () => lapses.weightAt(this.#instantMs) !== undefined : undefined;
    let width = idleAt + IdleKeys.widthFor(idleMs);
    this.#keepers = chooseKeepers(plan.calls, this.#discipline, this.#aggregates, isSampling).map((keeper) => {
      width += keeper.width;
      return { keeper, slot: width - keeper.width };
    });
    this.#key = plan.keys.map(offsetOfColumn);
    this.roster = new KeyRoster(account, this.#key.length, width, keyLimits, (group, isLate) =>
      this.#create(group, isLate),
    );
    this.#rows = new GroupRows(this.roster, OWN_FIELDS, plan.calls.length, context);
    this.#idle = new IdleKeys(account, this.roster.records, idleAt, idleMs);
    this.#resets = plan.resets && new Calendar(plan.resets);
    this.#keepsOverflow = plan.keys.some((key) => context.mayEstimate[key]);
    this.#context = context;
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#instantMs = startMs;
    if (this.#key.length === 0) this.#rows.changed.add(this.roster.admit(this.#rows.fresh, 0, this.#key));
  }

  override deadlineMs(): number {
    return this.#rows.changed.isEmpty ? Math.min(this.#resetMs, this.#idle.deadlineMs) : this.#instantMs;
  }

  replay(into: Outlet, timeMs: number): void {
    this.#rows.replay(into, timeMs);
  }

  override burstRows(): number {
    return this.roster.records.size;
  }

  /** Rows that will leave cannot be merged, so a group of those can only stop taking new keys. */
  override relieve(mayEvict: boolean): boolean {
    const isMergeable = this.#discipline === 'append-only';
    this.#instantMs = Math.max(this.#instantMs, (this.outlet.throughMs ?? -Infinity) + 1);
    if (this.condenseIfWorthIt()) return true;
    return (this.roster.records.size > 1 && this.#narrow(mayEvict && isMergeable)) || this.#condenseAbove(0);
  }

  /** Gives up exact quantiles and distinct counts for synopses, if its groups have many values. */
  condenseIfWorthIt(): boolean {
    return this.#condenseAbove(VALUES_WORTH_CONDENSING * this.roster.records.size);
  }

  override persist(tape: Tape): void {
    this.#resetMs = tape.number(this.#resetMs);
    this.#instantMs = tape.number(this.#instantMs);
    this.#enteredCount = tape.number(this.#enteredCount);
    this.#leftCount = tape.number(this.#leftCount);
    this.#hasEmptied = persistFlag(tape, this.#hasEmptied);
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#instantMs = rows[at + TIME];
    if (this.#resets !== undefined) {
      // A reading at the very boundary belongs to the new day, so the old one has to end first.
      this.#resetIfDue(this.#instantMs);
      if (this.#resetMs === Infinity) this.#resetMs = this.#resets.boundaryAfter(this.#instantMs);
    }
    const group = rows[at + COUNT] > 0 ? this.#enter(rows, at) : this.#leave(rows, at);
    const groups = this.roster.records.data;
    groups[group + ROWS] += rows[at + COUNT];
    this.#hasEmptied ||= groups[group + ROWS] === 0;
    for (const { keeper, slot } of this.#keepers) keeper.change(groups, group + slot, rows, at);
    this.#rows.changed.add(group);
  }

  protected override settle(timeMs: number): void {
    this.#resetIfDue(timeMs);
    for (let group = this.#idle.take(timeMs); group !== NONE; group = this.#idle.take(timeMs)) this.#empty(group, NONE);
    this.#updateAll(timeMs);
  }

  #enter(rows: Float64Array, at: number): number {
    const { roster } = this;
    let group = roster.find(rows, at, this.#key);
    if (group === NONE) {
      if (this.#hasEmptied && !roster.hasRoom()) this.#updateAll(this.#instantMs);
      group = roster.admit(rows, at, this.#key, this.#discipline !== 'general' || !roster.isGathering);
      if (roster.isGathering) this.#context.lapses.mergedUntilMs = Infinity;
    }
    this.#enteredCount++;
    if (this.#key.length > 0) this.#idle.hear(group, this.#instantMs);
    return group;
  }

  #leave(rows: Float64Array, at: number): number {
    const group = this.roster.find(rows, at, this.#key);
    const isOwn = group !== NONE && this.roster.records.data[group + ADMITTED] <= this.#leftCount;
    this.#leftCount++;
    return isOwn ? group : this.roster.overflow;
  }

  #create(group: number, isLate: boolean): void {
    const groups = this.roster.records.data;
    groups[group + ADMITTED] = isLate ? this.#enteredCount : 0;
    for (const { keeper, slot } of this.#keepers) keeper.create?.(groups, group + slot);
  }

  /** For rows that never leave: moves a group's into another, or with NONE drops them. */
  #empty(group: number, into: number): void {
    const groups = this.roster.records.data;
    if (into !== NONE) groups[into + ROWS] += groups[group + ROWS];
    groups[group + ROWS] = groups[group + ADMITTED] = 0;
    for (const { keeper, slot } of this.#keepers)
      keeper.moveOut?.(groups, group + slot, into === NONE ? NONE : into + slot);
    this.#hasEmptied = true;
    this.#rows.changed.add(group);
  }

  #resetIfDue(timeMs: number): void {
    if (timeMs < this.#resetMs) return;
    this.#resetMs = Infinity;
    for (const group of this.roster.all()) this.#empty(group, NONE);
    if (this.roster.isGathering) this.#updateAll(timeMs);
    this.#aggregates.precision.exactMax = Infinity;
    this.#context.lapses.isCondensed = false;
  }

  #updateAll(timeMs: number): void {
    const { lapses } = this.#context;
    const [gap, weight] = [lapses.gapAt(timeMs, this.#keepsOverflow), lapses.weightAt(timeMs)];
    const doubts = (gap ?? weight) === undefined ? undefined : { gap, weight };
    this.#hasEmptied = false;
    while (!this.#rows.changed.isEmpty) this.#update(this.#rows.changed.take(), timeMs, doubts);
  }

  #update(group: number, timeMs: number, common: Doubts | undefined): void {
    const { roster } = this;
    const groups = roster.records.data;
    if (groups[group + ROWS] === 0 && this.#key.length > 0) {
      if (group === roster.overflow && roster.isGathering) this.#context.lapses.mergedUntilMs = timeMs;
      this.#rows.withdraw(group, timeMs);
      this.#idle.forget(group);
      roster.remove(group);
      return;
    }
    const doubts: Doubts | undefined = groups[group + ADMITTED] > this.#leftCount ? { gap: 'overflow' } : common;
    for (const { keeper, slot } of this.#keepers) keeper.results(groups, group + slot, this.#rows.fresh, doubts);
    this.#rows.update(group, timeMs);
  }

  #condenseAbove(valuesMax: number): boolean {
    if (this.#keepers.reduce((count, { keeper }) => count + (keeper.exactValues?.() ?? 0), 0) <= valuesMax)
      return false;
    this.#aggregates.precision.exactMax = VALUES_WORTH_CONDENSING;
    this.#context.lapses.isCondensed = true;
    for (const group of this.roster.all())
      for (const { keeper, slot } of this.#keepers) keeper.condense?.(this.roster.records.data, group + slot);
    return true;
  }

  #narrow(mayEvict: boolean): boolean {
    this.#updateAll(this.#instantMs);
    const evicted = this.roster.narrow(mayEvict);
    if (evicted === undefined || evicted.length === 0) return evicted !== undefined;
    const overflow = this.roster.obtainOverflow();
    for (const group of evicted) this.#empty(group, overflow);
    this.#rows.changed.add(overflow);
    this.#context.lapses.mergedUntilMs = Infinity;
    this.#updateAll(this.#instantMs);
    if (this.roster.overflow === NONE) return true;
    this.#idle.forget(overflow);
    this.roster.lowerOverflow();
    this.#idle.hear(this.roster.overflow, this.#instantMs);
    return true;
  }
}
