import { LANES, type Lane } from '../link.js';
import type { ParcelStore } from './parcel-store.js';

/** Alerts have this much, and the other lanes as much between them. One parcel is let in whatever its size. */
const WINDOW = { count: 512, bytes: 1024 * 1024 };

/** A parcel that is being sent. Its body stays in the store. Times are monotonic. */
export interface Flight {
  readonly id: number;
  readonly lane: Lane;
  readonly bytes: number;
  /** The lowest goes first. */
  readonly rank: number;
  tries: number;
  sentMs: number;
  dueMs: number;
  /** Of the message that it last went in, or of each piece of that. */
  payloadBytes: number;
}

interface Cursor {
  readonly lane: Lane;
  readonly throughId: number;
  afterId: number;
}

/** Chooses the parcels that are in flight: by lane, and in each the oldest, but new partials before a backlog of them. */
export class SendWindow {
  readonly flights = new Map<number, Flight>();
  #cursors: Cursor[] = [];
  readonly #used = { alerts: { count: 0, bytes: 0 }, others: { count: 0, bytes: 0 } };

  /** Begins again with all that waits. */
  rewind(parcels: ParcelStore): void {
    for (const id of this.flights.keys()) this.remove(id);
    const { committedId } = parcels;
    this.#cursors = LANES.flatMap((lane) => {
      const all = { lane, afterId: 0, throughId: Infinity };
      if (lane !== 'partials') return all;
      return [
        { ...all, afterId: committedId },
        { ...all, throughId: committedId },
      ];
    });
  }

  fill(parcels: ParcelStore): void {
    for (const [rank, cursor] of this.#cursors.entries()) {
      const { lane } = cursor;
      const [used, throughId] = [this.#usedBy(lane), Math.min(cursor.throughId, parcels.committedId)];
      const room = used.bytes < WINDOW.bytes ? WINDOW.count - used.count : 0;
      if (room === 0 || cursor.afterId >= throughId) continue;
      const listed = parcels.list(lane, cursor.afterId, throughId, room);
      for (const { id, bytes } of listed) {
        if (used.bytes >= WINDOW.bytes) break;
        this.flights.set(id, { id, lane, bytes, rank, tries: 0, sentMs: -Infinity, dueMs: -Infinity, payloadBytes: 0 });
        [used.count, used.bytes, cursor.afterId] = [used.count + 1, used.bytes + bytes, id];
      }
      if (listed.length < room && used.bytes < WINDOW.bytes) cursor.afterId = throughId;
    }
  }

  remove(id: number): Flight | undefined {
    const flight = this.flights.get(id);
    if (flight === undefined) return undefined;
    const used = this.#usedBy(flight.lane);
    [used.count, used.bytes] = [used.count - 1, used.bytes - flight.bytes];
    this.flights.delete(id);
    return flight;
  }

  #usedBy(lane: Lane): { count: number; bytes: number } {
    return lane === 'alerts' ? this.#used.alerts : this.#used.others;
  }
}
