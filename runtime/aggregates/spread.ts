/**
 * The sample variance, from sums of each value's distance to a pivot, which is the first value seen. The
 * pivot keeps a large common offset out of the squares, so a constant has a spread of exactly 0. Unlike Welford's
 * method nothing is divided until the end, so whole and binary-fraction readings give one answer in any merge order.
 */
import { COUNT } from '../rows.js';
import { finiteOrNull, isNull, NULL } from '../values.js';
import type { Aggregate } from './aggregate.js';

const SEEN = 0;
const PIVOT = 1;
const DISTANCES = 2;
const SQUARES = 3;

/** The sum of the values' squared distances from a centre. With none, it is their count. */
function squaresAbout(state: Float64Array, at: number, centre: number | undefined): number {
  if (centre === undefined) return state[at + SEEN];
  const shift = state[at + PIVOT] - centre;
  return Math.max(0, state[at + SQUARES] + shift * (2 * state[at + DISTANCES] + state[at + SEEN] * shift));
}

export const variance: Aggregate & { squaresAbout: typeof squaresAbout } = {
  squaresAbout,
  width: 4,
  countFields: 1,
  commutes: true,
  sharesAs: 'spread',
  empty(state, at) {
    state[at + SEEN] = state[at + PIVOT] = state[at + DISTANCES] = state[at + SQUARES] = 0;
  },
  add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) {
    for (let index = 0, row = start; index < length; index++, row += stride) {
      const value = rows[row + valueOffset];
      if (isNull(value)) continue;
      const at = recordAts[index] + stateOffset;
      const copies = rows[row + COUNT];
      if (records[at + SEEN] === 0) records[at + PIVOT] = value;
      const distance = value - records[at + PIVOT];
      records[at + SEEN] += copies;
      records[at + DISTANCES] += copies * distance;
      records[at + SQUARES] += copies * distance * distance;
    }
  },
  merge(earlier, earlierAt, later, laterAt) {
    const count = later[laterAt + SEEN];
    if (count === 0) return;
    if (earlier[earlierAt + SEEN] === 0) earlier[earlierAt + PIVOT] = later[laterAt + PIVOT];
    const shift = later[laterAt + PIVOT] - earlier[earlierAt + PIVOT];
    const distances = later[laterAt + DISTANCES];
    earlier[earlierAt + SEEN] += count;
    earlier[earlierAt + DISTANCES] += distances + count * shift;
    earlier[earlierAt + SQUARES] += later[laterAt + SQUARES] + shift * (2 * distances + count * shift);
  },
  result(state, at) {
    const count = state[at + SEEN];
    if (count < 2) return NULL;
    const scatter = count * state[at + SQUARES] - state[at + DISTANCES] ** 2;
    return finiteOrNull(Math.max(0, scatter) / (count * (count - 1)));
  },
};

export const standardDeviation: Aggregate = {
  ...variance,
  result: (state, at) => Math.sqrt(variance.result(state, at)),
};
