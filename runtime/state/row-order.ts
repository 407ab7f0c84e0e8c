import type { SortKey } from '../planning/plan.js';
import { HEADER_WIDTH } from '../rows.js';
import { isNull } from '../values.js';
import type { TextPool } from './text-pool.js';

/** Negative, zero or positive, as the first row comes before, with or after the second. */
export type RowOrder = (rows: Float64Array, at: number, others: Float64Array, otherAt: number) => number;

function ascending(index: number): SortKey {
  return { index, isText: false, isDescending: false, nullsFirst: true };
}

/** By the keys alone. With a `width`, ties are then settled by every column, so that only equal rows are level. */
export function rowOrder(keys: readonly SortKey[], texts: TextPool, width = 0): RowOrder {
  const rest = Array.from({ length: width }, (_, index) => ascending(index)).filter(
    ({ index }) => !keys.some((key) => key.index === index),
  );
  const all = [...keys, ...rest];
  return (rows, at, others, otherAt) => {
    for (let place = 0; place < all.length; place++) {
      const { index, isText, isDescending, nullsFirst } = all[place];
      const value = rows[at + HEADER_WIDTH + index];
      const other = others[otherAt + HEADER_WIDTH + index];
      if (value === other) continue;
      if (!isNull(value) && !isNull(other))
        return (isText ? texts.compare(value, other) < 0 : value < other) === isDescending ? 1 : -1;
      if (isNull(value) !== isNull(other)) return isNull(value) === nullsFirst ? -1 : 1;
    }
    return 0;
  };
}
