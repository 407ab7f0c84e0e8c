/**
 * A run of one stream's readings as bytes that stand alone: they name their columns, and carry their texts and estimates.
 *
 * In order: the number of readings; the columns' names and types; the texts; the estimates; and then the values of each
 * field as bytes of their own, the time and the count first.
 */
import { type Estimate, FIRST_HANDLE, HANDLE_STEP, OVERFLOW } from '../estimates/estimate.js';
import { indexOfName } from '../names.js';
import type { Pools } from '../pools.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import { Packer, Unpacker } from '../saving/packing.js';
import { type Column, isNull, NULL, type Type } from '../values.js';

const ESTIMATE_FIELDS = ['value', 'low', 'high', 'risk', 'methods', 'startMs', 'delayMs'] as const;

/** Rows as the engine has them. */
export interface Readings {
  readonly columns: readonly Column[];
  readonly rows: Float64Array;
}

/** Gathers readings, in time order, for one block. */
export class BlockWriter {
  count = 0;
  firstMs = Infinity;
  lastMs = -Infinity;
  /** About what it takes in memory. */
  bytes = 0;
  readonly #values: number[] = [];
  readonly #texts = new Map<string, number>();
  readonly #estimates: Estimate[] = [];

  constructor(readonly columns: readonly Column[]) {}

  add(rows: Float64Array, at: number, pools: Pools): void {
    const { columns } = this;
    for (let field = 0; field < HEADER_WIDTH; field++) this.#values.push(rows[at + field]);
    for (let index = 0; index < columns.length; index++)
      this.#values.push(this.#own(rows[at + HEADER_WIDTH + index], columns[index].type, pools));
    if (this.count++ === 0) this.firstMs = rows[at + TIME];
    this.lastMs = rows[at + TIME];
    this.bytes += (HEADER_WIDTH + columns.length) * Float64Array.BYTES_PER_ELEMENT;
  }

  pack(): Uint8Array {
    const [packer, fieldPacker] = [new Packer(), new Packer()];
    packer.count(this.count);
    packer.count(this.columns.length);
    for (const { name, type } of this.columns) for (const text of [name, type]) packer.text(text);
    packer.count(this.#texts.size);
    for (const text of this.#texts.keys()) packer.text(text);
    packer.count(this.#estimates.length);
    for (const estimate of this.#estimates) for (const field of ESTIMATE_FIELDS) packer.number(estimate[field]);
    const [values, stride] = [this.#values, HEADER_WIDTH + this.columns.length];
    for (let field = 0; field < stride; field++) {
      for (let at = field, before = 0; at < values.length; before = values[at], at += stride)
        fieldPacker.number(values[at], before);
      packer.bytes(fieldPacker.take());
    }
    return packer.take();
  }

  /** A handle into the engine's pools becomes a place in the block's own lists. */
  #own(value: number, type: Type, pools: Pools): number {
    if (value >= FIRST_HANDLE) {
      const estimate = pools.estimates.open(value);
      const own = type === 'TEXT' ? { ...estimate, value: this.#own(estimate.value, type, pools) } : estimate;
      this.bytes += ESTIMATE_FIELDS.length * Float64Array.BYTES_PER_ELEMENT;
      return FIRST_HANDLE + (this.#estimates.push(own) - 1) * HANDLE_STEP;
    }
    if (type !== 'TEXT' || isNull(value) || value === OVERFLOW) return value;
    const text = pools.texts.text(value);
    const known = this.#texts.get(text);
    if (known !== undefined) return known;
    this.bytes += text.length;
    return this.#texts.set(text, this.#texts.size).size - 1;
  }
}

/**
 * A block's readings, with their texts and estimates put into `pools`. Columns that are `wanted` are found by name, and one
 * that the block lacks, or has with a type that does not fit, is NULL.
 */
export function readBlock(bytes: Uint8Array, pools: Pools, wanted?: readonly Column[]): Readings {
  const unpacker = new Unpacker(bytes);
  const list = <Item>(read: () => Item): Item[] => Array.from({ length: unpacker.count() }, read);
  const count = unpacker.count();
  const stored = list((): Column => ({ name: unpacker.text(), type: unpacker.text() as Type }));
  const texts = list(() => pools.texts.intern(unpacker.text()));
  const estimates = list(() => Object.fromEntries(ESTIMATE_FIELDS.map((field) => [field, unpacker.number()])));
  const shared = (value: number, type: Type): number => {
    if (value >= FIRST_HANDLE) {
      const estimate = estimates[(value - FIRST_HANDLE) / HANDLE_STEP] as unknown as Estimate;
      return pools.estimates.wrap(type === 'TEXT' ? { ...estimate, value: shared(estimate.value, type) } : estimate);
    }
    return type === 'TEXT' ? (texts[value] ?? value) : value;
  };

  const columns = wanted ?? stored;
  const stride = HEADER_WIDTH + columns.length;
  const rows = new Float64Array(count * stride).fill(NULL);
  const fill = (values: Unpacker, offset: number, type: Type): void => {
    const isPlain = type !== 'TEXT' && estimates.length === 0;
    for (let at = offset, value = 0; at < rows.length; at += stride) {
      value = values.number(value);
      rows[at] = isPlain ? value : shared(value, type);
    }
  };
  for (let field = 0; field < HEADER_WIDTH; field++) fill(new Unpacker(unpacker.bytes()), field, 'INT');
  for (const [place, { name, type }] of stored.entries()) {
    const values = new Unpacker(unpacker.bytes());
    const index = wanted === undefined ? place : indexOfName(wanted, name);
    if (index >= 0 && fits(type, columns[index].type)) fill(values, HEADER_WIDTH + index, type);
  }
  return { columns, rows };
}

function fits(stored: Type, wanted: Type): boolean {
  return stored === wanted || (stored === 'INT' && wanted === 'REAL');
}
