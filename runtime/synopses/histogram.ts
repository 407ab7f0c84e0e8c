import type { Aggregate } from '../aggregates/aggregate.js';
import { COUNT } from '../rows.js';
import type { TextPool } from '../state/text-pool.js';
import { isNull } from '../values.js';

/**
 * Counts in bins of one width, each of which includes its lower edge, and of the values below and above them all.
 * It is always exact, and its state is just those counts, so it is encoded as any list of numbers is.
 */
export function histogram(low: number, high: number, bins: number, texts: TextPool): Aggregate {
  const width = bins + 2;
  return {
    width,
    countFields: width,
    commutes: true,
    isReversible: true,
    empty: (state, at) => state.fill(0, at, at + width),
    add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) {
      for (let index = 0, row = start; index < length; index++, row += stride) {
        const bin = Math.floor(((rows[row + valueOffset] - low) * bins) / (high - low));
        if (!isNull(bin))
          records[recordAts[index] + stateOffset + 1 + Math.max(-1, Math.min(bins, bin))] += rows[row + COUNT];
      }
    },
    merge(earlier, earlierAt, later, laterAt) {
      for (let bin = 0; bin < width; bin++) earlier[earlierAt + bin] += later[laterAt + bin];
    },
    result(state, at) {
      const counts = [...state.subarray(at + 1, at + 1 + bins)];
      return texts.intern(JSON.stringify({ low, high, counts, below: state[at], above: state[at + bins + 1] }));
    },
  };
}
