import type { Tape } from '../saving/tape.js';
import { type Account, ARRAY_BYTES, type Container, copyValues } from './memory.js';

const PAGE_ROWS = 128;
/** Shorter runs are copied by hand, which is cheaper than making a view of them. */
const BULK_VALUES_MIN = 32;

/**
 * Fixed-width rows, first in, first out. Rows are numbered from 0 as they enter, and `head` to `tail` are held.
 *
 * Memory: the rows held, in pages, plus an eighth as many spare pages and one more. Nothing is ever copied to grow.
 */
export class RowQueue implements Container {
  head = 0;
  /** Exclusive. */
  tail = 0;
  readonly #pages: Float64Array[] = [];
  readonly #spares: Float64Array[] = [];
  /** The number of the first row on the first page. */
  #base = 0;
  readonly #account: Account;

  constructor(
    account: Account,
    readonly width: number,
  ) {
    this.#account = account;
    account.containers.push(this);
    account.parts.add(this);
  }

  get recordBytes(): number {
    return this.width * Float64Array.BYTES_PER_ELEMENT;
  }

  bytesFor(rows: number): number {
    const pages = Math.ceil(1.125 * (rows / PAGE_ROWS + 2)) + 1;
    return pages * (ARRAY_BYTES + PAGE_ROWS * this.recordBytes);
  }

  trim(): void {
    for (const spare of this.#spares.splice(0)) this.#account.free(spare);
  }

  get length(): number {
    return this.tail - this.head;
  }

  /** Copies in the rows from offset `start` up to `end`. */
  append(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; ) {
      const into = this.offsetOf(this.tail);
      if (into === 0) this.#pages.push(this.#spares.pop() ?? this.#account.floats(PAGE_ROWS * this.width));
      const page = this.#pages[this.#pages.length - 1];
      const count = Math.min(end - at, page.length - into);
      if (count < BULK_VALUES_MIN) copyValues(page, into, rows, at, count);
      else page.set(rows.subarray(at, at + count), into);
      this.tail += count / this.width;
      at += count;
    }
  }

  pageOf(row: number): Float64Array {
    return this.#pages[((row - this.#base) / PAGE_ROWS) | 0];
  }

  offsetOf(row: number): number {
    return ((row - this.#base) & (PAGE_ROWS - 1)) * this.width;
  }

  /** Views of the rows from number `first` up to `end`, page by page. */
  pieces(first: number = this.head, end: number = this.tail): Float64Array[] {
    const pieces: Float64Array[] = [];
    for (let row = first; row < end; row += pieces[pieces.length - 1].length / this.width)
      pieces.push(this.pageOf(row).subarray(this.offsetOf(row), this.offsetOf(row) + (end - row) * this.width));
    return pieces;
  }

  /** How many of the rows held lie side by side from the head on, on its page. */
  get runLength(): number {
    return Math.min(this.tail, this.#base + PAGE_ROWS) - this.head;
  }

  /** Lets go of the oldest rows, at most `runLength` of them. */
  drop(count: number): void {
    this.head += count;
    if (this.head - this.#base < PAGE_ROWS) return;
    this.#spares.push(this.#pages.shift() as Float64Array);
    while (this.#spares.length > 1 + this.#pages.length / 8) this.#account.free(this.#spares.pop() as Float64Array);
    this.#base += PAGE_ROWS;
  }

  persist(tape: Tape): void {
    const head = tape.number(this.head);
    const rows = tape.rows(this.pieces(), this.width);
    if (!tape.isLoading) return;
    this.head = this.tail = this.#base = head;
    this.append(rows, 0, rows.length);
  }
}
