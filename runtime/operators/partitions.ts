import { HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { type Account, copyValues } from '../state/memory.js';
import { LIST_WIDTH, RowLists } from '../state/row-lists.js';
import { NONE } from '../state/slab.js';
import type { Outlet } from './outlet.js';

// A partition's record: the rows that wait to enter the window, those that are in it, and the window's own fields.
export const WAITING = 0;
const SHOWN: number = LIST_WIDTH;
export const FIRST_OWN_FIELD: number = 2 * LIST_WIDTH;

/** The rows of a window that goes by partition. Each is held as it will be sent, with its time and ordinal. */
export class Partitions {
  readonly table: KeyTable;
  readonly lists: RowLists;
  readonly #key: KeyOffsets;
  readonly #inputWidth: number;
  readonly #outlet: Outlet;
  #ordinal = 0;

  constructor(account: Account, outlet: Outlet, inputWidth: number, key: readonly number[], ownFields: number) {
    this.table = new KeyTable(account, key.length, FIRST_OWN_FIELD + ownFields);
    this.lists = new RowLists(account, outlet.width);
    this.#key = key.map(offsetOfColumn);
    this.#inputWidth = inputWidth;
    this.#outlet = outlet;
  }

  /** The array that holds the partitions' records, until one is next added or removed. */
  get data(): Float64Array {
    return this.table.records.data;
  }

  length(list: number): number {
    return this.lists.length(this.data, list);
  }

  /** Puts one copy of a row at the end of its partition's waiting rows, and returns the partition. */
  addWaiting(rows: Float64Array, at: number): number {
    const partition = this.table.obtain(rows, at, this.#key);
    const node = this.lists.append(this.data, partition + WAITING);
    const nodes = this.lists.data;
    copyValues(nodes, node, rows, at + HEADER_WIDTH, this.#inputWidth);
    nodes[node + this.#inputWidth] = rows[at + TIME];
    nodes[node + this.#inputWidth + 1] = this.#ordinal++;
    return partition;
  }

  /** Takes a partition's oldest rows out of the window, until no more than `keptMax` are left. */
  retire(partition: number, keptMax: number, timeMs: number): void {
    while (this.length(partition + SHOWN) > keptMax) {
      this.#outlet.send(timeMs, -1, this.lists.data, this.lists.first(this.data, partition + SHOWN));
      this.lists.dropFirst(this.data, partition + SHOWN);
    }
  }

  admitWaiting(partition: number, timeMs: number): void {
    while (this.length(partition + WAITING) > 0) {
      this.#outlet.send(
        timeMs,
        1,
        this.lists.data,
        this.lists.moveFirst(this.data, partition + WAITING, partition + SHOWN),
      );
    }
  }

  replay(into: Outlet, timeMs: number): void {
    const { table, lists } = this;
    for (let partition = table.first(); partition !== NONE; partition = table.after(partition)) {
      for (let node = lists.first(this.data, partition + SHOWN); node !== NONE; node = lists.next(node))
        into.send(timeMs, 1, lists.data, node);
    }
  }
}
