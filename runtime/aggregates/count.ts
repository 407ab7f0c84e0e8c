import { COUNT } from '../rows.js';
import type { Aggregate } from './aggregate.js';

/** Counts the values that are not NULL. */
export const count: Aggregate = {
  width: 1,
  countFields: 1,
  commutes: true,
  isReversible: true,
  empty(state, at) {
    state[at] = 0;
  },
  add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) {
    const countOffset = COUNT;
    for (let index = 0, row = start; index < length; index++, row += stride) {
      if (!Number.isNaN(rows[row + valueOffset])) records[recordAts[index] + stateOffset] += rows[row + countOffset];
    }
  },
  merge(earlier, earlierAt, later, laterAt) {
    earlier[earlierAt] += later[laterAt];
  },
  result: (state, at) => state[at],
};
