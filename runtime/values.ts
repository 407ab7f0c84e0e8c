export type ColumnType = 'INT' | 'REAL' | 'TEXT' | 'BOOLEAN' | 'TIMESTAMP';

/** The type of an expression. A bare NULL has its own, which fits anywhere. */
export type Type = ColumnType | 'NULL';

/** A value as programs see it. Timestamps are Unix milliseconds. */
export type Value = number | string | boolean | null;

/** The results of APPROX_TOP_K, HISTOGRAM and SAMPLE are lists and objects. */
export type Row = Record<string, Value | object>;

export const COLUMNS_MAX = 256;

export interface Column {
  readonly name: string;
  readonly type: Type;
}

/**
 * Inside the engine every value is a double: booleans are 0 and 1, text is a handle into the `TextPool`, and NULL is
 * NaN. One representation lets all state live in typed arrays, and arithmetic carries NULL through by itself.
 */
export const NULL: number = Number.NaN;

export function isNull(value: number): boolean {
  return Number.isNaN(value);
}

/** Equality as GROUP BY sees it: NULL is the same as NULL. */
export function isSame(left: number, right: number): boolean {
  return left === right || (isNull(left) && isNull(right));
}

export function finiteOrNull(value: number): number {
  return Number.isFinite(value) ? value : NULL;
}
