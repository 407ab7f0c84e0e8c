/**
 * A value that is not exact travels in the place of the value itself, as a handle into the `EstimatePool`. So exact rows pay
 * nothing, and windows, joins and views carry an estimate without knowing it. Only what computes with values opens one.
 */
import { isNull, NULL } from '../values.js';

/** Handles lie side by side in a range of huge numbers that no reading has any reason to be in. */
export const FIRST_HANDLE: number = 1.6180339887 * 2 ** 1000;
export const HANDLE_STEP: number = 2 ** 948;

/** The key of the group that gathers the keys past a limit. It is a NULL that can be told from the others. */
export const OVERFLOW: number = FIRST_HANDLE - HANDLE_STEP;

/** Why a value is not exact. */
export const METHODS = [
  'panes',
  'ddsketch',
  'hyperloglog',
  'misra-gries',
  'reservoir',
  'sampling',
  'overflow',
  'truncation',
] as const;

export type Method = (typeof METHODS)[number];

export interface Estimate {
  readonly value: number;
  /** Infinite where they are unknown. */
  readonly low: number;
  readonly high: number;
  /** The chance that the true value lies outside the bounds. */
  readonly risk: number;
  /** A bit for each of `METHODS` that had a part in it; none for an exact value. */
  readonly methods: number;
  /** Where the time that it covers starts, and how far behind the present it ends; NULL if that is its window's own. */
  readonly startMs: number;
  readonly delayMs: number;
}

export function bitOf(method: Method): number {
  return 1 << METHODS.indexOf(method);
}

export function exactly(value: number): Estimate {
  return { value, low: value, high: value, risk: 0, methods: 0, startMs: NULL, delayMs: NULL };
}

/** Moves the bounds out by so much, for one more reason. */
export function widened(estimate: Estimate, method: Method, below: number, above: number, risk = 0): Estimate {
  const { low, high, methods } = estimate;
  return {
    ...estimate,
    low: isNull(low - below) ? -Infinity : low - Math.max(0, below),
    high: isNull(high + above) ? Infinity : high + Math.max(0, above),
    risk: estimate.risk + risk,
    methods: methods | bitOf(method),
  };
}

const GAPS = bitOf('overflow') | bitOf('truncation');

export function lacksRows({ methods }: Estimate): boolean {
  return (methods & GAPS) !== 0;
}

/**
 * Whether it is exact for the rows that it had, and only lacks others. Nothing is known of those, so an alert goes by its
 * value, as it does for any window that has just started.
 */
export function isOnlyIncomplete({ methods }: Estimate): boolean {
  return (methods & ~GAPS) === 0;
}
