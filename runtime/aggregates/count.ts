import { isNull } from '../values.js';
import type { Aggregate } from './aggregate.js';

/** Counts the values that are not NULL. */
export const count: Aggregate = {
  width: 1,
  commutes: true,
  empty(state, at) {
    state[at] = 0;
  },
  add(state, at, values, valueAt) {
    if (!isNull(values[valueAt])) state[at]++;
  },
  merge(earlier, earlierAt, later, laterAt) {
    earlier[earlierAt] += later[laterAt];
  },
  result: (state, at) => state[at],
};
