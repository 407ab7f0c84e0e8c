import type { Doubts } from '../aggregates/estimator.js';

/** What a group keeps of its rows so as to give some of its aggregates. Its fields start at `slot` in the group's record. */
export interface Keeper {
  readonly width: number;
  /** The fields are all 0 before this. */
  create?(groups: Float64Array, slot: number): void;
  /** Takes in a row, or takes it out if its COUNT is negative. */
  change(groups: Float64Array, slot: number, rows: Float64Array, at: number): void;
  /** Writes each of its results at its place in `into`. */
  results(groups: Float64Array, slot: number, into: Float64Array, doubts: Doubts | undefined): void;
  /** For rows that never leave: moves them all to the slot of another group or, if that is NONE, drops them. */
  moveOut?(groups: Float64Array, slot: number, intoSlot: number): void;
  /** For one that holds values which a synopsis could stand for: how many it has in all groups, and how to trade them in. */
  exactValues?(): number;
  condense?(groups: Float64Array, slot: number): void;
}
