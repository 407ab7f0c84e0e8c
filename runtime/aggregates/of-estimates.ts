import { exactly } from '../estimates/estimate.js';
import { encodeState, mergeEncodedState } from '../partials/states.js';
import type { Pools } from '../pools.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { isNull } from '../values.js';
import type { Aggregate } from './aggregate.js';
import { createRun } from './summary.js';

/** How an aggregate moves with its first operand: never against it, not at all while that is not NULL, or anyhow. */
export type Response = 'monotone' | 'indifferent' | 'unknown';

/**
 * Lets an aggregate take estimates, as a roll-up of other queries' results must. One that is monotone also runs over their
 * lower and upper bounds, and so has bounds of its own.
 */
export function ofEstimates(
  inner: Aggregate,
  response: Response,
  { estimates, texts }: Pick<Pools, 'estimates' | 'texts'>,
): Aggregate {
  const ends = response === 'monotone' ? (['value', 'low', 'high'] as const) : (['value'] as const);
  const [RISK, METHODS] = [ends.length * inner.width, ends.length * inner.width + 1];
  const single = { ...createRun(0, 1), rows: new Float64Array(HEADER_WIDTH + 2) };
  return {
    width: METHODS + 1,
    commutes: inner.commutes,
    ...(inner.release && {
      release: (state, at) => inner.release?.(state, at),
      condense: (state, at) => inner.condense?.(state, at),
    }),
    empty(state, at) {
      for (let end = 0; end < ends.length; end++) inner.empty(state, at + end * inner.width);
      state[at + RISK] = state[at + METHODS] = 0;
    },
    add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset, otherOffset) {
      for (let index = 0, row = start; index < length; index++, row += stride) {
        const at = recordAts[index] + stateOffset;
        const [operand, other] = [estimates.open(rows[row + valueOffset]), estimates.open(rows[row + otherOffset])];
        single.rows[TIME] = rows[row + TIME];
        single.rows[COUNT] = rows[row + COUNT];
        single.rows[HEADER_WIDTH + 1] = other.value;
        for (let end = 0; end < ends.length; end++) {
          single.rows[HEADER_WIDTH] = operand[ends[end]];
          inner.add(records, at + end * inner.width, single, HEADER_WIDTH, HEADER_WIDTH + 1);
        }
        if (response === 'indifferent') continue;
        records[at + RISK] += operand.risk;
        records[at + METHODS] |= operand.methods | other.methods;
      }
    },
    merge(earlier, earlierAt, later, laterAt) {
      for (let offset = 0; offset < RISK; offset += inner.width)
        inner.merge(earlier, earlierAt + offset, later, laterAt + offset);
      earlier[earlierAt + RISK] += later[laterAt + RISK];
      earlier[earlierAt + METHODS] |= later[laterAt + METHODS];
    },
    // While every operand has been exact, the bounds have the value's own state.
    encode(state, at) {
      const [risk, methods] = [state[at + RISK], state[at + METHODS]];
      const kept = methods === 0 ? ends.slice(0, 1) : ends;
      return { ends: kept.map((_, end) => encodeState(inner, state, at + end * inner.width, texts)), risk, methods };
    },
    mergeEncoded(state, at, { ends: states, risk, methods }) {
      if (!Array.isArray(states) || !Number.isFinite(risk) || !Number.isInteger(methods)) return false;
      if (Math.min(risk as number, methods as number) < 0) return false;
      state[at + RISK] += risk as number;
      state[at + METHODS] |= methods as number;
      return ends.every((_, end) =>
        mergeEncodedState(inner, state, at + end * inner.width, states[end] ?? states[0], texts),
      );
    },
    result(state, at) {
      if (state[at + METHODS] === 0) return inner.result(state, at);
      const [own, low = exactly(-Infinity), high = exactly(Infinity)] = ends.map((_, end) =>
        estimates.open(inner.result(state, at + end * inner.width)),
      );
      return estimates.wrap({
        ...exactly(own.value),
        low: isNull(low.low) ? -Infinity : low.low,
        high: isNull(high.high) ? Infinity : high.high,
        risk: own.risk + state[at + RISK],
        methods: own.methods | state[at + METHODS],
      });
    },
  };
}
