import type { Run } from '../aggregates/aggregate.js';
import type { Tape } from '../saving/tape.js';
import { isNull, isSame } from '../values.js';
import { type Account, type Container, powerOfTwoFrom } from './memory.js';
import { NONE, Slab } from './slab.js';

/** Where a key's values lie in a row, as offsets from the row's start. */
export type KeyOffsets = readonly number[];

/**
 * Records found by a key of any number of values, none included. NULL is a key like any other.
 *
 * A record is `payloadWidth` fields for the owner, then the key, then the key's hash, which is never zero and so also
 * tells a record in use from a free one. The index probes linearly and is at most two thirds full.
 */
export class KeyTable implements Container {
  readonly records: Slab;
  readonly recordBytes = 3 * Int32Array.BYTES_PER_ELEMENT;
  /** The offset of the key within a record. */
  readonly keyAt: number;
  readonly #hashAt: number;
  readonly #account: Account;
  #index: Int32Array;
  /** The length of the records' array when the index was last fitted to it. */
  #indexedLength: number;

  /** `keysMax` is for an owner that keeps to a limit of its own. */
  constructor(account: Account, keyWidth: number, payloadWidth: number, keysMax?: number) {
    this.#account = account;
    this.keyAt = payloadWidth;
    this.#hashAt = payloadWidth + keyWidth;
    this.records = new Slab(account, this.#hashAt + 1, (rows) => (keyWidth === 0 ? 1 : (keysMax ?? rows)));
    this.#index = account.integers(bucketsFor(this.records.capacity)).fill(NONE);
    this.#indexedLength = this.records.data.length;
    account.containers.push(this);
    account.parts.add(this);
  }

  /** Of the index: the records count for themselves. */
  bytesFor(records: number): number {
    return bucketsFor(this.records.capacityFor(records)) * Int32Array.BYTES_PER_ELEMENT;
  }

  trim(): void {
    this.#fitIndex();
  }

  /** The record with the key of the row at `at`, or NONE. */
  find(rows: Float64Array, at: number, key: KeyOffsets): number {
    const index = this.#index;
    const data = this.records.data;
    const mask = index.length - 1;
    const shift = Math.clz32(mask);
    const { keyAt } = this;
    // One column is by far the commonest key, and leaving out the loops over columns halves its cost.
    if (key.length === 1) {
      const value = rows[at + key[0]];
      for (let bucket = mix(0, value) >>> shift; ; bucket = (bucket + 1) & mask) {
        const record = index[bucket];
        if (record === NONE || isSame(data[record + keyAt], value)) return record;
      }
    }
    for (let bucket = hashKey(rows, at, key) >>> shift; ; bucket = (bucket + 1) & mask) {
      const record = index[bucket];
      if (record === NONE) return NONE;
      let matched = 0;
      while (matched < key.length && isSame(data[record + keyAt + matched], rows[at + key[matched]])) matched++;
      if (matched === key.length) return record;
    }
  }

  /**
   * Finds the records of a run's rows, from number `first` on, for as long as that is quick: while the key is one value that
   * is there and is not NULL. Returns the number of the row at which it stopped.
   */
  findRun({ rows, start, stride, length, recordAts }: Run, first: number, key: KeyOffsets): number {
    if (key.length !== 1) return first;
    const index = this.#index;
    const { data } = this.records;
    const { keyAt } = this;
    const mask = index.length - 1;
    const shift = Math.clz32(mask);
    for (let row = first, at = start + first * stride + key[0]; row < length; row++, at += stride) {
      const value = rows[at];
      let bucket = mix(0, value) >>> shift;
      while (index[bucket] >= 0 && data[index[bucket] + keyAt] !== value) bucket = (bucket + 1) & mask;
      if (index[bucket] < 0) return row;
      recordAts[row] = index[bucket];
    }
    return length;
  }

  obtain(rows: Float64Array, at: number, key: KeyOffsets): number {
    const record = this.find(rows, at, key);
    return record === NONE ? this.insert(rows, at, key) : record;
  }

  /** Adds a record, with a payload of zeros, for a key that is not there yet. */
  insert(rows: Float64Array, at: number, key: KeyOffsets): number {
    const record = this.records.allocate();
    this.#fitIndex();
    const data = this.records.data;
    for (let part = 0; part < key.length; part++) data[record + this.keyAt + part] = rows[at + key[part]];
    data[record + this.#hashAt] = hashKey(rows, at, key);
    this.#link(record);
    return record;
  }

  remove(record: number): void {
    const index = this.#index;
    const mask = index.length - 1;
    let hole = this.#home(record);
    while (index[hole] !== record) hole = (hole + 1) & mask;
    // Shift the rest of the run back rather than leave a tombstone, so that churn never slows the search.
    for (let bucket = (hole + 1) & mask; index[bucket] !== NONE; bucket = (bucket + 1) & mask) {
      if (((bucket - this.#home(index[bucket])) & mask) < ((bucket - hole) & mask)) continue;
      index[hole] = index[bucket];
      hole = bucket;
    }
    index[hole] = NONE;
    this.records.release(record);
    this.#fitIndex();
  }

  clear(): void {
    this.records.clear();
    this.#fitIndex();
    this.#index.fill(NONE);
  }

  first(): number {
    return this.after(-this.records.width);
  }

  /** The next record in use, or NONE. `record` itself may have been removed. */
  after(record: number): number {
    const { data, end, width } = this.records;
    for (let next = record + width; next < end; next += width) {
      if (data[next + this.#hashAt] !== 0) return next;
    }
    return NONE;
  }

  /** The records see to themselves, and the index is made again from them. */
  persist(tape: Tape): void {
    if (tape.isLoading) this.#reindex(bucketsFor(this.records.capacity));
  }

  #home(record: number): number {
    return this.records.data[record + this.#hashAt] >>> Math.clz32(this.#index.length - 1);
  }

  #link(record: number): void {
    const index = this.#index;
    let bucket = this.#home(record);
    while (index[bucket] !== NONE) bucket = (bucket + 1) & (index.length - 1);
    index[bucket] = record;
  }

  #fitIndex(): void {
    if (this.#indexedLength === this.records.data.length) return;
    const buckets = bucketsFor(this.records.capacity);
    if (buckets === this.#index.length) this.#indexedLength = this.records.data.length;
    else this.#reindex(buckets);
  }

  #reindex(buckets: number): void {
    this.#index = this.#account.integers(buckets, this.#index).fill(NONE);
    this.#indexedLength = this.records.data.length;
    for (let record = this.first(); record !== NONE; record = this.after(record)) this.#link(record);
  }
}

function bucketsFor(capacity: number): number {
  return powerOfTwoFrom(1.5 * capacity);
}

const asDouble = new Float64Array(1);
const asWords = new Int32Array(asDouble.buffer);
const GOLDEN_RATIO = 0x9e3779b9 | 0;

export function hashKey(rows: Float64Array, at: number, key: KeyOffsets): number {
  let hash = 0;
  for (let part = 0; part < key.length; part++) hash = mix(hash, rows[at + key[part]]);
  return hash | 1;
}

/** Fibonacci hashing. Buckets are the top bits, where sensors numbered in a row hardly ever collide. */
function mix(hash: number, value: number): number {
  let word = value | 0;
  if (word !== value && !isNull(value)) {
    asDouble[0] = value;
    word = asWords[0] ^ Math.imul(asWords[1] ^ (asWords[1] >>> 16), GOLDEN_RATIO);
  }
  return Math.imul(hash ^ (hash >>> 15) ^ word, GOLDEN_RATIO);
}
