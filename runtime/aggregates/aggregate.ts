/**
 * An aggregate, defined once for every place that needs one. Its state is `width` doubles somewhere in an array.
 *
 * Nothing here subtracts: windows that lose rows merge the states that remain, so a spike that has left leaves no
 * rounding error behind.
 */
export interface Aggregate {
  readonly width: number;

  /** Whether `merge` gives the same result with its two sides swapped. It is always associative. */
  readonly commutes: boolean;

  empty(state: Float64Array, at: number): void;

  /**
   * Adds `values[valueAt]`, which may be NULL. The value is passed by position because V8 allocates a box for a
   * double that crosses a call which it cannot inline.
   */
  add(state: Float64Array, at: number, values: Float64Array, valueAt: number): void;

  /** Folds a later state into an earlier one. */
  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void;

  result(state: Float64Array, at: number): number;
}
