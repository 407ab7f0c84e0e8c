import type { Row, Value } from '../values.js';

/**
 * One group's state over a stretch of time, as numbers, text and bytes that mean the same in any engine with the same plan.
 * Panes of one group merge into the pane of all their time, which results cannot: a mean has lost its count.
 */
export interface Pane {
  /** The fingerprint of the step that made it. */
  readonly plan: string;
  readonly key: readonly Value[];
  readonly start: number;
  readonly end: number;
  /** One for each aggregate: see `encodeState`. It is null where an earlier one has the same state. */
  readonly states: readonly unknown[];
  /** Where windows overlap: the same for just the time since the window before ended. */
  readonly fresh?: readonly unknown[] | undefined;
  /** It is the group that gathers the keys past a limit. */
  readonly overflow?: true | undefined;
  /** A bit for each of `METHODS` by which its rows were not simply all that there were. */
  readonly doubts?: number | undefined;
}

/** Where a result carries its pane, if the host has asked for it. Neither JSON nor CBOR sees a symbol. */
export const PANE: unique symbol = Symbol('pane');

/** Finds the pane behind a row of a query, which is to be asked of its rows in order. `shown` is the row as its result has it. */
export type PaneFinder = (rows: Float64Array, at: number, shown: Row) => Pane | undefined;
