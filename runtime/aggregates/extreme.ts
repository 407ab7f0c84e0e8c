import type { TextPool } from '../state/text-pool.js';
import { isNull, NULL } from '../values.js';
import type { Aggregate } from './aggregate.js';

/** The state is one value, the best so far, so merging a state is the same as adding a value. */
function extreme(add: Aggregate['add']): Aggregate {
  return {
    width: 1,
    commutes: true,
    empty(state, at) {
      state[at] = NULL;
    },
    add,
    merge: add,
    result: (state, at) => state[at],
  };
}

export const minimum: Aggregate = extreme((state, at, values, valueAt) => {
  if (values[valueAt] < state[at] || isNull(state[at])) state[at] = values[valueAt];
});

export const maximum: Aggregate = extreme((state, at, values, valueAt) => {
  if (values[valueAt] > state[at] || isNull(state[at])) state[at] = values[valueAt];
});

/** The least text where `sign` is -1, the greatest where it is 1. */
export function textExtreme(texts: TextPool, sign: -1 | 1): Aggregate {
  return extreme((state, at, values, valueAt) => {
    const value = values[valueAt];
    if (!isNull(value) && (isNull(state[at]) || texts.compare(value, state[at]) === sign)) state[at] = value;
  });
}
