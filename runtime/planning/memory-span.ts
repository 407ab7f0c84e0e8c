import { HOUR_MS } from '../time.js';
import type { Plan } from './plan.js';

/** For how long after a row has come a step's output can still depend on it, besides for as long as it stays in the input. */
export function memoryMsOf(plan: Plan): number {
  const isEndless = plan.inputs.some(({ discipline, streams }) => discipline === 'append-only' && streams.length > 0);
  switch (plan.kind) {
    case 'window': {
      const { lifetime } = plan;
      if (lifetime.kind === 'sliding') return lifetime.rangeMs + lifetime.delayMs;
      return lifetime.steps.slideMs + lifetime.delayMs + (lifetime.kind === 'stepped' ? lifetime.steps.rangeMs : 0);
    }
    case 'entries':
      return plan.delayMs;
    case 'extremes':
    case 'folded':
      return plan.rangeMs;
    case 'panes':
      return plan.steps.rangeMs + (plan.steps.zone === undefined ? 0 : HOUR_MS);
    case 'group':
      return plan.resets === undefined ? (isEndless ? Infinity : 0) : plan.resets.slideMs + HOUR_MS;
    case 'join':
      return isEndless ? Math.max(...plan.inputs.map((_, input) => plan.forgets?.[input].afterMs ?? Infinity)) : 0;
    case 'attach':
      return isEndless && plan.inputs[1].streams.length > 0 && !plan.probes ? Infinity : 0;
    case 'rows':
    case 'session':
    case 'tally':
    case 'top':
    case 'keep':
      return isEndless ? Infinity : 0;
    default:
      return 0;
  }
}
