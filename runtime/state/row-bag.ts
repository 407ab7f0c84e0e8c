import { assert } from '../errors.js';
import { type KeyOffsets, KeyTable } from './key-table.js';
import type { Account } from './memory.js';
import { NONE } from './slab.js';

const COPIES = 0;
const OLDER = 1;
const NEWER = 2;
const ENTRY_WIDTH = 3;

const OLDEST = 0;
const NEWEST = 1;
const DISTINCT = 2;
/** The fields that the owner of a list sets aside for it. All zeros is an empty list. */
export const LIST_WIDTH = 3;

/**
 * A counted multiset of rows, with each distinct row on one list in the order last added. The owner keeps the ends of
 * its lists, typically one in each record of a `KeyTable`, and must always give the same list for the same row.
 *
 * Memory: one entry for each distinct row. Adding and removing any row: O(1).
 */
export class RowBag {
  readonly #entries: KeyTable;
  readonly #columns: KeyOffsets;

  constructor(account: Account, columns: KeyOffsets) {
    this.#entries = new KeyTable(account, columns.length, ENTRY_WIDTH);
    this.#columns = columns;
  }

  /** The array that holds the rows, until the bag next changes. */
  get data(): Float64Array {
    return this.#entries.records.data;
  }

  /** Adds copies of a row, or removes them where `count` is negative. */
  change(lists: Float64Array, list: number, rows: Float64Array, at: number, count: number): void {
    let entry = this.#entries.find(rows, at, this.#columns);
    const isNew = entry === NONE;
    if (isNew) entry = this.#entries.insert(rows, at, this.#columns);
    const copies = this.data[entry + COPIES] + count;
    assert(copies >= 0, 'a row is not removed more often than it was added');
    this.data[entry + COPIES] = copies;
    if (count < 0 && copies > 0) return;
    if (!isNew) this.#unlink(lists, list, entry);
    if (copies > 0) this.#append(lists, list, entry);
    else this.#entries.remove(entry);
  }

  oldest(lists: Float64Array, list: number): number {
    return lists[list + DISTINCT] === 0 ? NONE : lists[list + OLDEST];
  }

  newest(lists: Float64Array, list: number): number {
    return lists[list + DISTINCT] === 0 ? NONE : lists[list + NEWEST];
  }

  older(entry: number): number {
    return this.data[entry + OLDER];
  }

  newer(entry: number): number {
    return this.data[entry + NEWER];
  }

  copies(entry: number): number {
    return this.data[entry + COPIES];
  }

  /** Where an entry's values start in `data`. */
  valuesAt(entry: number): number {
    return entry + ENTRY_WIDTH;
  }

  #append(lists: Float64Array, list: number, entry: number): void {
    const data = this.data;
    const newest = this.newest(lists, list);
    data[entry + OLDER] = newest;
    data[entry + NEWER] = NONE;
    if (newest === NONE) lists[list + OLDEST] = entry;
    else data[newest + NEWER] = entry;
    lists[list + NEWEST] = entry;
    lists[list + DISTINCT]++;
  }

  #unlink(lists: Float64Array, list: number, entry: number): void {
    const data = this.data;
    const older = data[entry + OLDER];
    const newer = data[entry + NEWER];
    if (older === NONE) lists[list + OLDEST] = newer;
    else data[older + NEWER] = newer;
    if (newer === NONE) lists[list + NEWEST] = older;
    else data[newer + OLDER] = older;
    lists[list + DISTINCT]--;
  }
}
