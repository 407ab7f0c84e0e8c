/** A gathered stream tells of each window once. These readers are let hear its revisions too, so that a straggler is not missed. */
import { makePlan, overPlans, type Plan, withInputs } from '../planning/plan.js';

/** Each takes a row by itself, and keeps nothing of it. */
const PASSING: readonly Plan['kind'][] = ['stream', 'filter', 'project', 'stamp', 'union', 'verdict'];

/** For the plan of a view or an alert. */
export function withRevisions(plan: Plan): Plan {
  const repeating = overPlans<Plan>((step, of) => {
    if (step.kind === 'gathered' && step.steps !== undefined)
      return makePlan(
        { kind: 'gathered', columns: step.columns, steps: step.steps, repeats: true },
        step.inputs,
        step.names,
      );
    if (step.kind === 'attach' && step.probes) return over(step, step.inputs.with(0, of(step.inputs[0])));
    return PASSING.includes(step.kind) ? over(step, step.inputs.map(of)) : step;
  });
  const revised = overPlans<Plan>((step, of) => {
    if (step.kind === 'stream') return step;
    const inputs = step.inputs.map(of);
    return over(step, goesByLatest(step) ? inputs.with(0, repeating(inputs[0])) : inputs);
  });
  return { ...revised(plan), names: plan.names };
}

/** Whether a step would come to no harm from being given a row again. */
function goesByLatest(step: Plan): boolean {
  return (
    step.kind === 'reading-alert' ||
    step.kind === 'silence-alert' ||
    (step.kind === 'rows' && step.size === 1 && step.slide === 1)
  );
}

function over(step: Plan, inputs: readonly Plan[]): Plan {
  const isSame = inputs.every(({ fingerprint }, place) => fingerprint === step.inputs[place].fingerprint);
  return isSame ? step : withInputs(step, inputs);
}
