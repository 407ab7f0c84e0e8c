/**
 * SUM and AVG over rows that leave in the order that they came, in constant space.
 *
 * A float cannot be subtracted back out of a float sum. It can be cut into digits of a fixed-point number, though, and
 * those are whole numbers, which add and subtract exactly. The few values that do not fit wait in a queue instead.
 */
import type { Aggregate } from '../aggregates/aggregate.js';
import { sum, sumState } from '../aggregates/sum.js';
import { Summary } from '../aggregates/summary.js';
import { TwoStacks } from '../aggregates/two-stacks.js';
import { COUNT } from '../rows.js';
import type { Account } from '../state/memory.js';
import { isNull } from '../values.js';
import type { Keeper } from './keeper.js';

/** Digits of 26 bits leave room to add up 2²⁷ rows, more than any window can hold, with no carry. */
const PLACE_VALUES = Float64Array.of(2 ** 26, 1, 2 ** -26, 2 ** -52, 2 ** -78, 2 ** -104);
/** All 53 bits of a value between these fall within the digits. */
const [SMALLEST, LARGEST] = [2 ** -52, 2 ** 52];

const SEEN = 0;
const DIGITS = 1;
const MISFITS = DIGITS + PLACE_VALUES.length;

export function summed(
  operandOffset: number,
  results: readonly { readonly aggregate: Aggregate; readonly place: number }[],
  account: Account,
): Keeper {
  const summary = new Summary([{ aggregate: sum, operandOffsets: [operandOffset], resultOffset: 0 }]);
  const misfits = new TwoStacks(account, summary);
  const part = account.floats(sum.width);
  return {
    width: MISFITS + misfits.queueWidth,
    create: (groups, slot) => misfits.create(groups, slot + MISFITS),
    change(groups, slot, rows, at) {
      const count = rows[at + COUNT];
      let rest = rows[at + operandOffset];
      if (isNull(rest)) return;
      const size = Math.abs(rest);
      if (Math.abs(count) !== 1 || size >= LARGEST || (size < SMALLEST && size !== 0)) {
        misfits.change(groups, slot + MISFITS, rows, at);
        return;
      }
      groups[slot + SEEN] += count;
      for (let place = 0; rest !== 0; place++) {
        const digit = Math.trunc(rest / PLACE_VALUES[place]);
        groups[slot + DIGITS + place] += count * digit;
        rest -= digit * PLACE_VALUES[place];
      }
    },
    results(groups, slot, into) {
      const total = misfits.merged(groups, slot + MISFITS);
      for (let place = 0; place < PLACE_VALUES.length; place++) {
        sumState(part, place === 0 ? groups[slot + SEEN] : 0, groups[slot + DIGITS + place] * PLACE_VALUES[place]);
        sum.merge(total, 0, part, 0);
      }
      for (const { aggregate, place } of results) into[place] = aggregate.result(total, 0);
    },
  };
}
