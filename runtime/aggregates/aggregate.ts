/** A state as numbers, text and bytes alone, which CBOR carries as it is. */
export type Encoded = Readonly<Record<string, unknown>>;

/** Rows that lie side by side, and the record into which each goes. */
export interface Run {
  rows: Float64Array;
  start: number;
  stride: number;
  length: number;
  readonly recordAts: Int32Array;
}

/**
 * An aggregate, defined once for every place that needs one. Its state is `width` doubles somewhere in an array.
 *
 * No float is subtracted: windows that lose rows merge the states that remain, so a spike that has left leaves no
 * rounding error behind.
 */
export interface Aggregate {
  readonly width: number;

  /** Whether `merge` gives the same result with its two sides swapped. It is always associative. */
  readonly commutes: boolean;

  /** Whether adding a row with a negative COUNT takes it out again exactly. */
  readonly isReversible?: boolean;

  /** Aggregates of one operand that have the same word here have the same state, which is then kept once. */
  readonly sharesAs?: string;

  /** Which fields of its state are handles of text, which mean nothing to another engine. */
  readonly holdsText?: readonly boolean[];

  /** How many of its first fields are counts, which a state from elsewhere is tested for. */
  readonly countFields?: number;

  empty(state: Float64Array, at: number): void;

  /**
   * Adds the value `valueOffset` into each row, which may be NULL, to the state `stateOffset` into that row's record,
   * as often as the row's COUNT says. `otherOffset` is that of the second operand, if it has one.
   * Each aggregate has this loop to itself: a call a value costs more than the adding. So does an import, which V8 loads
   * and checks anew at each use, so the commonest loops use none.
   */
  add(records: Float64Array, stateOffset: number, run: Run, valueOffset: number, otherOffset: number): void;

  /** Folds a later state into an earlier one. */
  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void;

  /** It may be an estimate. */
  result(state: Float64Array, at: number): number;

  /** How many values the state stands for. */
  countOf?(state: Float64Array, at: number): number;

  /** For a state that is more than a list of values: the same as numbers, text and bytes alone. */
  encode?(state: Float64Array, at: number): Encoded;

  /** Folds in what `encode` gave, in this engine or another. Returns false if it is malformed. */
  mergeEncoded?(state: Float64Array, at: number, encoded: Encoded): boolean;

  /** For a state that grows, and so owns memory elsewhere: gives that back. */
  release?(state: Float64Array, at: number): void;

  /** For the same: true while every one of its states is empty, so that none need be visited. */
  readonly isUnused?: boolean;

  /** For the same: makes it no larger than its operator's precision now allows. */
  condense?(state: Float64Array, at: number): void;
}
