import type { Aggregate } from '../aggregates/aggregate.js';
import {
  type AggregateContext,
  aggregateOf,
  mergeableOf,
  type PlacedCall,
  placed,
  summaryOf,
} from '../aggregates/calls.js';
import { Estimator } from '../aggregates/estimator.js';
import { Extreme } from '../aggregates/extreme.js';
import { mean, sum } from '../aggregates/sum.js';
import { widened } from '../estimates/estimate.js';
import type { AggregateCall, Discipline } from '../planning/plan.js';
import { offsetOfColumn } from '../rows.js';
import { queued, running, undominated } from './in-order.js';
import type { Keeper } from './keeper.js';
import { condensable, quantiles, rescanned, type SortedKeeper, summarised } from './sorted.js';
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
  context: AggregateContext,
  isSampling: (() => boolean) | undefined,
): Keeper[] {
  const summarising = (shared: readonly PlacedCall[]): Keeper =>
    running(new Estimator(shared, context, { mayBlur: false, isSampling }));
  const chosen = new Map<string, { method: Method; calls: PlacedCall[] }>();
  for (const call of placed(calls)) {
    const method = methodFor(call, discipline, context, summarising);
    chosen.set(method.shares, { method, calls: [...(chosen.get(method.shares)?.calls ?? []), call] });
  }
  return [...chosen.values()].map(({ method, calls: shared }) => method.create(shared));
}

function methodFor(
  { call, place }: PlacedCall,
  discipline: Discipline,
  context: AggregateContext,
  summarising: Method['create'],
): Method {
  const { account, functions } = context;
  const operands = call.operands.map(({ index }) => index);
  const plain = (shares: string, create: Method['create']): Method => ({
    shares,
    create: (calls) => withoutBounds(create(calls), calls, context),
  });
  const definition = functions.aggregate(call.name);
  const mergeable = mergeableOf(call, functions);
  const synopsis = mergeable?.synopsis ?? definition.synopsis;
  if (synopsis !== undefined || call.isDistinct) {
    const neverLeave = discipline === 'append-only' && mergeable !== undefined;
    if (neverLeave && synopsis?.pairsMax(call.constants) !== Infinity)
      return { shares: 'running', create: summarising };
    const tells = synopsis?.tells ?? 'distinct';
    const exact = (calls: readonly PlacedCall[]): SortedKeeper =>
      withoutBounds(SORTED[tells](calls, context), calls, context);
    return {
      shares: `${tells} ${call.isDistinct} ${neverLeave} ${operands}`,
      create: neverLeave ? (calls) => condensable(exact(calls), summarising(calls), context) : exact,
    };
  }
  const sorted = (shares: string): Method => plain(shares, (calls) => summarised(calls, context));
  if (call.order.length > 0) return sorted(`ordered ${call.order}`);
  const aggregate = aggregateOf(call, definition, context);
  if (discipline === 'append-only' || aggregate.isReversible) return { shares: 'running', create: summarising };
  if (discipline === 'general') return sorted('unordered');
  if (aggregate instanceof Extreme)
    return plain(`extreme ${place}`, () => undominated(aggregate, offsetOfColumn(operands[0]), place, account));
  if (aggregate === sum || aggregate === mean) {
    const resultOf = (each: PlacedCall): { aggregate: Aggregate; place: number } => ({
      aggregate: aggregateOf(each.call, functions.aggregate(each.call.name), context),
      place: each.place,
    });
    return plain(`summed ${operands}`, (calls) => summed(offsetOfColumn(operands[0]), calls.map(resultOf), account));
  }
  return plain('queued', (calls) => queued(summaryOf(calls, context), account));
}

/** Where all the values are held anyway, a distinct count is exact however it is asked for. */
function distinctValues(calls: readonly PlacedCall[], context: AggregateContext): SortedKeeper {
  const exactly = ({ call, place }: PlacedCall): PlacedCall => ({
    call: call.name === 'APPROX_COUNT_DISTINCT' ? { ...call, name: 'COUNT', isDistinct: true } : call,
    place,
  });
  return summarised(calls.map(exactly), context);
}

const SORTED = { quantile: quantiles, distinct: distinctValues, values: rescanned };

/** For a keeper that has no evidence by which to bound its results, where its rows are not all that they should be. */
function withoutBounds<Kind extends Keeper>(
  keeper: Kind,
  calls: readonly PlacedCall[],
  { estimates }: AggregateContext,
): Kind {
  const results: Keeper['results'] = (groups, slot, into, doubts) => {
    keeper.results(groups, slot, into, undefined);
    if (doubts === undefined) return;
    for (const { place } of calls)
      into[place] = estimates.wrap(widened(estimates.open(into[place]), doubts.gap ?? 'sampling', Infinity, Infinity));
  };
  return { ...keeper, results };
}
