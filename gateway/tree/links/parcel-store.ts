import { encodeCbor } from '../../../drivers/results/cbor.js';
import { plural } from '../../../drivers/text.js';
import { formatBytes } from '../../../runtime/bytes.js';
import { Troubles } from '../../log.js';
import { seal, unseal } from '../../store/seal.js';
import { LANES, type Lane, type Parcel, type WaitingParcel } from '../link.js';
import type { LinkHost } from './host.js';
import { PARCEL_BYTES_MAX, readItem, Unusable } from './wire.js';

const KEPT_AS = 'uplink posted';
/** What a row and its place in the index take, beyond its body. */
const ROW_BYTES = 64;
/** So that making room never holds up a turn for long. */
const RELIEFS_A_TURN = 8;
const DROPS_A_TURN = 1000;

export interface Listed {
  readonly id: number;
  readonly bytes: number;
}

/**
 * The parcels that no parent has acknowledged, in the table `uplink`. An id is never given twice, so the acknowledgement
 * of a parcel that has been replaced finds nothing. Memory: none for each parcel.
 */
export class ParcelStore {
  count = 0;
  bytes = 0;
  lastId = 0;
  /** A later one could still be undone by a crash, and must not be sent. */
  committedId = 0;
  readonly losses: Troubles;
  #keptId = 0;
  readonly #bytesMax: number | undefined;
  readonly #host: LinkHost;
  readonly #onGone: (id: number) => void;

  constructor(bytesMax: number | undefined, host: LinkHost, onGone: (id: number) => void) {
    [this.#bytesMax, this.#host, this.#onGone] = [bytesMax, host, onGone];
    this.losses = new Troubles(host.clock, host.log);
    this.recount();
    this.committedId = this.lastId;
    host.store.beforeCommit.add(() => {
      if (this.#keptId < this.lastId) host.store.keep(KEPT_AS, this.lastId);
      this.#keptId = this.lastId;
    });
  }

  get bytesMax(): number {
    const { store } = this.#host;
    const shareBytes = Math.floor(store.quotaFor('uplink'));
    return Math.min(this.#bytesMax ?? shareBytes, store.fault === undefined ? Infinity : shareBytes);
  }

  /** When the oldest was posted, by the wall clock. */
  get oldestMs(): number | undefined {
    if (this.count === 0) return undefined;
    return this.#host.store.get<{ ms: number }>('SELECT stored_ms AS ms FROM uplink ORDER BY id LIMIT 1')?.ms;
  }

  /** For a start, and for when the tables have moved. */
  recount(): void {
    const { store } = this.#host;
    const sql = 'SELECT COUNT(*) AS count, TOTAL(LENGTH(body)) AS bytes, IFNULL(MAX(id), 0) AS id FROM uplink';
    const { count, bytes, id } = store.get(sql) as Listed & { count: number };
    [this.count, this.bytes] = [count, bytes + count * ROW_BYTES];
    this.#keptId = store.recall<number>(KEPT_AS) ?? 0;
    this.lastId = Math.max(this.lastId, this.#keptId, id);
    this.#awaitCommit('soon');
  }

  post({ lane, slot, body }: Parcel): void {
    const { store, clock } = this.#host;
    const encoded = encodeCbor(body);
    if (encoded.length > PARCEL_BYTES_MAX) {
      const size = `${formatBytes(encoded.length)} is more than the ${formatBytes(PARCEL_BYTES_MAX)} that a parent takes`;
      this.losses.add('too-large', () => `the uplink dropped a parcel of ${lane}, since ${size}`);
      return;
    }
    const [number, key, sealed] = [
      LANES.indexOf(lane),
      slot === undefined ? null : JSON.stringify(slot),
      seal(encoded),
    ];
    const replaced = key && store.get<Listed>('SELECT id FROM uplink WHERE lane = ? AND slot = ?', number, key);
    if (replaced) this.remove(replaced.id);
    store.run('REPLACE INTO uplink VALUES (?, ?, ?, ?, ?)', ++this.lastId, number, key, clock.read().wallMs, sealed);
    this.count++;
    this.bytes += sealed.length + ROW_BYTES;
    this.#awaitCommit(lane === 'alerts' ? 'now' : 'soon');
  }

  list(lane: Lane, afterId: number, throughId: number, countMax: number): Listed[] {
    const sql =
      'SELECT id, LENGTH(body) AS bytes FROM uplink WHERE lane = ? AND id > ? AND id <= ? ORDER BY id LIMIT ?';
    return this.#host.store.all<Listed>(sql, LANES.indexOf(lane), afterId, throughId, countMax);
  }

  waiting(lane: Lane, afterId: number, countMax: number): WaitingParcel[] {
    return this.list(lane, afterId, this.lastId, Math.min(countMax, this.count)).flatMap(({ id }) => {
      const found = this.read(id);
      const body = found && readItem(found.body);
      if (found === undefined || body instanceof Unusable) return [];
      return { id, lane, body, ...(found.slot !== null && { slot: slotOf(found.slot) }) };
    });
  }

  /** One that is damaged is counted and removed. */
  read(id: number): { readonly body: Buffer; readonly slot: string | null } | undefined {
    const sql = 'SELECT slot, body FROM uplink WHERE id = ?';
    const row = this.#host.store.get<{ slot: string | null; body: unknown }>(sql, id);
    const body = unseal(row?.body);
    if (row !== undefined && body !== undefined) return { body, slot: row.slot };
    if (row !== undefined) this.losses.add('damaged', () => 'a parcel that waited for the uplink was damaged');
    this.remove(id);
    return undefined;
  }

  remove(id: number): void {
    const { store } = this.#host;
    const row = store.get<Listed>('SELECT LENGTH(body) AS bytes FROM uplink WHERE id = ?', id);
    this.#onGone(id);
    if (row === undefined) return;
    store.run('DELETE FROM uplink WHERE id = ?', id);
    this.count--;
    this.bytes -= row.bytes + ROW_BYTES;
  }

  /** Returns whether it is within its size. If not, it needs another turn. */
  makeRoom(): boolean {
    for (let round = 0; round < RELIEFS_A_TURN && this.bytes > this.bytesMax; round++) {
      const before = this.bytes;
      if (!this.#host.carriers().some((carrier) => carrier.relieve?.() && this.bytes < before)) this.#drop();
    }
    return this.bytes <= this.bytesMax;
  }

  /** The oldest of the lane that matters least. */
  #drop(): void {
    for (const lane of LANES.toReversed()) {
      const carrier = this.#host.carriers().find((each) => each.lane === lane);
      let count = 0;
      for (const { id } of this.list(lane, 0, this.lastId, DROPS_A_TURN)) {
        const body = carrier?.onDropped && this.waiting(lane, id - 1, 1).at(0)?.body;
        this.remove(id);
        count++;
        if (body !== undefined) carrier?.onDropped?.(body);
        if (this.bytes <= this.bytesMax) break;
      }
      if (count === 0) continue;
      const what = `the oldest ${plural(count, 'parcel')} of ${lane}`;
      this.losses.add(
        lane,
        () => `the uplink's outbox is full at ${formatBytes(this.bytesMax)}, and dropped ${what}`,
        count,
      );
      return;
    }
    this.recount();
  }

  #awaitCommit(urgency: 'now' | 'soon'): void {
    const id = this.lastId;
    this.#host.store.want(urgency, () => {
      this.committedId = id;
    });
  }
}

/** No checksum covers it, and damage to it must cost no more than a parcel that is not replaced. */
function slotOf(stored: string): string {
  try {
    return String(JSON.parse(stored));
  } catch {
    return stored;
  }
}
