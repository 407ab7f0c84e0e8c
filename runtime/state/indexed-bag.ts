import { assert } from '../errors.js';
import { COUNT, HEADER_WIDTH, offsetOfColumn, offsetsOfColumns } from '../rows.js';
import { type KeyOffsets, KeyTable } from './key-table.js';
import type { Account } from './memory.js';
import { NONE } from './slab.js';

// An entry: the owner's fields, these for each index, and then a whole row.
const OLDER = 0;
const NEWER = 1;
const LINKS_WIDTH = 2;

// A bucket: the entries that share a key of one index.
const OLDEST = 0;
const NEWEST = 1;
const LENGTH = 2;

/**
 * A counted multiset of rows, with any number of hash indexes. Each index keeps the distinct rows of a key in the order
 * in which they were added; one on no columns lists them all. An entry holds a row, whose COUNT is its copies.
 *
 * Memory: one entry for each distinct row, and one bucket for each key. Adding and removing any row: O(indexes).
 */
export class IndexedBag {
  /** The offset of the row within an entry. */
  readonly rowAt: number;
  readonly #entries: KeyTable;
  readonly #columns: KeyOffsets;
  readonly #indexes: readonly { readonly key: KeyOffsets; readonly buckets: KeyTable; readonly linksAt: number }[];

  /** `indexes` gives the columns of each. An entry starts with `ownFields` fields for the owner, which are 0 at first. */
  constructor(account: Account, width: number, indexes: readonly (readonly number[])[], ownFields = 0) {
    this.rowAt = ownFields + LINKS_WIDTH * indexes.length;
    this.#entries = new KeyTable(account, width, this.rowAt + HEADER_WIDTH);
    this.#columns = offsetsOfColumns(width);
    this.#indexes = indexes.map((columns, index) => ({
      key: columns.map(offsetOfColumn),
      buckets: new KeyTable(account, columns.length, LENGTH + 1),
      linksAt: ownFields + LINKS_WIDTH * index,
    }));
  }

  /** The array that holds the entries, until the bag next changes. */
  get data(): Float64Array {
    return this.#entries.records.data;
  }

  /** Distinct rows. */
  get size(): number {
    return this.#entries.records.size;
  }

  find(rows: Float64Array, at: number): number {
    return this.#entries.find(rows, at, this.#columns);
  }

  copies(entry: number): number {
    return this.data[entry + this.rowAt + COUNT];
  }

  /** Where an entry's columns start in `data`. */
  valuesAt(entry: number): number {
    return entry + this.rowAt + HEADER_WIDTH;
  }

  /** Adds copies of a row, or removes them where `count` is negative. Returns its entry, or NONE if none is left. */
  change(rows: Float64Array, at: number, count: number): number {
    let entry = this.find(rows, at);
    if (entry === NONE) {
      entry = this.#entries.insert(rows, at, this.#columns);
      for (let index = 0; index < this.#indexes.length; index++) this.#link(index, entry);
    }
    const copies = this.copies(entry) + count;
    assert(copies >= 0, 'a row is not removed more often than it was added');
    this.data[entry + this.rowAt + COUNT] = copies;
    if (copies > 0) return entry;
    for (let index = 0; index < this.#indexes.length; index++) this.#unlink(index, entry);
    this.#entries.remove(entry);
    return NONE;
  }

  clear(): void {
    for (const table of [this.#entries, ...this.#indexes.map(({ buckets }) => buckets)]) table.clear();
  }

  /** The first entry whose key in an index equals the values at `key` in some other row, or NONE. */
  oldest(index: number, rows: Float64Array, at: number, key: KeyOffsets): number {
    return this.#bucketField(index, rows, at, key, OLDEST, NONE);
  }

  newest(index: number, rows: Float64Array, at: number, key: KeyOffsets): number {
    return this.#bucketField(index, rows, at, key, NEWEST, NONE);
  }

  /** How many distinct rows have that key. */
  lengthOf(index: number, rows: Float64Array, at: number, key: KeyOffsets): number {
    return this.#bucketField(index, rows, at, key, LENGTH, 0);
  }

  /** The mean of that over the keys that have any. */
  meanLength(index: number): number {
    return this.size / Math.max(1, this.#indexes[index].buckets.records.size);
  }

  newer(index: number, entry: number): number {
    return this.data[entry + this.#indexes[index].linksAt + NEWER] | 0;
  }

  /** Every entry, in the order added if the first index is on no columns. */
  entries(): number[] {
    const entries: number[] = [];
    if (this.#indexes[0]?.key.length === 0) {
      for (let entry = this.oldest(0, this.data, 0, []); entry !== NONE; entry = this.newer(0, entry))
        entries.push(entry);
    } else {
      for (let entry = this.#entries.first(); entry !== NONE; entry = this.#entries.after(entry)) entries.push(entry);
    }
    return entries;
  }

  #bucketField(
    index: number,
    rows: Float64Array,
    at: number,
    key: KeyOffsets,
    field: number,
    otherwise: number,
  ): number {
    const { buckets } = this.#indexes[index];
    const bucket = buckets.find(rows, at, key);
    return bucket === NONE ? otherwise : buckets.records.data[bucket + field] | 0;
  }

  #link(index: number, entry: number): void {
    const { key, buckets, linksAt } = this.#indexes[index];
    const { data } = this;
    let bucket = buckets.find(data, entry + this.rowAt, key);
    const newest = bucket === NONE ? NONE : buckets.records.data[bucket + NEWEST];
    if (bucket === NONE) bucket = buckets.insert(data, entry + this.rowAt, key);
    const ends = buckets.records.data;
    data[entry + linksAt + OLDER] = newest;
    data[entry + linksAt + NEWER] = NONE;
    if (newest === NONE) ends[bucket + OLDEST] = entry;
    else data[newest + linksAt + NEWER] = entry;
    ends[bucket + NEWEST] = entry;
    ends[bucket + LENGTH]++;
  }

  #unlink(index: number, entry: number): void {
    const { key, buckets, linksAt } = this.#indexes[index];
    const { data } = this;
    const bucket = buckets.find(data, entry + this.rowAt, key);
    const ends = buckets.records.data;
    const older = data[entry + linksAt + OLDER];
    const newer = data[entry + linksAt + NEWER];
    if (older === NONE) ends[bucket + OLDEST] = newer;
    else data[older + linksAt + NEWER] = newer;
    if (newer === NONE) ends[bucket + NEWEST] = older;
    else data[newer + linksAt + OLDER] = older;
    if (--ends[bucket + LENGTH] === 0) buckets.remove(bucket);
  }
}
