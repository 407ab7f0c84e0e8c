import type { TextPool } from '../state/text-pool.js';
import { isNull, NULL } from '../values.js';
import type { Aggregate, Run } from './aggregate.js';

/** The greatest value where `sign` is 1, and the least where it is -1. With `texts`, the values are text. */
export class Extreme implements Aggregate {
  readonly width = 1;
  readonly commutes = true;

  constructor(
    readonly sign: 1 | -1,
    readonly texts: TextPool | undefined,
  ) {}

  get holdsText(): boolean[] {
    return [this.texts !== undefined];
  }

  empty(state: Float64Array, at: number): void {
    state[at] = NULL;
  }

  add(records: Float64Array, stateOffset: number, run: Run, valueOffset: number): void {
    const { rows, start, stride, length, recordAts } = run;
    const { sign } = this;
    const isText = this.texts !== undefined;
    for (let index = 0, valueAt = start + valueOffset; index < length; index++, valueAt += stride) {
      const at = recordAts[index] + stateOffset;
      const value = rows[valueAt];
      if (isText) this.merge(records, at, rows, valueAt);
      else if (!(sign * (value - records[at]) <= 0 || Number.isNaN(value))) records[at] = value;
    }
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    if (this.beats(later[laterAt], earlier[earlierAt]) || isNull(earlier[earlierAt]))
      earlier[earlierAt] = later[laterAt];
  }

  /** False if either is NULL. */
  beats(value: number, other: number): boolean {
    return this.sign * (this.texts === undefined ? value - other : this.texts.compare(value, other)) > 0;
  }

  result(state: Float64Array, at: number): number {
    return state[at];
  }
}
