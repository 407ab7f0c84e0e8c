import { COUNT } from '../rows.js';
import { type Account, copyValues } from '../state/memory.js';
import { NONE, Slab } from '../state/slab.js';
import type { Summary } from './summary.js';

// A node. Any fields of a subclass follow its state.
export const BELOW = 0;
export const STATE = 1;

// A queue, within its owner's record.
export const FRONT = 0;
export const BACK = 1;
export const BACK_TOTAL = 2;

/**
 * Many first-in-first-out queues of summary states, each able to give the merge of the fixed parts of all that it holds.
 *
 * New states are pushed on the back stack, whose total is kept. Each node on the front stack holds the merge of itself
 * and the newer nodes beneath it, so dropping the oldest is a pop. When the front runs out the back is tipped onto it.
 * Memory: one node for each state. Every operation: amortised O(1) merges.
 */
export class TwoStacks {
  /** The fields that an owner sets aside for each queue. */
  readonly queueWidth: number;
  readonly nodes: Slab;
  protected readonly summary: Summary;
  readonly #total: Float64Array;

  constructor(account: Account, summary: Summary, ownFields = 0) {
    this.queueWidth = BACK_TOTAL + summary.fixedWidth;
    this.#total = account.floats(summary.width);
    this.nodes = new Slab(account, STATE + summary.width + ownFields);
    this.summary = summary;
  }

  create(queues: Float64Array, queue: number): void {
    queues[queue + FRONT] = queues[queue + BACK] = NONE;
    this.summary.emptyFixed(queues, queue + BACK_TOTAL);
  }

  /** Moves a state to the end, and returns its node. */
  push(queues: Float64Array, queue: number, state: Float64Array, stateAt: number): number {
    const node = this.nodes.allocate();
    const nodes = this.nodes.data;
    nodes[node + BELOW] = queues[queue + BACK];
    copyValues(nodes, node + STATE, state, stateAt, this.summary.width);
    queues[queue + BACK] = node;
    this.summary.mergeFixed(queues, queue + BACK_TOTAL, state, stateAt);
    return node;
  }

  /** For a queue of one state a row: appends a row that enters, and drops the oldest for one that leaves. */
  change(queues: Float64Array, queue: number, rows: Float64Array, at: number): void {
    if (rows[at + COUNT] < 0) {
      this.dropOldest(queues, queue);
      return;
    }
    this.summary.empty(this.#total, 0);
    this.summary.addRow(this.#total, 0, rows, at);
    this.push(queues, queue, this.#total, 0);
  }

  /** The queue must not be empty. */
  dropOldest(queues: Float64Array, queue: number): void {
    const oldest = this.oldest(queues, queue);
    queues[queue + FRONT] = this.nodes.data[oldest + BELOW];
    this.nodes.release(oldest);
  }

  /** The merge of a whole queue, oldest first, valid until the next call. */
  merged(queues: Float64Array, queue: number): Float64Array {
    this.mergeFrom(queues[queue + FRONT] | 0, queues, queue, this.#total, 0);
    return this.#total;
  }

  /** The oldest node, which is then on the front stack, or NONE. */
  oldest(queues: Float64Array, queue: number): number {
    if (queues[queue + FRONT] === NONE) queues[queue + FRONT] = this.tip(queues, queue);
    return queues[queue + FRONT] | 0;
  }

  /** Writes the merge of a node of the front stack and all that came after it. */
  protected mergeFrom(node: number, queues: Float64Array, queue: number, into: Float64Array, intoAt: number): void {
    if (node === NONE) this.summary.emptyFixed(into, intoAt);
    else this.summary.copyFixed(into, intoAt, this.nodes.data, node + STATE);
    this.summary.mergeFixed(into, intoAt, queues, queue + BACK_TOTAL);
  }

  /** Empties the back stack into a chain in the form of a front stack, and returns its top. */
  protected tip(queues: Float64Array, queue: number): number {
    const nodes = this.nodes.data;
    let top = NONE;
    for (let node = queues[queue + BACK] | 0; node !== NONE; ) {
      const older = nodes[node + BELOW] | 0;
      if (top !== NONE) this.summary.mergeFixed(nodes, node + STATE, nodes, top + STATE);
      nodes[node + BELOW] = top;
      top = node;
      node = older;
    }
    queues[queue + BACK] = NONE;
    this.summary.emptyFixed(queues, queue + BACK_TOTAL);
    return top;
  }
}
