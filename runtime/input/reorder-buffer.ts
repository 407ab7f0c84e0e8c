import type { Outlet } from '../operators/outlet.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { type Account, copyValues } from '../state/memory.js';
import { RowQueue } from '../state/row-queue.js';
import { Slab } from '../state/slab.js';
import { Timers } from '../state/timers.js';

/**
 * Holds rows until they can go in order of time, and then of arrival.
 * Rows that come in order wait in a queue, at O(1) each. Only stragglers pay O(log n) for a heap.
 */
export class ReorderBuffer {
  /** The time of the last row that it has sent on. */
  releasedMs = -Infinity;
  readonly #stride: number;
  readonly #ordered: RowQueue;
  readonly #stragglers: Slab;
  readonly #stragglerTimes: Timers;
  #newestMs = -Infinity;

  constructor(account: Account, stride: number) {
    this.#stride = stride;
    this.#ordered = new RowQueue(account, stride);
    this.#stragglers = new Slab(account, stride + 1);
    this.#stragglerTimes = new Timers(account, this.#stragglers, stride);
  }

  get length(): number {
    return this.#ordered.length + this.#stragglers.size;
  }

  /** Infinity when it is empty. */
  get earliestMs(): number {
    return Math.min(this.#earliestOrderedMs(), this.#stragglerTimes.earliestMs);
  }

  /** Takes rows that are in time order among themselves. */
  add(rows: Float64Array, start: number, end: number): void {
    let at = start;
    for (; at < end && rows[at + TIME] < this.#newestMs; at += this.#stride) {
      const straggler = this.#stragglers.allocate();
      copyValues(this.#stragglers.data, straggler, rows, at, this.#stride);
      this.#stragglerTimes.set(straggler, rows[at + TIME]);
    }
    this.#ordered.append(rows, at, end);
    this.#newestMs = Math.max(this.#newestMs, rows[end - this.#stride + TIME]);
  }

  /** Sends on the rows with a time at or before `throughMs`, but no more than `rowsMax`. Returns how many. */
  release(throughMs: number, rowsMax: number, outlet: Outlet): number {
    let count = 0;
    // At equal times the queue goes first: a row is a straggler only because a later one had come before it.
    for (;;) {
      const stragglerMs = this.#stragglerTimes.earliestMs;
      count += this.#releaseOrdered(Math.min(throughMs, stragglerMs), rowsMax - count, outlet);
      if (count === rowsMax || stragglerMs > throughMs || stragglerMs === Infinity) return count;
      const straggler = this.#stragglerTimes.takeEarliest();
      const { data } = this.#stragglers;
      outlet.send(stragglerMs, data[straggler + COUNT], data, straggler + HEADER_WIDTH);
      this.#stragglers.release(straggler);
      this.releasedMs = stragglerMs;
      count++;
    }
  }

  /** As rows, so that they can come back with other columns. */
  persist(tape: Tape): void {
    this.releasedMs = tape.number(this.releasedMs);
    const { data } = this.#stragglers;
    const stragglers = this.#stragglerTimes.inOrder().map((record) => data.subarray(record, record + this.#stride));
    const rows = tape.rows([...this.#ordered.pieces(), ...stragglers], this.#stride);
    for (let at = 0; at < rows.length; at += this.#stride) this.add(rows, at, at + this.#stride);
  }

  #earliestOrderedMs(): number {
    const queue = this.#ordered;
    return queue.length === 0 ? Infinity : queue.pageOf(queue.head)[queue.offsetOf(queue.head) + TIME];
  }

  #releaseOrdered(throughMs: number, rowsMax: number, outlet: Outlet): number {
    const queue = this.#ordered;
    const stride = this.#stride;
    const { head } = queue;
    while (queue.length > 0 && queue.head - head < rowsMax && this.#earliestOrderedMs() <= throughMs) {
      const page = queue.pageOf(queue.head);
      const start = queue.offsetOf(queue.head);
      let count = Math.min(queue.runLength, rowsMax - (queue.head - head));
      if (page[start + (count - 1) * stride + TIME] > throughMs) {
        for (count = 1; page[start + count * stride + TIME] <= throughMs; ) count++;
      }
      this.releasedMs = page[start + (count - 1) * stride + TIME];
      outlet.forward(page, start, start + count * stride);
      queue.drop(count);
    }
    return queue.head - head;
  }
}
