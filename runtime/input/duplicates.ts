import { offsetOfColumn, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import type { Account } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { Timers } from '../state/timers.js';
import { isNull } from '../values.js';

const TIMER = 0;

/** Knows the readings that repeat a stream's UNIQUE key. Memory: the keys of the last `withinMs`, or fewer while it is short. */
export class Duplicates {
  /** Keys that were forgotten before their time, and whose repeats would therefore pass. */
  forgottenCount = 0;
  #keysMax = Infinity;
  readonly #key: KeyOffsets;
  readonly #keys: KeyTable;
  readonly #timers: Timers;
  readonly #withinMs: number;

  constructor(account: Account, columns: readonly number[], withinMs: number) {
    this.#key = columns.map(offsetOfColumn);
    this.#keys = new KeyTable(account, columns.length, TIMER + 1);
    this.#timers = new Timers(account, this.#keys.records, TIMER);
    this.#withinMs = withinMs;
  }

  get size(): number {
    return this.#keys.records.size;
  }

  /** As in SQL, a key with a NULL in it repeats nothing. */
  isRepeat(rows: Float64Array, at: number): boolean {
    const timeMs = rows[at + TIME];
    while (this.#timers.earliestMs < timeMs) this.#keys.remove(this.#timers.takeEarliest());
    if (2 * this.size < this.#keysMax) this.#keysMax = Infinity;
    for (const offset of this.#key) if (isNull(rows[at + offset])) return false;
    if (this.#keys.find(rows, at, this.#key) !== NONE) return true;
    this.#shorten(this.#keysMax - 1);
    this.#timers.set(this.#keys.insert(rows, at, this.#key), timeMs + this.#withinMs);
    return false;
  }

  relieve(): boolean {
    this.#keysMax = Math.ceil(0.75 * this.size);
    this.#shorten(this.#keysMax);
    return true;
  }

  persist(tape: Tape): void {
    for (const part of [this.#keys.records, this.#keys, this.#timers]) part.persist(tape);
  }

  #shorten(keysMax: number): void {
    for (; this.size > keysMax; this.forgottenCount++) this.#keys.remove(this.#timers.takeEarliest());
  }
}
