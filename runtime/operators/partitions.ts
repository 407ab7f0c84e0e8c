import { OVERFLOW } from '../estimates/estimate.js';
import { HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { IdleKeys } from '../state/idle-keys.js';
import { KeyRoster } from '../state/key-roster.js';
import type { KeyOffsets } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { LIST_WIDTH, RowLists } from '../state/row-lists.js';
import { NONE } from '../state/slab.js';
import type { OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';

// A partition's record: the rows that wait to enter the window, those that are in it, and the window's own fields.
export const WAITING = 0;
export const SHOWN: number = LIST_WIDTH;
export const FIRST_OWN_FIELD: number = 2 * LIST_WIDTH;

/** Keys are given up before partitions that hold fewer rows than this are made shorter. */
export const ROWS_ENOUGH = 16;

/**
 * The rows of a window that goes by partition. Each is held as it will be sent, with its time and ordinal.
 * The keys past the limit share one partition.
 */
export class Partitions {
  readonly roster: KeyRoster;
  readonly lists: RowLists;
  readonly idle: IdleKeys;
  readonly #columns: readonly number[];
  readonly #key: KeyOffsets;
  readonly #inputWidth: number;
  readonly #context: OperatorContext;
  readonly #outlet: Outlet;
  #ordinal = 0;

  constructor(context: OperatorContext, inputWidth: number, key: readonly number[], ownFields: number) {
    const { account, keyLimits, outlet } = context;
    const idleAt = FIRST_OWN_FIELD + ownFields;
    this.roster = new KeyRoster(account, key.length, idleAt + IdleKeys.widthFor(keyLimits.idleMs), keyLimits);
    this.idle = new IdleKeys(account, this.roster.records, idleAt, keyLimits.idleMs);
    this.lists = new RowLists(account, outlet.width);
    account.parts.add(this);
    this.#columns = key;
    this.#key = key.map(offsetOfColumn);
    this.#inputWidth = inputWidth;
    this.#context = context;
    this.#outlet = outlet;
  }

  /** The array that holds the partitions' records, until one is next added or removed. */
  get data(): Float64Array {
    return this.roster.records.data;
  }

  length(list: number): number {
    return this.lists.length(this.data, list);
  }

  /** Puts one copy of a row at the end of its partition's waiting rows, and returns the partition. */
  addWaiting(rows: Float64Array, at: number): number {
    const { roster } = this;
    const known = roster.find(rows, at, this.#key);
    const partition = known === NONE ? roster.admit(rows, at, this.#key) : known;
    const node = this.lists.append(this.data, partition + WAITING);
    const nodes = this.lists.data;
    copyValues(nodes, node, rows, at + HEADER_WIDTH, this.#inputWidth);
    nodes[node + this.#inputWidth] = rows[at + TIME];
    nodes[node + this.#inputWidth + 1] = this.#ordinal++;
    this.idle.hear(partition, rows[at + TIME]);
    if (partition !== roster.overflow) return partition;
    for (const column of this.#columns) nodes[node + column] = OVERFLOW;
    if (roster.isGathering) this.#context.lapses.mergedUntilMs = Infinity;
    return partition;
  }

  /** Takes a partition's oldest rows out of the window, until no more than `keptMax` are left. */
  retire(partition: number, keptMax: number, timeMs: number): void {
    while (this.length(partition + SHOWN) > keptMax) {
      this.#outlet.send(timeMs, -1, this.lists.data, this.lists.first(this.data, partition + SHOWN));
      this.lists.dropFirst(this.data, partition + SHOWN);
    }
  }

  dropWaiting(partition: number, keptMax: number): void {
    while (this.length(partition + WAITING) > keptMax) this.lists.dropFirst(this.data, partition + WAITING);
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

  remove(partition: number, timeMs: number): void {
    this.retire(partition, 0, timeMs);
    this.dropWaiting(partition, 0);
    this.idle.forget(partition);
    if (partition === this.roster.overflow && this.roster.isGathering) this.#context.lapses.mergedUntilMs = timeMs;
    this.roster.remove(partition);
  }

  replay(into: Outlet, timeMs: number): void {
    const { roster, lists } = this;
    for (const partition of roster.all()) {
      for (let node = lists.first(this.data, partition + SHOWN); node !== NONE; node = lists.next(node))
        into.send(timeMs, 1, lists.data, node);
    }
  }

  persist(tape: Tape): void {
    this.#ordinal = tape.number(this.#ordinal);
    for (const partition of this.roster.all())
      for (const list of [WAITING, SHOWN]) this.lists.persistList(tape, this.data, partition + list);
  }
}
