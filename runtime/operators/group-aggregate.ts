import { Calendar } from '../calendar.js';
import { chooseKeepers } from '../keepers/choose.js';
import type { Keeper } from '../keepers/keeper.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, offsetOfColumn, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { Worklist } from '../state/worklist.js';
import { isSame } from '../values.js';
import { type Holder, InstantOperator, type OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';

// A group's record. The fields of its keepers follow the results that it last emitted.
const CHANGED = 0;
const ROWS = 1;
const IS_EMITTED = 2;
const RESULTS = 3;

/**
 * Keeps one row for each group of a changing relation. When an instant alters a group's results, its old row leaves and
 * its new one enters. Memory: the groups that have rows, and what their keepers hold.
 */
export class GroupAggregate extends InstantOperator implements Holder {
  readonly #key: KeyOffsets;
  readonly #keepers: readonly { readonly keeper: Keeper; readonly slot: number }[];
  readonly #groups: KeyTable;
  readonly #changed: Worklist;
  readonly #fresh: Float64Array;
  readonly #resets: Calendar | undefined;
  #resetMs = Infinity;
  #instantMs = -Infinity;

  constructor(plan: PlanOf<'group'>, context: OperatorContext) {
    super(plan, context);
    let width = RESULTS + plan.calls.length;
    this.#keepers = chooseKeepers(plan.calls, plan.inputs[0].discipline, context).map((keeper) => {
      width += keeper.width;
      return { keeper, slot: width - keeper.width };
    });
    this.#key = plan.keys.map(offsetOfColumn);
    this.#groups = new KeyTable(context.account, this.#key.length, width);
    this.#changed = new Worklist(this.#groups.records, CHANGED);
    this.#fresh = context.account.floats(plan.calls.length);
    this.#resets = plan.resets && new Calendar(plan.resets);
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#instantMs = startMs;
    if (this.#key.length === 0) this.#changed.add(this.#empty(this.#groups.insert(this.#fresh, 0, this.#key)));
  }

  override deadlineMs(): number {
    return this.#changed.isEmpty ? this.#resetMs : this.#instantMs;
  }

  replay(into: Outlet, timeMs: number): void {
    for (let group = this.#groups.first(); group !== NONE; group = this.#groups.after(group)) {
      if (this.#groups.records.data[group + IS_EMITTED] === 1) this.#emit(group, timeMs, 1, into);
    }
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#instantMs = rows[at + TIME];
    if (this.#resets !== undefined) {
      // A reading at the very boundary belongs to the new day, so the old one has to end first.
      this.#resetIfDue(this.#instantMs);
      if (this.#resetMs === Infinity) this.#resetMs = this.#resets.boundaryAfter(this.#instantMs);
    }
    let group = this.#groups.find(rows, at, this.#key);
    if (group === NONE) group = this.#empty(this.#groups.insert(rows, at, this.#key));
    const groups = this.#groups.records.data;
    groups[group + ROWS] += rows[at + COUNT];
    for (const { keeper, slot } of this.#keepers) keeper.change(groups, group + slot, rows, at);
    this.#changed.add(group);
  }

  protected override settle(timeMs: number): void {
    this.#resetIfDue(timeMs);
    while (!this.#changed.isEmpty) this.#update(this.#changed.take(), timeMs);
  }

  #resetIfDue(timeMs: number): void {
    if (timeMs < this.#resetMs) return;
    this.#resetMs = Infinity;
    for (let group = this.#groups.first(); group !== NONE; group = this.#groups.after(group))
      this.#changed.add(this.#empty(group));
  }

  #empty(group: number): number {
    const groups = this.#groups.records.data;
    groups[group + ROWS] = 0;
    for (const { keeper, slot } of this.#keepers) keeper.create?.(groups, group + slot);
    return group;
  }

  #update(group: number, timeMs: number): void {
    const groups = this.#groups.records.data;
    const wasEmitted = groups[group + IS_EMITTED] === 1;
    if (groups[group + ROWS] === 0 && this.#key.length > 0) {
      if (wasEmitted) this.#emit(group, timeMs, -1);
      this.#groups.remove(group);
      return;
    }
    for (const { keeper, slot } of this.#keepers) keeper.results(groups, group + slot, this.#fresh);
    if (wasEmitted && this.#isUnchanged(groups, group)) return;
    if (wasEmitted) this.#emit(group, timeMs, -1);
    copyValues(groups, group + RESULTS, this.#fresh, 0, this.#fresh.length);
    groups[group + IS_EMITTED] = 1;
    this.#emit(group, timeMs, 1);
  }

  #isUnchanged(groups: Float64Array, group: number): boolean {
    for (let index = 0; index < this.#fresh.length; index++) {
      if (!isSame(groups[group + RESULTS + index], this.#fresh[index])) return false;
    }
    return true;
  }

  #emit(group: number, timeMs: number, count: 1 | -1, outlet: Outlet = this.outlet): void {
    const groups = this.#groups.records.data;
    const into = outlet.add(timeMs, count);
    copyValues(outlet.rows, into, groups, group + this.#groups.keyAt, this.#key.length);
    copyValues(outlet.rows, into + this.#key.length, groups, group + RESULTS, this.#fresh.length);
  }
}
