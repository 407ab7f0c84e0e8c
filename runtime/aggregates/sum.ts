/**
 * SUM and AVG, which carry the rounding error of each addition beside the total. Windows add the same readings in
 * different groupings from one instant to the next, and a plain sum would then flicker in its last digit: a view would
 * report changes where there were none, and a steady 30.1 could breach `mean > 30.1`.
 */
import { COUNT } from '../rows.js';
import { finiteOrNull, NULL } from '../values.js';
import type { Aggregate } from './aggregate.js';

const SEEN = 0;
const TOTAL = 1;
const ERROR = 2;

/** Knuth's two-sum. */
function accumulate(state: Float64Array, at: number, value: number): void {
  const before = state[at + TOTAL];
  const total = before + value;
  const absorbed = total - before;
  state[at + ERROR] += before - (total - absorbed) + (value - absorbed);
  state[at + TOTAL] = total;
}

/** Writes the state of `count` values that add up to exactly `total`. */
export function sumState(state: Float64Array, count: number, total: number): void {
  state[SEEN] = count;
  state[TOTAL] = total;
  state[ERROR] = 0;
}

export const sum: Aggregate = {
  width: 3,
  countFields: 1,
  commutes: true,
  sharesAs: 'sum',
  countOf: (state, at) => state[at + SEEN],
  empty(state, at) {
    state[at + SEEN] = state[at + TOTAL] = state[at + ERROR] = 0;
  },
  add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) {
    const countOffset = COUNT;
    for (let index = 0, row = start; index < length; index++, row += stride) {
      const value = rows[row + valueOffset];
      if (Number.isNaN(value)) continue;
      const at = recordAts[index] + stateOffset;
      const copies = rows[row + countOffset];
      records[at + SEEN] += copies;
      accumulate(records, at, value * copies);
      if (copies !== 1) records[at + ERROR] += productError(value, copies, value * copies);
    }
  },
  merge(earlier, earlierAt, later, laterAt) {
    earlier[earlierAt + SEEN] += later[laterAt + SEEN];
    earlier[earlierAt + ERROR] += later[laterAt + ERROR];
    accumulate(earlier, earlierAt, later[laterAt + TOTAL]);
  },
  result: (state, at) => (state[at + SEEN] === 0 ? NULL : finiteOrNull(state[at + TOTAL] + state[at + ERROR])),
};

export const mean: Aggregate = {
  ...sum,
  result(state, at) {
    const count = state[at + SEEN];
    const estimate = state[at + TOTAL] / count;
    const product = estimate * count;
    const remainder = state[at + TOTAL] - product - productError(estimate, count, product) + state[at + ERROR];
    return finiteOrNull(Number.isFinite(remainder) ? estimate + remainder / count : estimate);
  },
};

/** What rounding dropped from `product`, by Dekker's split of each factor into halves that multiply exactly. */
function productError(left: number, right: number, product: number): number {
  const leftHigh = highHalf(left);
  const rightHigh = highHalf(right);
  const leftLow = left - leftHigh;
  const rightLow = right - rightHigh;
  return leftHigh * rightHigh - product + leftHigh * rightLow + leftLow * rightHigh + leftLow * rightLow;
}

function highHalf(value: number): number {
  const scaled = value * (2 ** 27 + 1);
  return scaled - (scaled - value);
}
