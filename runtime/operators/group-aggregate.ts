import { assert } from '../errors.js';
import { disciplineOf, type StepOf } from '../planning/plan.js';
import { COUNT, offsetOfColumn, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { Worklist } from '../state/worklist.js';
import { isSame } from '../values.js';
import { summaryOf } from './aggregation.js';
import { type GroupContents, queuedContents, runningContents } from './group-contents.js';
import { InstantOperator, type OperatorContext } from './operator.js';

// A group's record. Its contents follow the results that it last emitted.
const CHANGED = 0;
const ROWS = 1;
const IS_EMITTED = 2;
const RESULTS = 3;

/**
 * Keeps one row for each group of a changing relation. When an instant alters a group's results, its old row leaves and
 * its new one enters. Memory: the groups that have rows, and their contents. Each change: amortised O(1).
 */
export class GroupAggregate extends InstantOperator {
  readonly #key: KeyOffsets;
  readonly #contents: GroupContents;
  readonly #contentsAt: number;
  readonly #groups: KeyTable;
  readonly #changed: Worklist;
  readonly #fresh: Float64Array;
  #instantMs = -Infinity;

  constructor(plan: StepOf<'group'>, context: OperatorContext) {
    super(context);
    const { account } = context;
    const summary = summaryOf(plan, context.texts);
    const discipline = disciplineOf(plan.input);
    assert(discipline !== 'general', 'an aggregate reads a stream or a window');
    this.#key = plan.keys.map(offsetOfColumn);
    this.#contents = discipline === 'append-only' ? runningContents(summary) : queuedContents(summary, account);
    this.#contentsAt = RESULTS + summary.resultCount;
    this.#groups = new KeyTable(account, this.#key.length, this.#contentsAt + this.#contents.width);
    this.#changed = new Worklist(this.#groups.records, CHANGED);
    this.#fresh = account.floats(summary.resultCount);
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    this.#instantMs = startMs;
    if (this.#key.length === 0) this.#changed.add(this.#addGroup(this.#fresh, 0));
  }

  deadlineMs(): number {
    return this.#changed.isEmpty ? Infinity : this.#instantMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    this.#instantMs = rows[at + TIME];
    let group = this.#groups.find(rows, at, this.#key);
    if (group === NONE) group = this.#addGroup(rows, at);
    const groups = this.#groups.records.data;
    groups[group + ROWS] += rows[at + COUNT];
    this.#contents.change(groups, group + this.#contentsAt, rows, at);
    this.#changed.add(group);
  }

  protected settle(timeMs: number): void {
    while (!this.#changed.isEmpty) this.#update(this.#changed.take(), timeMs);
  }

  #addGroup(rows: Float64Array, at: number): number {
    const group = this.#groups.insert(rows, at, this.#key);
    this.#contents.create(this.#groups.records.data, group + this.#contentsAt);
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
    this.#contents.results(groups, group + this.#contentsAt, this.#fresh, 0);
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

  #emit(group: number, timeMs: number, count: 1 | -1): void {
    const groups = this.#groups.records.data;
    const into = this.outlet.add(timeMs, count);
    copyValues(this.outlet.rows, into, groups, group + this.#groups.keyAt, this.#key.length);
    copyValues(this.outlet.rows, into + this.#key.length, groups, group + RESULTS, this.#fresh.length);
  }
}
