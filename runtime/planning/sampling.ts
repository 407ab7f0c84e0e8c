/** Where a plan can go on with a sample of its readings, and still put bounds on what it gives. */
import { declaredBehind } from './origins.js';
import { makePlan, overPlans, type Plan } from './plan.js';

const ROW_WISE: readonly Plan['kind'][] = ['filter', 'project', 'stream', 'store', 'entries'];

function isOfOneStream(plan: Plan): boolean {
  return plan.kind === 'source' || (ROW_WISE.includes(plan.kind) && isOfOneStream(plan.inputs[0]));
}

/**
 * Puts a sampling step on rows that are each one reading, so that a COUNT above 1 can only be a weight. It tells quiet
 * sensors from busy ones by the stream's KEY, or failing that by the `otherwise` columns.
 */
export function sampled(plan: Plan, priority: number | undefined, otherwise: readonly number[] = []): Plan {
  if (priority === undefined || !isOfOneStream(plan)) return plan;
  const own = [...plan.names.keys()].filter((index) => {
    const declared = declaredBehind(plan, index);
    return declared?.plan.kind === 'source' && declared.plan.key.includes(declared.column);
  });
  return makePlan({ kind: 'sample', priority, keys: own.length > 0 ? own : otherwise }, [plan]);
}

/** Whether a step may give rows with weights, as those that are forwarded from other gateways may have too. */
export function isWeighted(top: Plan): boolean {
  return overPlans<boolean>((plan, of) => {
    if (plan.kind === 'sample' || (plan.kind === 'gathered' && plan.steps === undefined)) return true;
    return ['filter', 'project', 'stamp', 'stream', 'union'].includes(plan.kind) && plan.inputs.some(of);
  })(top);
}

/** Whether a step's rows may come with weights. */
export function isSampled({ inputs: [input] }: Plan): boolean {
  return isWeighted(input);
}
