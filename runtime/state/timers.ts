import type { Tape } from '../saving/tape.js';
import { type Account, type Container, copyValues } from './memory.js';
import type { Slab } from './slab.js';

const DUE = 0;
const ORDER = 1;
const RECORD = 2;
const ENTRY_WIDTH = 3;
const ENTRIES_MIN = 8;

/**
 * At most one timer for each record of a slab, earliest first, and in the order set where two are due together.
 * A binary heap counted from 1; each record's `field` holds its place in the heap, or 0. Set and cancel: O(log n).
 */
export class Timers implements Container {
  readonly recordBytes = ENTRY_WIDTH * Float64Array.BYTES_PER_ELEMENT;
  #heap: Float64Array;
  #size = 0;
  #setCount = 0;
  readonly #account: Account;
  readonly #records: Slab;
  readonly #field: number;

  constructor(account: Account, records: Slab, field: number) {
    this.#account = account;
    this.#records = records;
    this.#field = field;
    this.#heap = account.floats(ENTRIES_MIN * ENTRY_WIDTH);
    account.containers.push(this);
    account.parts.add(this);
  }

  bytesFor(records: number): number {
    return 2 * this.#records.capacityFor(records) * ENTRY_WIDTH * Float64Array.BYTES_PER_ELEMENT;
  }

  get earliestMs(): number {
    return this.#size === 0 ? Infinity : this.#heap[ENTRY_WIDTH + DUE];
  }

  /** When a record's timer is due; Infinity if it has none. */
  dueMs(record: number): number {
    const place = this.#records.data[record + this.#field];
    return place === 0 ? Infinity : this.#heap[place * ENTRY_WIDTH + DUE];
  }

  set(record: number, dueMs: number): void {
    this.cancel(record);
    const place = ++this.#size;
    if (place * ENTRY_WIDTH === this.#heap.length) this.#heap = this.#account.grow(this.#heap, ENTRY_WIDTH);
    this.#heap[DUE] = dueMs;
    this.#heap[ORDER] = this.#setCount++;
    this.#heap[RECORD] = record;
    this.#settle(place);
  }

  cancel(record: number): void {
    const place = this.#records.data[record + this.#field];
    if (place === 0) return;
    this.#records.data[record + this.#field] = 0;
    const last = this.#size--;
    if (place !== last) {
      copyValues(this.#heap, 0, this.#heap, last * ENTRY_WIDTH, ENTRY_WIDTH);
      this.#settle(place);
    }
    if (this.#heap.length > Math.max(ENTRIES_MIN, 4 * last) * ENTRY_WIDTH) {
      this.#heap = this.#account.resize(this.#heap, Math.ceil(this.#heap.length / ENTRY_WIDTH / 2) * ENTRY_WIDTH);
    }
  }

  /** The records that have a timer, in the order in which they would be taken. */
  inOrder(): number[] {
    return Array.from({ length: this.#size }, (_, index) => index + 1)
      .sort((left, right) => (this.#isBefore(left, right) ? -1 : 1))
      .map((place) => this.#heap[place * ENTRY_WIDTH + RECORD]);
  }

  /** Cancels the earliest timer and returns its record. There must be one. */
  takeEarliest(): number {
    const record = this.#heap[ENTRY_WIDTH + RECORD];
    this.cancel(record);
    return record;
  }

  persist(tape: Tape): void {
    this.#size = tape.number(this.#size);
    this.#setCount = tape.number(this.#setCount);
    this.#heap = this.#account.persistArray(tape, this.#heap, (this.#size + 1) * ENTRY_WIDTH);
  }

  /** Finds the right place for the entry waiting at place 0, starting from a hole at `hole`. */
  #settle(hole: number): void {
    let place = hole;
    for (; place > 1 && this.#isBefore(0, place >> 1); place >>= 1) this.#move(place >> 1, place);
    for (let child = 2 * place; child <= this.#size; child = 2 * place) {
      if (child < this.#size && this.#isBefore(child + 1, child)) child++;
      if (!this.#isBefore(child, 0)) break;
      this.#move(child, place);
      place = child;
    }
    this.#move(0, place);
  }

  #isBefore(left: number, right: number): boolean {
    const heap = this.#heap;
    const [leftAt, rightAt] = [left * ENTRY_WIDTH, right * ENTRY_WIDTH];
    return (heap[leftAt + DUE] - heap[rightAt + DUE] || heap[leftAt + ORDER] - heap[rightAt + ORDER]) < 0;
  }

  #move(from: number, to: number): void {
    copyValues(this.#heap, to * ENTRY_WIDTH, this.#heap, from * ENTRY_WIDTH, ENTRY_WIDTH);
    this.#records.data[this.#heap[to * ENTRY_WIDTH + RECORD] + this.#field] = to;
  }
}
