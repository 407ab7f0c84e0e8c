import type { Aggregate, Encoded } from '../aggregates/aggregate.js';
import type { Estimate } from '../estimates/estimate.js';
import type { EstimatePool } from '../estimates/pool.js';
import { COUNT } from '../rows.js';
import type { Blocks } from '../state/blocks.js';
import type { TextPool } from '../state/text-pool.js';
import { isNull, type Type } from '../values.js';

/** What the synopses of one operator have in common. */
export interface SynopsisContext {
  readonly blocks: Blocks;
  readonly texts: TextPool;
  readonly estimates: EstimatePool;
  /** How many distinct values one may hold before it gives up being exact, and how many bins after. Both fall while memory is short. */
  readonly precision: { exactMax: number; binsMax?: number | undefined };
}

/**
 * An aggregate whose state grows, and so lies in a block that its one field names. It holds the values themselves until
 * a summary of them would be smaller.
 */
export abstract class Synopsis implements Aggregate {
  readonly width = 1;
  readonly commutes = true;

  constructor(
    protected readonly context: SynopsisContext,
    protected readonly type: Type,
  ) {}

  /** `value` is not NULL. */
  abstract addValue(state: Float64Array, at: number, value: number, copies: number): void;
  abstract merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void;
  abstract estimate(state: Float64Array, at: number): Estimate;
  abstract encode(state: Float64Array, at: number): Encoded;
  /** Folds in what `encode` gave, in this engine or another. Returns false, and changes nothing, if it is malformed. */
  abstract mergeEncoded(state: Float64Array, at: number, encoded: Encoded): boolean;

  empty(state: Float64Array, at: number): void {
    state[at] = 0;
  }

  release(state: Float64Array, at: number): void {
    this.context.blocks.release(state, at);
  }

  readonly add: Aggregate['add'] = (records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) => {
    for (let index = 0, row = start; index < length; index++, row += stride) {
      const value = rows[row + valueOffset];
      if (!isNull(value)) this.addValue(records, recordAts[index] + stateOffset, value, rows[row + COUNT]);
    }
  };

  result(state: Float64Array, at: number): number {
    return this.context.estimates.wrap(this.estimate(state, at));
  }

  protected encodeValues(values: readonly number[]): (number | string)[] {
    return values.map((value) => (this.type === 'TEXT' ? this.context.texts.text(value) : value));
  }

  /** Undefined unless it is a list of values of the operand's type. */
  protected decodeValues(values: unknown): number[] | undefined {
    const fits = (value: unknown): boolean =>
      this.type === 'TEXT' ? typeof value === 'string' : Number.isFinite(value);
    return Array.isArray(values) && values.every(fits)
      ? values.map((value) => this.context.texts.encode(value))
      : undefined;
  }
}

export function areCounts(counts: unknown, length: number): counts is number[] {
  return (
    Array.isArray(counts) &&
    counts.length === length &&
    counts.every((count) => Number.isSafeInteger(count) && count > 0)
  );
}
