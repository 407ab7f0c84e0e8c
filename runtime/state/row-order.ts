import { OVERFLOW } from '../estimates/estimate.js';
import type { EstimatePool } from '../estimates/pool.js';
import type { SortKey } from '../planning/plan.js';
import { HEADER_WIDTH } from '../rows.js';
import { isNull, isSame } from '../values.js';
import type { TextPool } from './text-pool.js';

/** Negative, zero or positive, as the first row comes before, with or after the second. */
export type RowOrder = (rows: Float64Array, at: number, others: Float64Array, otherAt: number) => number;

function ascending(index: number): SortKey {
  return { index, isText: false, isDescending: false, nullsFirst: true };
}

/**
 * By the keys alone. With a `width`, ties are then settled by every column, so that only equal rows are level.
 * An estimate goes by its value, and then by its handle.
 */
export function rowOrder(
  keys: readonly SortKey[],
  { texts, estimates }: { readonly texts: TextPool; readonly estimates: EstimatePool },
  width = 0,
): RowOrder {
  const rest = Array.from({ length: width }, (_, index) => ascending(index)).filter(
    ({ index }) => !keys.some((key) => key.index === index),
  );
  const all = [...keys, ...rest];
  const compare = (value: number, other: number, { isText, isDescending, nullsFirst }: SortKey): number => {
    if (isSame(value, other)) return 0;
    if (isNull(value) || isNull(other)) return isNull(value) === nullsFirst ? -1 : 1;
    return (isText ? texts.compare(value, other) < 0 : value < other) === isDescending ? 1 : -1;
  };
  return (rows, at, others, otherAt) => {
    for (const key of all) {
      const value = rows[at + HEADER_WIDTH + key.index];
      const other = others[otherAt + HEADER_WIDTH + key.index];
      if (isSame(value, other)) continue;
      if (!(value >= OVERFLOW || other >= OVERFLOW)) return compare(value, other, key);
      return compare(estimates.point(value), estimates.point(other), key) || (isNull(value) || value < other ? -1 : 1);
    }
    return 0;
  };
}
