import type { Node } from '../graph.js';
import { Sample } from '../operators/sample.js';
import { SECOND_MS } from '../time.js';
import { DEGRADATIONS, type Degradation } from './status-stream.js';

/** A lapse counts as over only this long after its last trace, so that one which comes and goes is one event. */
const LINGER_MS = 10 * SECOND_MS;

export const DESCRIPTIONS: Readonly<Record<Degradation, string>> = {
  synopses: 'its quantiles and distinct counts come from synopses, with bounds',
  panes: 'its window is folded into panes, and its results have bounds',
  sampled: 'the gateway is short of time, so its readings are sampled',
  overflow: 'it has more keys than its limit or its memory allows, and cannot keep the new ones apart',
  truncated: 'its rows do not fit, so the oldest leave early',
};

/** A bit for each of `DEGRADATIONS` that a step has taken lately, or at any time since this was last asked. */
export function degradationsOf({ lapses, operator, outlet }: Node, isFolded: boolean, nowMs: number): number {
  const throughMs = outlet.throughMs ?? nowMs;
  const sinceMs = Math.min(throughMs - LINGER_MS, lapses.lookedAtMs);
  lapses.lookedAtMs = throughMs;
  return (
    Number(lapses.isCondensed) |
    (Number(lapses.isBlurred || isFolded) << 1) |
    (Number(operator instanceof Sample && operator.weight > 1) << 2) |
    (Number(lapses.mergedUntilMs > sinceMs) << 3) |
    (Number(lapses.droppedUntilMs > sinceMs) << 4)
  );
}

export function namesIn(degradations: number): Degradation[] {
  return DEGRADATIONS.filter((_, bit) => degradations & (1 << bit));
}

/** With these an alert may miss a breach. With the others it has bounds, and fires on those. */
export function blinds(degradation: Degradation): boolean {
  return degradation === 'overflow' || degradation === 'truncated';
}
