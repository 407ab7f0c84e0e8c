import type { Tape } from '../saving/tape.js';
import { type Account, type Container, powerOfTwoFrom } from './memory.js';

/** The record that isn't there: the end of a list, or a failed search. */
export const NONE = -1;

const RECORDS_MIN = 8;

/**
 * Fixed-width records in one array. A record is named by its offset in `data`, which never changes, but `data` itself
 * is replaced as the slab grows and shrinks: read it again after any other call.
 *
 * Memory: at most twice the most records held at once, given back as the slab empties. Operations: amortised O(1).
 */
export class Slab implements Container {
  data: Float64Array;
  /** Records in use. */
  size = 0;
  /** Every record in use lies before this offset. */
  end = 0;
  #firstFree = NONE;
  #firstSpent = NONE;

  /** `recordsFor` says how many it can come to hold while its operator holds so many rows. */
  constructor(
    readonly account: Account,
    readonly width: number,
    readonly recordsFor: (rows: number) => number = (rows) => rows,
  ) {
    account.containers.push(this);
    account.parts.add(this);
    this.data = account.floats(RECORDS_MIN * width);
  }

  get recordBytes(): number {
    return this.width * Float64Array.BYTES_PER_ELEMENT;
  }

  get isSparse(): boolean {
    return this.capacity > 4 * Math.max(RECORDS_MIN, this.size);
  }

  get capacity(): number {
    return this.data.length / this.width;
  }

  /** The capacity that it grows to for so many records. */
  capacityFor(records: number): number {
    return powerOfTwoFrom(Math.max(RECORDS_MIN, this.recordsFor(records)));
  }

  bytesFor(records: number): number {
    return this.capacityFor(records) * this.recordBytes;
  }

  /** A record of zeros. */
  allocate(): number {
    const reused = this.#firstFree;
    if (reused !== NONE) {
      this.size++;
      this.#firstFree = this.data[reused];
      this.data[reused] = 0;
      return reused;
    }
    if (this.end === this.data.length) this.data = this.account.grow(this.data, this.width);
    this.size++;
    this.end += this.width;
    return this.end - this.width;
  }

  release(record: number): void {
    for (let field = 1; field < this.width; field++) this.data[record + field] = 0;
    this.data[record] = this.#firstFree;
    this.#firstFree = record;
    if (--this.size === 0) this.clear();
  }

  /** Releases a record that is to be used again only after all the others that are free. `trim` must follow. */
  releaseLast(record: number): void {
    this.data.fill(0, record, record + this.width);
    this.data[record] = this.#firstSpent;
    this.#firstSpent = record;
    this.size--;
  }

  /** Keeps room for as many records as it just held, since the next window will probably need the same. */
  clear(): void {
    let capacity = this.capacity;
    if (capacity * this.width > 8 * this.end)
      capacity = Math.max(RECORDS_MIN, powerOfTwoFrom((4 * this.end) / this.width));
    this.data.fill(0, 0, this.end);
    if (capacity < this.capacity) this.data = this.account.resize(this.data, capacity * this.width);
    this.size = 0;
    this.end = 0;
    this.#firstFree = NONE;
  }

  /** Cuts off the free records at the end. The others are then used lowest first, so that the end drains for next time. */
  trim(): void {
    const { data, width } = this;
    const isFree = new Uint8Array(this.end / width);
    for (const first of [this.#firstFree, this.#firstSpent])
      for (let record = first; record !== NONE; record = data[record]) isFree[record / width] = 1;
    this.#firstSpent = NONE;
    const usedEnd = (isFree.lastIndexOf(0) + 1) * width;
    data.fill(0, usedEnd, this.end);
    this.end = usedEnd;
    this.#firstFree = NONE;
    for (let record = usedEnd - width; record >= 0; record -= width) {
      if (isFree[record / width] === 0) continue;
      data[record] = this.#firstFree;
      this.#firstFree = record;
    }
    const length = Math.max(RECORDS_MIN, Math.ceil((1.0625 * usedEnd) / width)) * width;
    if (length < 0.875 * data.length) this.data = this.account.resize(data, length);
  }

  persist(tape: Tape): void {
    tape.shape(this.width);
    this.size = tape.number(this.size);
    this.end = tape.number(this.end);
    this.#firstFree = tape.number(this.#firstFree);
    this.data = this.account.persistArray(tape, this.data, this.end);
  }
}
