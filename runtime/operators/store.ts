import type { Extent } from '../history/keeper.js';
import type { PlanOf } from '../planning/plan.js';
import { concatenate, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { RowQueue } from '../state/row-queue.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

/** A stream's past, as far as it is held. */
export interface History extends Extent {
  /** A copy of the readings between two times, both included, in order. */
  read(fromMs: number, throughMs: number): Float64Array;
}

/** A window's place in a store: it needs the rows from this number on. */
export interface Reader {
  readonly oldestNeeded: number;
}

/**
 * The recent rows of one stream, held once for all the time windows over it and for one-time questions.
 * Memory: the rows that the longest window needs, or those of RETAIN up to its cap, whichever are more.
 */
export class Store extends UnaryOperator implements History {
  readonly queue: RowQueue;
  readonly readers = new Set<Reader>();
  heldSinceMs = Infinity;
  #retainMs = 0;
  #retainedRowsMax = 0;
  #retainedRowsAllowed = 0;

  constructor(plan: PlanOf<'store'>, context: OperatorContext) {
    super(plan, context);
    this.queue = new RowQueue(context.account, this.inputStride);
  }

  get length(): number {
    return this.queue.length;
  }

  get rowBytes(): number {
    return this.inputStride * Float64Array.BYTES_PER_ELEMENT;
  }

  get oldestMs(): number {
    return this.length === 0 ? Infinity : this.timeOf(this.queue.head);
  }

  override begin(startMs: number): void {
    this.heldSinceMs = startMs;
    super.begin(startMs);
  }

  /** How many rows it holds only for RETAIN. */
  get retainedLength(): number {
    return this.#oldestNeeded() - this.queue.head;
  }

  retain(durationMs: number, bytesMax: number): void {
    this.#retainMs = Math.max(this.#retainMs, durationMs);
    this.#retainedRowsMax = this.#retainedRowsAllowed = Math.max(this.#retainedRowsAllowed, bytesMax / this.rowBytes);
  }

  /** What is only retained goes first of all. */
  override relieve(): boolean {
    const { retainedLength } = this;
    this.#retainedRowsMax = Math.min(this.#retainedRowsMax, this.length - Math.ceil(retainedLength / 2));
    this.trim(this.outlet.throughMs ?? -Infinity);
    return this.retainedLength < retainedLength;
  }

  override get isNarrowed(): boolean {
    return this.#retainedRowsMax < this.#retainedRowsAllowed;
  }

  override recover(spareBytes: number): void {
    this.#retainedRowsMax = Math.min(
      this.#retainedRowsAllowed,
      Math.max(this.#retainedRowsMax, this.length + spareBytes / this.rowBytes),
    );
  }

  /** Windows read the queue when time advances, so the rows are not sent on. */
  push(rows: Float64Array, start: number, end: number): void {
    this.queue.append(rows, start, end);
    this.advance(rows[end - this.inputStride + TIME] - 1);
  }

  override advance(throughMs: number): void {
    super.advance(throughMs);
    this.trim(throughMs);
  }

  /** Lets go of the rows that no reader needs, unless they are retained. */
  trim(throughMs: number): void {
    const { queue } = this;
    const needed = this.#oldestNeeded();
    while (queue.head < needed) {
      const run = Math.min(queue.runLength, needed - queue.head);
      const count = this.#mayGo(queue.head + run - 1, throughMs) ? run : Number(this.#mayGo(queue.head, throughMs));
      if (count === 0) return;
      this.heldSinceMs = this.timeOf(queue.head + count - 1) + 1;
      queue.drop(count);
    }
  }

  timeOf(row: number): number {
    return this.queue.pageOf(row)[this.queue.offsetOf(row) + TIME];
  }

  read(fromMs: number, throughMs: number): Float64Array {
    const end = this.#firstFrom(throughMs + 1);
    return concatenate(this.queue.pieces(Math.min(end, this.#firstFrom(fromMs)), end));
  }

  override persist(tape: Tape): void {
    this.heldSinceMs = tape.number(this.heldSinceMs);
  }

  /** Whether RETAIN has no more use for a row, and so for none before it. */
  #mayGo(row: number, throughMs: number): boolean {
    return this.timeOf(row) <= throughMs - this.#retainMs || this.queue.tail - row > this.#retainedRowsMax;
  }

  #oldestNeeded(): number {
    let needed = this.queue.tail;
    for (const { oldestNeeded } of this.readers) needed = Math.min(needed, oldestNeeded);
    return needed;
  }

  #firstFrom(timeMs: number): number {
    let [low, high] = [this.queue.head, this.queue.tail];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.timeOf(middle) < timeMs) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
