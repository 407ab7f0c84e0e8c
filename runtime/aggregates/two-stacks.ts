import { COUNT } from '../rows.js';
import { type Account, copyValues } from '../state/memory.js';
import { NONE, Slab } from '../state/slab.js';
import type { Summary } from './summary.js';

// A node.
const BELOW = 0;
const STAMP = 1;
const STATE = 2;

// A queue, within its owner's record.
const FRONT = 0;
const BACK = 1;
const BACK_TOTAL = 2;

/**
 * Many first-in-first-out queues of summary states, each able to give the merge of all that it holds.
 *
 * New states are pushed on the back stack, whose total is kept. Each node on the front stack holds the merge of itself
 * and the newer nodes beneath it, so dropping the oldest is a pop. When the front runs out the back is tipped onto it.
 * Memory: one node for each state. Every operation: amortised O(1) merges.
 */
export class TwoStacks {
  /** The fields that an owner sets aside for each queue. */
  readonly queueWidth: number;

  readonly #total: Float64Array;
  readonly #nodes: Slab;
  readonly #summary: Summary;

  constructor(account: Account, summary: Summary) {
    this.queueWidth = BACK_TOTAL + summary.width;
    this.#total = account.floats(summary.width);
    this.#nodes = new Slab(account, STATE + summary.width);
    this.#summary = summary;
  }

  create(queues: Float64Array, queue: number): void {
    queues[queue + FRONT] = queues[queue + BACK] = NONE;
    this.#summary.empty(queues, queue + BACK_TOTAL);
  }

  /** Appends a copy of a state. The `stamp` is the owner's, to tell when the state should go. */
  push(queues: Float64Array, queue: number, state: Float64Array, stateAt: number, stamp: number): void {
    const node = this.#nodes.allocate();
    const nodes = this.#nodes.data;
    nodes[node + BELOW] = queues[queue + BACK];
    nodes[node + STAMP] = stamp;
    copyValues(nodes, node + STATE, state, stateAt, this.#summary.width);
    queues[queue + BACK] = node;
    this.#summary.merge(queues, queue + BACK_TOTAL, state, stateAt);
  }

  /** For a queue of one state a row: appends a row that enters, and drops the oldest for one that leaves. */
  change(queues: Float64Array, queue: number, rows: Float64Array, at: number): void {
    if (rows[at + COUNT] < 0) {
      this.dropOldest(queues, queue);
      return;
    }
    this.#summary.empty(this.#total, 0);
    this.#summary.addRow(this.#total, 0, rows, at);
    this.push(queues, queue, this.#total, 0, 0);
  }

  /** Infinity for an empty queue. */
  oldestStamp(queues: Float64Array, queue: number): number {
    const oldest = this.#oldest(queues, queue);
    return oldest === NONE ? Infinity : this.#nodes.data[oldest + STAMP];
  }

  /** The queue must not be empty. */
  dropOldest(queues: Float64Array, queue: number): void {
    const oldest = this.#oldest(queues, queue);
    queues[queue + FRONT] = this.#nodes.data[oldest + BELOW];
    this.#nodes.release(oldest);
  }

  /** The merge of a whole queue, oldest first, valid until the next call. */
  merged(queues: Float64Array, queue: number): Float64Array {
    const front = queues[queue + FRONT] | 0;
    if (front === NONE) this.#summary.empty(this.#total, 0);
    else copyValues(this.#total, 0, this.#nodes.data, front + STATE, this.#summary.width);
    this.#summary.merge(this.#total, 0, queues, queue + BACK_TOTAL);
    return this.#total;
  }

  #oldest(queues: Float64Array, queue: number): number {
    let front = queues[queue + FRONT] | 0;
    if (front !== NONE) return front;
    const nodes = this.#nodes.data;
    for (let node = queues[queue + BACK] | 0; node !== NONE; ) {
      const older = nodes[node + BELOW] | 0;
      if (front !== NONE) this.#summary.merge(nodes, node + STATE, nodes, front + STATE);
      nodes[node + BELOW] = front;
      front = node;
      node = older;
    }
    this.create(queues, queue);
    queues[queue + FRONT] = front;
    return front;
  }
}
