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

  empty(state: Float64Array, at: number): void {
    state[at] = NULL;
  }

  add(records: Float64Array, stateOffset: number, run: Run, valueOffset: number): void {
    const { rows, start, stride, length, recordAts } = run;
    for (let index = 0, row = start; index < length; index++, row += stride) {
      this.merge(records, recordAts[index] + stateOffset, rows, row + valueOffset);
    }
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    const best = earlier[earlierAt];
    const value = later[laterAt];
    const lead = this.texts === undefined ? value - best : this.texts.compare(value, best);
    if (this.sign * lead > 0 || isNull(best)) earlier[earlierAt] = value;
  }

  result(state: Float64Array, at: number): number {
    return state[at];
  }
}
