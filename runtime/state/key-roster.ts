import { OVERFLOW } from '../estimates/estimate.js';
import { persistFlag, type Tape } from '../saving/tape.js';
import { type KeyOffsets, KeyTable } from './key-table.js';
import type { Account } from './memory.js';
import { NONE } from './slab.js';

/** What a query's declarations say of an operator's keys. Infinity where they say nothing. */
export interface KeyLimits {
  readonly keysMax: number;
  /** A key that has had no row for this long may be forgotten. */
  readonly idleMs: number;
  /** Whether `keysMax` comes of a stream's LIMIT, and is not just all that could come. */
  readonly isDeclared: boolean;
}

export const NO_KEY_LIMITS: KeyLimits = { keysMax: Infinity, idleMs: Infinity, isDeclared: false };

/** Sets up a new record. A key `isLate` if earlier rows of its own may have gone to the overflow. */
export type OnAdmit = (record: number, isLate: boolean) => void;

/**
 * A key table that admits only so many keys: as many as are declared, and fewer while memory is short. Those that it knows
 * keep their places. The rest share one more record, the overflow, whose key is OVERFLOW in every column.
 */
export class KeyRoster extends KeyTable {
  /** How many rows have come for keys that were not admitted. */
  turnedAway = 0;
  peakCount = 0;
  /** The record of the overflow, or NONE. */
  overflow = NONE;
  #keysMax: number;
  #turnedAwayBefore = 0;
  /** Whether the overflow has rows of keys that were turned away here, and not only by some earlier step. */
  #isGathering = false;
  readonly #overflowKey: Float64Array;
  readonly #onAdmit: OnAdmit | undefined;
  readonly #account: Account;

  constructor(
    account: Account,
    keyWidth: number,
    payloadWidth: number,
    readonly limits: KeyLimits,
    onAdmit?: OnAdmit,
  ) {
    super(account, keyWidth, payloadWidth, limits.keysMax + 1);
    this.#keysMax = limits.keysMax;
    this.#overflowKey = new Float64Array(keyWidth).fill(OVERFLOW);
    this.#onAdmit = onAdmit;
    this.#account = account;
  }

  /** Not counting the overflow. */
  get keyCount(): number {
    return this.records.size - (this.overflow === NONE ? 0 : 1);
  }

  /** Whether memory, and not a declaration, is what limits it. */
  get isNarrowed(): boolean {
    return this.#keysMax < this.limits.keysMax;
  }

  get isGathering(): boolean {
    return this.#isGathering;
  }

  /** Whether one more key can be admitted. */
  hasRoom(): boolean {
    if (this.#overflowKey.length === 0) return true;
    // The last free record is kept for the overflow.
    if (this.records.size + 1 >= this.records.capacity && this.#account.isTight)
      this.#keysMax = Math.min(this.#keysMax, this.keyCount);
    return this.keyCount < this.#keysMax;
  }

  /** For a row whose key is not there: a new record, or else the overflow. */
  admit(rows: Float64Array, at: number, key: KeyOffsets, isOpen = true): number {
    if (this.#isOverflowKey(rows, at, key)) return this.#obtainOverflow();
    if (isOpen && this.hasRoom()) {
      const record = this.insert(rows, at, key);
      this.peakCount = Math.max(this.peakCount, this.keyCount);
      this.#onAdmit?.(record, this.#isGathering);
      return record;
    }
    this.turnedAway++;
    return this.obtainOverflow();
  }

  /** For an owner that has no use for an overflow: a new record, or else NONE. */
  admitOwn(rows: Float64Array, at: number, key: KeyOffsets): number {
    if (this.hasRoom() || this.#isOverflowKey(rows, at, key)) return this.admit(rows, at, key);
    this.turnedAway++;
    return NONE;
  }

  /** For rows of keys that this has no place for. */
  obtainOverflow(): number {
    this.#isGathering = true;
    return this.#obtainOverflow();
  }

  override remove(record: number): void {
    if (record === this.overflow) [this.overflow, this.#isGathering] = [NONE, false];
    super.remove(record);
  }

  all(): number[] {
    const records: number[] = [];
    for (let record = this.first(); record !== NONE; record = this.after(record)) records.push(record);
    return records;
  }

  /**
   * Admits no more keys than it has or, if that is so already, a quarter fewer. Returns the records that the owner should
   * give up for that, which are the last to have come; undefined if there is nothing more to do.
   */
  narrow(mayEvict: boolean): number[] | undefined {
    const { keyCount, overflow } = this;
    if (this.#overflowKey.length === 0 || keyCount === 0) return undefined;
    if (keyCount < this.#keysMax && !this.isNarrowed) {
      this.#keysMax = keyCount;
      return [];
    }
    if (!mayEvict) return undefined;
    this.#keysMax = Math.floor(0.75 * keyCount);
    return this.all()
      .filter((record) => record !== overflow)
      .slice(this.#keysMax);
  }

  /**
   * Moves the overflow to the first free record, so that the room of evicted keys can be given back: it came after them all.
   * Nothing may refer to it by its place meanwhile.
   */
  lowerOverflow(): void {
    if (this.overflow === NONE) return;
    const payload = this.records.data.slice(this.overflow, this.overflow + this.keyAt);
    super.remove(this.overflow);
    this.records.trim();
    this.overflow = this.#insertOverflow();
    this.records.data.set(payload, this.overflow);
  }

  /** Admits as many more keys as there is room for or, if none was turned away since last time, all that are declared. */
  widen(spareBytes: number): void {
    const spareKeys = (spareBytes * this.records.capacity) / this.#account.bytes;
    const wanted = this.turnedAway > this.#turnedAwayBefore ? this.#keysMax + Math.floor(spareKeys) : Infinity;
    this.#keysMax = Math.min(this.limits.keysMax, wanted);
    this.#turnedAwayBefore = this.turnedAway;
  }

  override persist(tape: Tape): void {
    super.persist(tape);
    this.turnedAway = tape.number(this.turnedAway);
    this.peakCount = tape.number(this.peakCount);
    this.overflow = tape.number(this.overflow);
    this.#turnedAwayBefore = tape.number(this.#turnedAwayBefore);
    this.#isGathering = persistFlag(tape, this.#isGathering);
    // Only a limit that memory set is saved, since the declared one may have changed.
    this.#keysMax = Math.min(this.limits.keysMax, tape.number(this.isNarrowed ? this.#keysMax : Infinity));
  }

  /** Whether a row is of some earlier step's overflow. */
  #isOverflowKey(rows: Float64Array, at: number, key: KeyOffsets): boolean {
    for (const offset of key) if (rows[at + offset] !== OVERFLOW) return false;
    return key.length > 0;
  }

  #obtainOverflow(): number {
    if (this.overflow !== NONE) return this.overflow;
    this.overflow = this.#insertOverflow();
    this.#onAdmit?.(this.overflow, false);
    return this.overflow;
  }

  #insertOverflow(): number {
    return this.insert(this.#overflowKey, 0, [...this.#overflowKey.keys()]);
  }
}
