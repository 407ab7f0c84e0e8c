/**
 * FIRST, LAST, ARG_MIN and ARG_MAX for states that several gateways made of the same stretch of time. Each keeps the time
 * of the reading that it chose, so the order of merging matters only between readings of the same millisecond.
 */
import { TIME } from '../rows.js';
import type { TextPool } from '../state/text-pool.js';
import { isNull, NULL, type Type } from '../values.js';
import type { Aggregate } from './aggregate.js';

const [TIME_MS, VALUE, MEASURE] = [0, 1, 2];

/** Whether a reading, or the one that a later state chose, takes the place of that in a state which is not empty. */
type Beats = (timeMs: number, measure: number, state: Float64Array, at: number) => boolean;

/** The measure is the last operand, and a reading with none is skipped. It is kept if `holdsText` has a field for it. */
function choosing(holdsText: readonly boolean[], beats: Beats): Aggregate {
  const width = holdsText.length;
  const offer = (state: Float64Array, at: number, timeMs: number, value: number, measure: number): void => {
    if (isNull(measure) || !(isNull(state[at + TIME_MS]) || beats(timeMs, measure, state, at))) return;
    state[at + TIME_MS] = timeMs;
    state[at + VALUE] = value;
    if (width > MEASURE) state[at + MEASURE] = measure;
  };
  return {
    width,
    holdsText,
    commutes: true,
    empty: (state, at) => state.fill(NULL, at, at + width),
    add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset, otherOffset) {
      for (let index = 0, row = start; index < length; index++, row += stride)
        offer(
          records,
          recordAts[index] + stateOffset,
          rows[row + TIME],
          rows[row + valueOffset],
          rows[row + otherOffset],
        );
    },
    merge: (earlier, earlierAt, later, at) =>
      offer(earlier, earlierAt, later[at + TIME_MS], later[at + VALUE], later[at + width - 1]),
    result: (state, at) => state[at + VALUE],
  };
}

export function timedEnd(which: 'first' | 'last', isText: boolean): Aggregate {
  return choosing([false, isText], (timeMs, _, state, at) => timeMs < state[at + TIME_MS] === (which === 'first'));
}

/** The first operand where the second is greatest (`sign` 1) or least (-1), and the latest such. */
export function timedAtExtreme(sign: 1 | -1, [shown, measured]: readonly Type[], texts: TextPool): Aggregate {
  return choosing([false, shown === 'TEXT', measured === 'TEXT'], (timeMs, measure, state, at) => {
    const best = state[at + MEASURE];
    const lead = sign * (measured === 'TEXT' ? texts.compare(measure, best) : measure - best);
    return lead > 0 || (lead === 0 && timeMs >= state[at + TIME_MS]);
  });
}
