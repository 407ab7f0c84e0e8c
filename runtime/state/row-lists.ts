import type { Tape } from '../saving/tape.js';
import { type Account, copyValues } from './memory.js';
import { NONE, Slab } from './slab.js';

const FIRST = 0;
const LAST = 1;
const LENGTH = 2;
/** The fields that an owner sets aside for each list. All zeros is an empty one. */
export const LIST_WIDTH = 3;

/** Any number of first-in-first-out lists of fixed-width nodes, which can move from one to another without a copy. */
export class RowLists {
  readonly #nodes: Slab;
  readonly #nextAt: number;

  constructor(account: Account, width: number) {
    this.#nodes = new Slab(account, width + 1);
    this.#nextAt = width;
    // Lists are saved one by one, as rows, so that they can come back with other columns.
    account.parts.delete(this.#nodes);
  }

  /** The array that holds the nodes, until one is next added or dropped. */
  get data(): Float64Array {
    return this.#nodes.data;
  }

  /** The nodes in all the lists. */
  get size(): number {
    return this.#nodes.size;
  }

  length(owner: Float64Array, list: number): number {
    return owner[list + LENGTH];
  }

  first(owner: Float64Array, list: number): number {
    return owner[list + LENGTH] === 0 ? NONE : owner[list + FIRST] | 0;
  }

  next(node: number): number {
    return this.data[node + this.#nextAt] | 0;
  }

  /** Returns a new last node, for the caller to fill. */
  append(owner: Float64Array, list: number): number {
    return this.#link(owner, list, this.#nodes.allocate());
  }

  dropFirst(owner: Float64Array, list: number): void {
    this.#nodes.release(this.#unlinkFirst(owner, list));
  }

  /** Moves the first node of one list to the end of another, and returns it. */
  moveFirst(owner: Float64Array, from: number, to: number): number {
    return this.#link(owner, to, this.#unlinkFirst(owner, from));
  }

  persistList(tape: Tape, owner: Float64Array, list: number): void {
    const width = this.#nextAt;
    const saved = new Float64Array(tape.isLoading ? 0 : this.length(owner, list) * width);
    for (let at = 0, node = this.first(owner, list); at < saved.length; at += width, node = this.next(node))
      copyValues(saved, at, this.data, node, width);
    const rows = tape.rows([saved], width, 0);
    if (tape.isLoading) owner.fill(0, list, list + LIST_WIDTH);
    for (let at = 0; at < rows.length; at += width) {
      const node = this.append(owner, list);
      copyValues(this.data, node, rows, at, width);
    }
  }

  #link(owner: Float64Array, list: number, node: number): number {
    this.data[node + this.#nextAt] = NONE;
    if (owner[list + LENGTH]++ === 0) owner[list + FIRST] = node;
    else this.data[owner[list + LAST] + this.#nextAt] = node;
    owner[list + LAST] = node;
    return node;
  }

  #unlinkFirst(owner: Float64Array, list: number): number {
    const node = this.first(owner, list);
    owner[list + FIRST] = this.next(node);
    owner[list + LENGTH]--;
    return node;
  }
}
