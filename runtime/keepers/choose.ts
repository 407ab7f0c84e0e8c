import type { Aggregate } from '../aggregates/aggregate.js';
import { aggregateOf, type PlacedCall, summaryOf } from '../aggregates/calls.js';
import { Extreme } from '../aggregates/extreme.js';
import { mean, sum } from '../aggregates/sum.js';
import type { EvaluationContext } from '../expressions/evaluate.js';
import type { AggregateCall, Discipline } from '../planning/plan.js';
import { offsetOfColumn } from '../rows.js';
import { queued, running, undominated } from './in-order.js';
import type { Keeper } from './keeper.js';
import { quantiles, summarised } from './sorted.js';
import { summed } from './summed.js';

/** A way to keep calls. Those with the same `shares` go in one keeper. */
interface Method {
  readonly shares: string;
  create(calls: readonly PlacedCall[]): Keeper;
}

/** For each call, the keeper that holds least, given how rows leave the group. */
export function chooseKeepers(
  calls: readonly AggregateCall[],
  discipline: Discipline,
  context: EvaluationContext,
): Keeper[] {
  const chosen = new Map<string, { method: Method; calls: PlacedCall[] }>();
  calls.forEach((call, place) => {
    const method = methodFor({ call, place }, discipline, context);
    chosen.set(method.shares, { method, calls: [...(chosen.get(method.shares)?.calls ?? []), { call, place }] });
  });
  return [...chosen.values()].map(({ method, calls: shared }) => method.create(shared));
}

function methodFor({ call, place }: PlacedCall, discipline: Discipline, context: EvaluationContext): Method {
  const { account } = context;
  const aggregate = aggregateOf(call, context);
  const operands = call.operands.map(({ index }) => index);
  if (aggregate === undefined)
    return { shares: `quantiles ${call.isDistinct} ${operands}`, create: (calls) => quantiles(calls, context) };
  const sorted = (shares: string): Method => ({ shares, create: (calls) => summarised(calls, context) });
  if (call.isDistinct) return sorted(`distinct ${operands}`);
  if (call.order.length > 0) return sorted(`ordered ${call.order}`);
  if (discipline === 'append-only' || aggregate.isReversible)
    return { shares: 'running', create: (calls) => running(summaryOf(calls, context)) };
  if (discipline === 'general') return sorted('unordered');
  if (aggregate instanceof Extreme) {
    return {
      shares: `extreme ${place}`,
      create: () => undominated(aggregate, offsetOfColumn(operands[0]), place, account),
    };
  }
  if (aggregate === sum || aggregate === mean) {
    const resultOf = (placed: PlacedCall) => ({
      aggregate: aggregateOf(placed.call, context) as Aggregate,
      place: placed.place,
    });
    return {
      shares: `summed ${operands}`,
      create: (calls) => summed(offsetOfColumn(operands[0]), calls.map(resultOf), account),
    };
  }
  return { shares: 'queued', create: (calls) => queued(summaryOf(calls, context), account) };
}
