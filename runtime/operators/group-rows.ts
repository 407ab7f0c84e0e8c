import type { KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { Worklist } from '../state/worklist.js';
import { isSame } from '../values.js';
import type { OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';

const CHANGED = 0;
const IS_EMITTED = 1;
const RESULTS = 2;

/** Keeps one row out for each group: when its results alter, its old row leaves and its new one enters. */
export class GroupRows {
  /** The groups whose results may have altered in this instant. */
  readonly changed: Worklist;
  /** Where the owner puts a group's results before it calls `update`. */
  readonly fresh: Float64Array;
  readonly #groups: KeyTable;
  readonly #at: number;
  readonly #outlet: Outlet;

  /** The fields that it needs in each record. */
  static widthFor(callCount: number): number {
    return RESULTS + callCount;
  }

  constructor(groups: KeyTable, at: number, callCount: number, { account, outlet }: OperatorContext) {
    this.changed = new Worklist(groups.records, at + CHANGED);
    this.fresh = account.floats(callCount);
    this.#groups = groups;
    this.#at = at;
    this.#outlet = outlet;
  }

  update(group: number, timeMs: number): void {
    const { data } = this.#groups.records;
    const { fresh } = this;
    const results = group + this.#at + RESULTS;
    let isUnchanged = data[group + this.#at + IS_EMITTED] === 1;
    for (let index = 0; isUnchanged && index < fresh.length; index++)
      isUnchanged = isSame(data[results + index], fresh[index]);
    if (isUnchanged) return;
    this.withdraw(group, timeMs);
    copyValues(data, results, fresh, 0, fresh.length);
    data[group + this.#at + IS_EMITTED] = 1;
    this.#emit(group, timeMs, 1, this.#outlet);
  }

  withdraw(group: number, timeMs: number): void {
    const { data } = this.#groups.records;
    if (data[group + this.#at + IS_EMITTED] === 1) this.#emit(group, timeMs, -1, this.#outlet);
    data[group + this.#at + IS_EMITTED] = 0;
  }

  replay(into: Outlet, timeMs: number): void {
    for (let group = this.#groups.first(); group !== NONE; group = this.#groups.after(group)) {
      if (this.#groups.records.data[group + this.#at + IS_EMITTED] === 1) this.#emit(group, timeMs, 1, into);
    }
  }

  #emit(group: number, timeMs: number, count: 1 | -1, outlet: Outlet): void {
    const { data } = this.#groups.records;
    const keyCount = outlet.width - this.fresh.length;
    const into = outlet.add(timeMs, count);
    copyValues(outlet.rows, into, data, group + this.#groups.keyAt, keyCount);
    copyValues(outlet.rows, into + keyCount, data, group + this.#at + RESULTS, this.fresh.length);
  }
}
