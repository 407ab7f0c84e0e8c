import type { Store } from '../store/store.js';
import { type Bundle, textOf } from './bundle.js';

/** Stored in each row, so the numbers are part of the format. */
export const LANES = { alerts: 0, gaps: 1, panes: 2, exact: 3, plain: 4, ledger: 5 } as const;
export type Lane = (typeof LANES)[keyof typeof LANES];

/** What SQLite spends on a row and its place in the index. */
const ROW_BYTES = 40;
const SLOT = `id, lane, count, tier, length(body) + ${ROW_BYTES} AS bytes`;

/** A stored bundle, without its contents. */
export interface Slot {
  /** Its sequence number. A lane is sent in the order of these. */
  readonly id: number;
  readonly lane: Lane;
  /** How many of its results still wait. */
  count: number;
  /** How often its results have been bundled anew. */
  readonly tier: number;
  readonly bytes: number;
}

export interface Contents {
  readonly lines: string[];
  /** A bit for each line, set once it needs no more sending. */
  readonly done: Buffer;
}

export function isDone(done: Buffer, index: number): boolean {
  return (done[index >> 3] & (1 << (index & 7))) !== 0;
}

/** Returns how many results were on it. */
export function clearShelf(store: Store, output: number): number {
  const count = store.get<{ count: number }>(
    'SELECT TOTAL(count) AS count FROM outbox WHERE output = ?',
    output,
  )?.count;
  store.run('DELETE FROM outbox WHERE output = ?', output);
  return count ?? 0;
}

/** One output's rows in the store, with running totals. Memory: the totals alone. */
export class Shelf {
  bytes = 0;
  count = 0;
  /** How many rows each lane has, which spares asking about an empty one. */
  readonly #rowCounts = new Map<Lane, number>();
  readonly #store: Store;
  readonly #output: number;

  constructor(store: Store, output: number) {
    [this.#store, this.#output] = [store, output];
    this.recount();
  }

  /** SQLite takes a blob's length from its header, so no bundle is read. */
  recount(): void {
    const lanes = this.#store.all<{ lane: Lane; rows: number; count: number; bytes: number }>(
      `SELECT lane, COUNT(*) AS rows, TOTAL(count) AS count, TOTAL(length(body) + ${ROW_BYTES}) AS bytes
       FROM outbox WHERE output = ? GROUP BY lane`,
      this.#output,
    );
    [this.bytes, this.count] = [0, 0];
    this.#rowCounts.clear();
    for (const { lane, rows, count, bytes } of lanes) this.#tally(lane, rows, count, bytes);
  }

  rowCountOf(lane: Lane): number {
    return this.#rowCounts.get(lane) ?? 0;
  }

  /** With no `id`, it goes last. */
  add(lane: Lane, { count, body }: Bundle, tier = 0, id: number | null = null): void {
    const sql = 'INSERT INTO outbox (id, output, lane, count, tier, body) VALUES (?, ?, ?, ?, ?, ?)';
    this.#store.run(sql, id, this.#output, lane, count, tier, body);
    this.#tally(lane, 1, count, body.length + ROW_BYTES);
  }

  oldest(lane: Lane, afterId: number, limit: number): Slot[] {
    if (this.rowCountOf(lane) === 0) return [];
    const sql = `SELECT ${SLOT} FROM outbox WHERE output = ? AND lane = ? AND id > ? ORDER BY id LIMIT ?`;
    return this.#store.all<Slot>(sql, this.#output, lane, afterId, limit);
  }

  /** The last few, though still oldest first. */
  newest(lane: Lane, afterId: number, limit: number): Slot[] {
    if (this.rowCountOf(lane) === 0) return [];
    const sql = `SELECT ${SLOT} FROM outbox WHERE output = ? AND lane = ? AND id > ? ORDER BY id DESC LIMIT ?`;
    return this.#store.all<Slot>(sql, this.#output, lane, afterId, limit).reverse();
  }

  /** Undefined if it is damaged. */
  read({ id }: Slot): Contents | undefined {
    const row = this.#store.get<{ done: unknown; body: unknown }>('SELECT done, body FROM outbox WHERE id = ?', id);
    const lines = textOf(row?.body)?.toString().split('\n');
    return lines && { lines, done: Buffer.isBuffer(row?.done) ? row.done : Buffer.alloc(Math.ceil(lines.length / 8)) };
  }

  /** Records that `count` more of its results need no sending. */
  markDone(slot: Slot, done: Buffer, count: number): void {
    slot.count -= count;
    this.#store.run('UPDATE outbox SET count = ?, done = ? WHERE id = ?', slot.count, Buffer.from(done), slot.id);
    this.#tally(slot.lane, 0, -count, 0);
  }

  remove({ id, lane, count, bytes }: Slot): void {
    this.#store.run('DELETE FROM outbox WHERE id = ? AND output = ?', id, this.#output);
    this.#tally(lane, -1, -count, -bytes);
  }

  #tally(lane: Lane, rows: number, count: number, bytes: number): void {
    this.#rowCounts.set(lane, this.rowCountOf(lane) + rows);
    this.count += count;
    this.bytes += bytes;
  }
}
