import { KeyTable } from '../state/key-table.js';
import { Account, type Budget } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { isNull, NULL } from '../values.js';
import { type Estimate, exactly, FIRST_HANDLE, HANDLE_STEP, lacksRows, OVERFLOW } from './estimate.js';

const FIELDS = ['value', 'low', 'high', 'risk', 'methods', 'startMs', 'delayMs'] as const;
const OFFSETS = [...FIELDS.keys()];

/**
 * Gives each distinct estimate one number. Equal estimates must have equal handles, since a row that leaves is computed
 * again and has to cancel the one that entered. Unused ones are swept as texts are.
 */
export class EstimatePool {
  readonly account: Account;
  readonly #table: KeyTable;
  readonly #fields = new Float64Array(FIELDS.length);

  constructor(budget?: Budget) {
    this.account = new Account(budget);
    this.#table = new KeyTable(this.account, FIELDS.length, 0);
  }

  /** A pool with the handles of another, for reading its rows somewhere else. */
  static from(records: Float64Array): EstimatePool {
    const pool = new EstimatePool();
    for (let at = 0; at < records.length; at += pool.#table.records.width) pool.#table.insert(records, at, OFFSETS);
    return pool;
  }

  export(): Float64Array {
    return this.#table.records.data.slice(0, this.#table.records.end);
  }

  /** Of those in use. */
  get bytes(): number {
    const { size, width } = this.#table.records;
    return size * width * Float64Array.BYTES_PER_ELEMENT;
  }

  /** An exact value stands for itself. So does a NULL, unless rows are missing that might have had a value. */
  wrap(estimate: Estimate): number {
    if (estimate.methods === 0 || (isNull(estimate.value) && !lacksRows(estimate))) return estimate.value;
    for (const offset of OFFSETS) this.#fields[offset] = estimate[FIELDS[offset]];
    return FIRST_HANDLE + this.#table.obtain(this.#fields, 0, OFFSETS) * HANDLE_STEP;
  }

  open(value: number): Estimate {
    const at = this.#recordOf(value);
    if (at === NONE) return exactly(value === OVERFLOW ? NULL : value);
    const { data } = this.#table.records;
    const [low, high, risk, methods] = [data[at + 1], data[at + 2], data[at + 3], data[at + 4]];
    return { value: data[at], low, high, risk, methods, startMs: data[at + 5], delayMs: data[at + 6] };
  }

  /** The value alone. */
  point(value: number): number {
    return value >= OVERFLOW ? this.open(value).value : value;
  }

  /** Forgets each estimate whose handle is in none of the accounts. */
  sweep(accounts: readonly Account[]): void {
    const table = this.#table;
    const { size, end, width } = table.records;
    if (size === 0) return;
    const isUsed = new Uint8Array(end / width);
    const mark = (values: Float64Array): void => this.#markUsed(values, isUsed);
    for (const account of accounts) account.visitValues(mark);
    for (let record = table.first(); record !== NONE; record = table.after(record))
      if (isUsed[record / width] === 0) table.remove(record);
    this.account.trim();
  }

  #markUsed(values: Float64Array, isUsed: Uint8Array): void {
    const { width } = this.#table.records;
    const firstHandle = FIRST_HANDLE;
    for (let at = 0; at < values.length; at++) {
      const record = values[at] >= firstHandle ? this.#recordOf(values[at]) : -1;
      if (record >= 0) isUsed[record / width] = 1;
    }
  }

  #recordOf(value: number): number {
    const record = (value - FIRST_HANDLE) / HANDLE_STEP;
    const { end, width } = this.#table.records;
    return record >= 0 && record < end && record % width === 0 ? record : NONE;
  }
}
