import type { Account } from './memory.js';

/** The record that isn't there: the end of a list, or a failed search. */
export const NONE = -1;

const RECORDS_MIN = 8;

/**
 * Fixed-width records in one array. A record is named by its offset in `data`, which never changes, but `data` itself
 * is replaced as the slab grows and shrinks: read it again after `allocate`, `release` or `clear`.
 *
 * Memory: at most twice the most records held at once, given back as the slab empties. Operations: amortised O(1).
 */
export class Slab {
  data: Float64Array;
  /** Records in use. */
  size = 0;
  /** Every record in use lies before this offset. */
  end = 0;
  #firstFree = NONE;
  readonly #account: Account;

  constructor(
    account: Account,
    readonly width: number,
  ) {
    this.#account = account;
    this.data = account.floats(RECORDS_MIN * width);
  }

  get capacity(): number {
    return this.data.length / this.width;
  }

  /** A record of zeros. */
  allocate(): number {
    this.size++;
    const reused = this.#firstFree;
    if (reused !== NONE) {
      this.#firstFree = this.data[reused];
      this.data[reused] = 0;
      return reused;
    }
    if (this.end === this.data.length) this.data = this.#account.resize(this.data, 2 * this.end);
    this.end += this.width;
    return this.end - this.width;
  }

  release(record: number): void {
    for (let field = 1; field < this.width; field++) this.data[record + field] = 0;
    this.data[record] = this.#firstFree;
    this.#firstFree = record;
    if (--this.size === 0) this.clear();
  }

  /** Keeps room for as many records as it just held, since the next window will probably need the same. */
  clear(): void {
    let capacity = this.capacity;
    while (capacity > RECORDS_MIN && capacity * this.width > 8 * this.end) capacity /= 2;
    this.data.fill(0, 0, this.end);
    if (capacity < this.capacity) this.data = this.#account.resize(this.data, capacity * this.width);
    this.size = 0;
    this.end = 0;
    this.#firstFree = NONE;
  }
}
