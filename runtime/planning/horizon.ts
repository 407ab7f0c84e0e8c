import { Calendar } from '../calendar.js';
import { overPlans, type Plan } from './plan.js';

/** The last instant that a plan owes to its readings: the last boundary or session that holds one, roll-ups included. */
export function horizons(lastReadingMs: (stream: string) => number): (plan: Plan) => number {
  return overPlans((plan, of) => {
    if (plan.kind === 'source') return lastReadingMs(plan.name);
    const inputMs = Math.max(-Infinity, ...plan.inputs.map(of));
    if (inputMs === -Infinity) return inputMs;
    if (plan.kind === 'session') return inputMs + plan.gapMs;
    const window = plan.kind === 'window' ? plan.lifetime : plan;
    if (window.kind !== 'stepped' && window.kind !== 'panes' && window.kind !== 'until-boundary') return inputMs;
    const calendar = new Calendar(window.steps);
    const lastMs =
      'lagMs' in window ? calendar.boundaryAtOrBefore(calendar.boundaryWithout(inputMs - window.lagMs) - 1) : inputMs;
    const delayMs = window.kind === 'panes' ? 0 : window.delayMs;
    // A delayed window is reported at the first boundary after it takes effect.
    return Math.max(inputMs, delayMs === 0 ? lastMs : calendar.boundaryAfter(calendar.delayed(lastMs, delayMs) - 1));
  });
}
