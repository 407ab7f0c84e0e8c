import type { Account } from './memory.js';

const PAGE_ROWS = 128;

/**
 * Fixed-width rows, first in, first out. Rows are numbered from 0 as they enter, and `head` to `tail` are held.
 *
 * Memory: the rows held, in pages, plus at most three pages. Nothing is ever copied to grow.
 */
export class RowQueue {
  head = 0;
  /** Exclusive. */
  tail = 0;
  /** The page of the row appended last. */
  lastPage: Float64Array;
  readonly #pages: Float64Array[];
  /** The number of the first row on the first page. */
  #base = 0;
  #spare: Float64Array | undefined;
  readonly #account: Account;

  constructor(
    account: Account,
    readonly width: number,
  ) {
    this.#account = account;
    this.lastPage = account.floats(PAGE_ROWS * width);
    this.#pages = [this.lastPage];
  }

  get length(): number {
    return this.tail - this.head;
  }

  /** Makes room for a row, and returns its offset in `lastPage`. */
  append(): number {
    if (this.tail - this.#base === this.#pages.length * PAGE_ROWS) {
      this.lastPage = this.#spare ?? this.#account.floats(PAGE_ROWS * this.width);
      this.#spare = undefined;
      this.#pages.push(this.lastPage);
    }
    return this.offsetOf(this.tail++);
  }

  pageOf(row: number): Float64Array {
    return this.#pages[((row - this.#base) / PAGE_ROWS) | 0];
  }

  offsetOf(row: number): number {
    return ((row - this.#base) & (PAGE_ROWS - 1)) * this.width;
  }

  /** How many of the rows held lie side by side from the head on, on its page. */
  get runLength(): number {
    return Math.min(this.tail, this.#base + PAGE_ROWS) - this.head;
  }

  /** Lets go of the oldest rows, at most `runLength` of them. */
  drop(count: number): void {
    this.head += count;
    if (this.head - this.#base < PAGE_ROWS) return;
    if (this.#spare !== undefined) this.#account.free(this.#spare);
    this.#spare = this.#pages.shift();
    this.#base += PAGE_ROWS;
  }
}
