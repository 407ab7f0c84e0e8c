/** What a group keeps of its rows so as to give some of its aggregates. Its fields start at `slot` in the group's record. */
export interface Keeper {
  readonly width: number;
  /** The fields are all 0 before this. */
  create?(groups: Float64Array, slot: number): void;
  /** Takes in a row, or takes it out if its COUNT is negative. */
  change(groups: Float64Array, slot: number, rows: Float64Array, at: number): void;
  /** Writes each of its results at its place in `into`. */
  results(groups: Float64Array, slot: number, into: Float64Array): void;
}
