/** Aggregates to which the order of readings matters. Each is defined by how two states merge. */
import type { TextPool } from '../state/text-pool.js';
import { finiteOrNull, isNull, NULL } from '../values.js';
import type { Aggregate } from './aggregate.js';

type Merge = Aggregate['merge'];

/**
 * An aggregate whose state starts as all NULL, and whose first field stays NULL only while it is empty.
 * `single` writes the state of one reading. `combine` is the merge of two states that are not empty.
 */
function ordered(
  width: number,
  single: (state: Float64Array, value: number, other: number) => void,
  combine: Merge,
  result: Aggregate['result'],
): Aggregate {
  const one = new Float64Array(width);
  const merge: Merge = (earlier, earlierAt, later, laterAt) => {
    if (isNull(later[laterAt])) return;
    if (!isNull(earlier[earlierAt])) combine(earlier, earlierAt, later, laterAt);
    else for (let field = 0; field < width; field++) earlier[earlierAt + field] = later[laterAt + field];
  };
  return {
    width,
    commutes: false,
    empty: (state, at) => state.fill(NULL, at, at + width),
    add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset, otherOffset) {
      for (let index = 0, row = start; index < length; index++, row += stride) {
        single(one, rows[row + valueOffset], rows[row + otherOffset]);
        merge(records, recordAts[index] + stateOffset, one, 0);
      }
    },
    merge,
    result,
  };
}

/** The first or the last value that is not NULL. */
export function end(which: 'first' | 'last'): Aggregate {
  const combine: Merge = (earlier, earlierAt, later, laterAt) => {
    if (which === 'last') earlier[earlierAt] = later[laterAt];
  };
  return ordered(
    1,
    (state, value) => state.fill(value),
    combine,
    (state, at) => state[at],
  );
}

/** The first operand where the second is greatest (`sign` 1) or least (-1), and the latest such. */
export function atExtreme(sign: 1 | -1, texts: TextPool | undefined): Aggregate {
  const [MEASURE, VALUE] = [0, 1];
  const combine: Merge = (earlier, earlierAt, later, laterAt) => {
    const [measure, best] = [later[laterAt + MEASURE], earlier[earlierAt + MEASURE]];
    if (sign * (texts === undefined ? measure - best : texts.compare(measure, best)) < 0) return;
    earlier[earlierAt + MEASURE] = measure;
    earlier[earlierAt + VALUE] = later[laterAt + VALUE];
  };
  const single = (state: Float64Array, value: number, measure: number): void => {
    state[MEASURE] = measure;
    state[VALUE] = value;
  };
  return ordered(2, single, combine, (state, at) => state[at + VALUE]);
}

/**
 * The mean from the first reading to the last, with each value holding until the next. The area is measured from the
 * first value, so that a steady one comes out exactly.
 */
export function timeWeightedMean(): Aggregate {
  const [FIRST_VALUE, FIRST_MS, LAST_VALUE, LAST_MS, AREA] = [0, 1, 2, 3, 4];
  const single = (state: Float64Array, value: number, timeMs: number): void => {
    state[FIRST_VALUE] = state[LAST_VALUE] = value;
    state[FIRST_MS] = state[LAST_MS] = timeMs;
    state[AREA] = 0;
  };
  const combine: Merge = (earlier, at, later, laterAt) => {
    const base = earlier[at + FIRST_VALUE];
    const between = (earlier[at + LAST_VALUE] - base) * (later[laterAt + FIRST_MS] - earlier[at + LAST_MS]);
    const rebased = (later[laterAt + FIRST_VALUE] - base) * (later[laterAt + LAST_MS] - later[laterAt + FIRST_MS]);
    earlier[at + AREA] += between + rebased + later[laterAt + AREA];
    earlier[at + LAST_VALUE] = later[laterAt + LAST_VALUE];
    earlier[at + LAST_MS] = later[laterAt + LAST_MS];
  };
  return ordered(5, single, combine, (state, at) => {
    const spanMs = state[at + LAST_MS] - state[at + FIRST_MS];
    return spanMs > 0 ? finiteOrNull(state[at + FIRST_VALUE] + state[at + AREA] / spanMs) : state[at + LAST_VALUE];
  });
}
