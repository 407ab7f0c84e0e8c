import type { Account } from './memory.js';
import { NONE, type Slab } from './slab.js';
import { Timers } from './timers.js';

const HEARD = 0;
const TIMER = 1;

/** Finds the keys that have had no row for a time. A row costs O(1), since a timer is moved only when it comes due too early. */
export class IdleKeys {
  readonly #timers: Timers | undefined;
  readonly #records: Slab;
  readonly #at: number;
  readonly #idleMs: number;

  /** The fields that it needs in each record. */
  static widthFor(idleMs: number): number {
    return idleMs === Infinity ? 0 : TIMER + 1;
  }

  constructor(account: Account, records: Slab, at: number, idleMs: number) {
    this.#timers = idleMs === Infinity ? undefined : new Timers(account, records, at + TIMER);
    this.#records = records;
    this.#at = at;
    this.#idleMs = idleMs;
  }

  get deadlineMs(): number {
    return this.#timers?.earliestMs ?? Infinity;
  }

  hear(record: number, timeMs: number): void {
    if (this.#timers === undefined) return;
    this.#records.data[record + this.#at + HEARD] = timeMs;
    if (this.#timers.dueMs(record) === Infinity) this.#timers.set(record, timeMs + this.#idleMs);
  }

  /** To be called before a record is removed for any other reason. */
  forget(record: number): void {
    this.#timers?.cancel(record);
  }

  /** A record that is idle at this instant, or NONE. */
  take(timeMs: number): number {
    while (this.#timers !== undefined && this.#timers.earliestMs <= timeMs) {
      const record = this.#timers.takeEarliest();
      const dueMs = this.#records.data[record + this.#at + HEARD] + this.#idleMs;
      if (dueMs <= timeMs) return record;
      this.#timers.set(record, dueMs);
    }
    return NONE;
  }
}
