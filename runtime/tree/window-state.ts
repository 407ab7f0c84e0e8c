import type { Pane } from '../partials/pane.js';

export type Group = Omit<Pane, 'plan' | 'start' | 'end'>;

/** All of a stepped aggregate's groups over one window, or over a span of several. It may have none. */
export interface WindowState {
  readonly start: number;
  readonly end: number;
  /** How many readings it stands for, by which the fuller of two is known. */
  readonly readings: number;
  /** Some gateway in it started during the window, or was down for part of it. */
  readonly isPartial: boolean;
  readonly groups: readonly Group[];
}

/** How many gateways are in a result, how many of those had readings for it, and how many have inputs. */
export interface Coverage {
  heard: number;
  withData: number;
  expected: number;
}

/** The one that lacks more gateways, or else has fewer. */
export function worseCoverage(left: Coverage, right: Coverage): Coverage {
  const order = left.expected - left.heard - (right.expected - right.heard) || right.heard - left.heard;
  return order > 0 || (order === 0 && left.withData >= right.withData) ? left : right;
}
