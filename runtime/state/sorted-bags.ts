import { assert } from '../errors.js';
import { COUNT, HEADER_WIDTH } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { type Account, copyValues } from './memory.js';
import type { RowOrder } from './row-order.js';
import { NONE, Slab } from './slab.js';

// A node is a row, whose COUNT is the copies that count. These follow it, and then the owner's fields.
const LEFT = 0;
const RIGHT = 1;
const PRIORITY = 2;
const COPIES = 3;
/** The sum of COUNT over the subtree. */
const SIZE = 4;
const OWN_FIELDS = 5;

export interface SortedBagOptions {
  readonly width: number;
  readonly order: RowOrder;
  /** Whether a row counts once, however many copies there are. */
  readonly isDistinct?: boolean;
  /** Fields for the owner to cache something about a subtree in. The first is set to 0 whenever the subtree changes. */
  readonly cacheWidth?: number;
}

/**
 * Any number of counted multisets of rows, each kept in order. A bag is one field of its owner's, 0 when empty.
 *
 * Each is a treap, with priorities from a fixed sequence. Memory: one node for each distinct row.
 * Changing a row, its rank, and the row at a rank: expected O(log n).
 */
export class SortedBags {
  /** The offset of the owner's fields within a node. */
  readonly cacheAt: number;
  readonly #nodes: Slab;
  readonly #linksAt: number;
  readonly #options: SortedBagOptions;
  #createdCount = 0;

  constructor(account: Account, options: SortedBagOptions) {
    this.#options = options;
    account.parts.add(this);
    this.#linksAt = HEADER_WIDTH + options.width;
    this.cacheAt = this.#linksAt + OWN_FIELDS;
    this.#nodes = new Slab(account, this.cacheAt + (options.cacheWidth ?? 0));
  }

  /** The array that holds the nodes, until any of the bags next changes. */
  get data(): Float64Array {
    return this.#nodes.data;
  }

  /** In all the bags. */
  get nodeCount(): number {
    return this.#nodes.size;
  }

  root(owner: Float64Array, bag: number): number {
    return (owner[bag] - 1) | 0;
  }

  left(node: number): number {
    return this.data[node + this.#linksAt + LEFT] | 0;
  }

  right(node: number): number {
    return this.data[node + this.#linksAt + RIGHT] | 0;
  }

  size(node: number): number {
    return node === NONE ? 0 : this.data[node + this.#linksAt + SIZE];
  }

  /** Adds copies of a row, which must not lie in `data`, or removes them where `count` is negative. */
  change(owner: Float64Array, bag: number, rows: Float64Array, at: number, count: number): void {
    owner[bag] = this.#change(this.root(owner, bag), rows, at, count) + 1;
  }

  /** Empties a bag. Each row is put in `row`, with all its copies, before `take` is called, which may change other bags. */
  drain(owner: Float64Array, bag: number, row: Float64Array, take: () => void): void {
    const waiting = [this.root(owner, bag)];
    owner[bag] = 0;
    for (let node = waiting.pop(); node !== undefined; node = waiting.pop()) {
      if (node === NONE) continue;
      waiting.push(this.left(node), this.right(node));
      copyValues(row, 0, this.data, node, this.#linksAt);
      row[COUNT] = this.data[node + this.#linksAt + COPIES];
      this.#nodes.release(node);
      take();
    }
  }

  /** How many rows come before this one. */
  rankOf(root: number, rows: Float64Array, at: number): number {
    let rank = 0;
    for (let node = root; node !== NONE; ) {
      const isAfter = this.#options.order(rows, at, this.data, node) > 0;
      if (isAfter) rank += this.size(this.left(node)) + this.data[node + COUNT];
      node = isAfter ? this.right(node) : this.left(node);
    }
    return rank;
  }

  /** Visits the rows from rank `from` up to `to`, in order, each with the number of its copies in that range. */
  forRanks(node: number, from: number, to: number, visit: (node: number, copies: number) => void): void {
    if (node === NONE || to <= 0 || from >= Math.min(to, this.size(node))) return;
    const start = this.size(this.left(node));
    const end = start + this.data[node + COUNT];
    this.forRanks(this.left(node), from, to, visit);
    const copies = Math.min(end, to) - Math.max(start, from);
    if (copies > 0) visit(node, copies);
    this.forRanks(this.right(node), from - end, to - end, visit);
  }

  /** The node at a rank, or NONE. */
  at(root: number, rank: number): number {
    let found = NONE;
    this.forRanks(root, rank, rank + 1, (node) => {
      found = node;
    });
    return found;
  }

  persist(tape: Tape): void {
    this.#createdCount = tape.number(this.#createdCount);
  }

  #change(node: number, rows: Float64Array, at: number, count: number): number {
    if (node === NONE) return this.#recount(this.#create(rows, at), count);
    const standing = this.#options.order(rows, at, this.data, node);
    if (standing === 0) return this.#recount(node, count);
    const [near, far] = standing < 0 ? [LEFT, RIGHT] : [RIGHT, LEFT];
    const child = this.#change(this.#link(node, near), rows, at, count);
    if (child === NONE || this.#link(child, PRIORITY) <= this.#link(node, PRIORITY))
      return this.#attach(node, near, child);
    return this.#attach(child, far, this.#attach(node, near, this.#link(child, far)));
  }

  #create(rows: Float64Array, at: number): number {
    const node = this.#nodes.allocate();
    const { data } = this;
    copyValues(data, node, rows, at, this.#linksAt);
    const mixed = Math.imul(++this.#createdCount, 0x9e3779b9);
    data[node + this.#linksAt + PRIORITY] = Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 2;
    data[node + this.#linksAt + LEFT] = data[node + this.#linksAt + RIGHT] = NONE;
    return node;
  }

  #recount(node: number, count: number): number {
    const copies = this.data[node + this.#linksAt + COPIES] + count;
    assert(copies >= 0, 'a row is not removed more often than it was added');
    if (copies === 0) {
      const joined = this.#join(this.left(node), this.right(node));
      this.#nodes.release(node);
      return joined;
    }
    this.data[node + this.#linksAt + COPIES] = copies;
    this.data[node + COUNT] = this.#options.isDistinct ? 1 : copies;
    return this.#attach(node, LEFT, this.left(node));
  }

  /** One tree from two, all of whose rows in the first come before those in the second. */
  #join(first: number, second: number): number {
    if (first === NONE || second === NONE) return first === NONE ? second : first;
    if (this.#link(first, PRIORITY) > this.#link(second, PRIORITY))
      return this.#attach(first, RIGHT, this.#join(this.right(first), second));
    return this.#attach(second, LEFT, this.#join(first, this.left(second)));
  }

  #link(node: number, field: number): number {
    return this.data[node + this.#linksAt + field] | 0;
  }

  #attach(node: number, side: number, child: number): number {
    const { data } = this;
    data[node + this.#linksAt + side] = child;
    data[node + this.#linksAt + SIZE] = this.size(this.left(node)) + data[node + COUNT] + this.size(this.right(node));
    if (this.#options.cacheWidth) data[node + this.cacheAt] = 0;
    return node;
  }
}
