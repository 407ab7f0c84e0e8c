import { boundaryAtOrBefore } from '../time.js';
import type { Plan, Steps } from './plan.js';

/** The last instant that a plan owes to its readings: the last boundary whose window holds one, through any roll-ups. */
export function horizonOf(plan: Plan, lastReadingMs: (stream: string) => number): number {
  if (plan.kind === 'source') return lastReadingMs(plan.stream);
  const inputMs = horizonOf(plan.input, lastReadingMs);
  const steps = stepsOf(plan);
  if (steps === undefined) return inputMs;
  return Math.max(inputMs, boundaryAtOrBefore(inputMs - steps.lagMs + steps.rangeMs, steps.slideMs));
}

function stepsOf(plan: Plan): Steps | undefined {
  if (plan.kind === 'panes') return plan.steps;
  return plan.kind === 'window' && plan.lifetime.kind === 'stepped' ? plan.lifetime : undefined;
}
