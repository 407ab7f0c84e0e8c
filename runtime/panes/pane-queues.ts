import type { Summary } from '../aggregates/summary.js';
import { BACK, BACK_TOTAL, BELOW, FRONT, STATE, TwoStacks } from '../aggregates/two-stacks.js';
import { type Account, copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';

/**
 * Queues of closed panes, each of which knows the time that it covers. Fixed states are merged by the two stacks. A growing
 * state stays as its own pane made it, since a copy in every node beneath would square its size.
 *
 * Panes that start in the same grain of time can be made one, which trades the sharpness of a window's far edge for memory.
 */
export class PaneQueues extends TwoStacks {
  /** With 0, every pane stays apart. */
  grainMs = 0;
  /** Where a node says when it starts, and then when it ends, exclusive. */
  readonly #startAt: number;

  constructor(account: Account, summary: Summary) {
    super(account, summary, 2);
    this.#startAt = STATE + summary.width;
  }

  /** Moves a state to the end of a queue, and leaves it empty. */
  close(queues: Float64Array, queue: number, stateAt: number, startMs: number, endMs: number): void {
    let node = queues[queue + BACK] | 0;
    if (node !== NONE && this.#grainOf(this.#startOf(node)) === this.#grainOf(startMs)) {
      this.summary.merge(this.nodes.data, node + STATE, queues, stateAt);
      this.summary.mergeFixed(queues, queue + BACK_TOTAL, queues, stateAt);
      this.summary.release(queues, stateAt);
    } else {
      node = this.push(queues, queue, queues, stateAt);
      this.nodes.data[node + this.#startAt] = startMs;
    }
    this.nodes.data[node + this.#startAt + 1] = endMs;
    this.summary.empty(queues, stateAt);
  }

  /** Drops the panes that end at or before a time. Returns when the oldest that is left starts, or Infinity. */
  expire(queues: Float64Array, queue: number, timeMs: number): number {
    for (let node = this.oldest(queues, queue); node !== NONE; node = this.oldest(queues, queue)) {
      if (this.nodes.data[node + this.#startAt + 1] > timeMs) return this.#startOf(node);
      this.summary.release(this.nodes.data, node + STATE);
      this.dropOldest(queues, queue);
    }
    return Infinity;
  }

  /** Puts the merge of the panes that start at or after a time in the place of a state. */
  total(queues: Float64Array, queue: number, fromMs: number, into: Float64Array, intoAt: number): void {
    const { summary } = this;
    const skip = (top: number): number => {
      let node = top;
      while (node !== NONE && this.#startOf(node) < fromMs) node = this.#below(node);
      return node;
    };
    let first = skip(this.oldest(queues, queue));
    if (first === NONE) first = skip(this.#flatten(queues, queue)[0] ?? NONE);
    summary.release(into, intoAt);
    this.mergeFrom(first, queues, queue, into, intoAt);
    if (!summary.hasGrown) return;
    for (const node of [...this.#chain(first), ...this.#chain(queues[queue + BACK])])
      summary.mergeGrowing(into, intoAt, this.nodes.data, node + STATE);
  }

  condense(queues: Float64Array, queue: number): void {
    for (const node of [...this.#chain(queues[queue + FRONT]), ...this.#chain(queues[queue + BACK])])
      this.summary.condense(this.nodes.data, node + STATE);
  }

  /** Makes one of the panes in each grain. A node of the front stack has the fixed states of the later ones already. */
  coarsen(queues: Float64Array, queue: number): void {
    const kept: number[] = [];
    for (const node of this.#flatten(queues, queue)) {
      const last = kept.at(-1);
      if (last !== undefined && this.#grainOf(this.#startOf(last)) === this.#grainOf(this.#startOf(node)))
        this.#fuse(last, node);
      else kept.push(node);
    }
    this.#link(queues, queue, kept);
  }

  /** Moves all the panes of one queue into another. */
  absorb(queues: Float64Array, into: number, from: number): void {
    const sides = [into, from].map((queue) => this.#flatten(queues, queue).reverse());
    const all: number[] = [];
    while (sides.some(({ length }) => length > 0)) {
      const [first, second] = sides.map((side) => (side.length > 0 ? this.#startOf(side[side.length - 1]) : Infinity));
      const [older, newer] = first <= second ? sides : sides.toReversed();
      all.push(older.pop() as number);
      const { data } = this.nodes;
      if (newer.length > 0)
        this.summary.mergeFixed(data, all[all.length - 1] + STATE, data, newer[newer.length - 1] + STATE);
    }
    this.#link(queues, from, []);
    this.#link(queues, into, all);
    this.coarsen(queues, into);
  }

  /** Moves a queue's nodes into the gaps at the start of the slab, which must just have been trimmed. */
  compact(queues: Float64Array, queue: number): void {
    const { nodes } = this;
    const moved = this.#flatten(queues, queue).map((node) => {
      if (node < nodes.size * nodes.width) return node;
      const place = nodes.allocate();
      copyValues(nodes.data, place, nodes.data, node, nodes.width);
      nodes.releaseLast(node);
      return place;
    });
    this.#link(queues, queue, moved);
  }

  #fuse(older: number, newer: number): void {
    const { data } = this.nodes;
    const end = this.#startAt + 1;
    data[older + end] = Math.max(data[older + end], data[newer + end]);
    this.summary.mergeGrowing(data, older + STATE, data, newer + STATE);
    this.summary.release(data, newer + STATE);
    this.nodes.release(newer);
  }

  /** Puts a whole queue on its front stack, and returns its nodes, oldest first. */
  #flatten(queues: Float64Array, queue: number): number[] {
    const front = this.#chain(queues[queue + FRONT]);
    for (const node of front) this.summary.mergeFixed(this.nodes.data, node + STATE, queues, queue + BACK_TOTAL);
    const all = front.concat(this.#chain(this.tip(queues, queue)));
    this.#link(queues, queue, all);
    return all;
  }

  #link(queues: Float64Array, queue: number, nodes: readonly number[]): void {
    queues[queue + FRONT] = nodes[0] ?? NONE;
    for (const [index, node] of nodes.entries()) this.nodes.data[node + BELOW] = nodes[index + 1] ?? NONE;
  }

  #chain(top: number): number[] {
    const chain: number[] = [];
    for (let node = top; node !== NONE; node = this.#below(node)) chain.push(node);
    return chain;
  }

  #below(node: number): number {
    return this.nodes.data[node + BELOW] | 0;
  }

  #startOf(node: number): number {
    return this.nodes.data[node + this.#startAt];
  }

  #grainOf(timeMs: number): number {
    return this.grainMs === 0 ? timeMs : Math.floor(timeMs / this.grainMs);
  }
}
