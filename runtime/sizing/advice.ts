/** What to declare or rewrite so that a step has a bound. */
import { mergeableOf } from '../aggregates/calls.js';
import type { Functions } from '../functions/registry.js';
import { declaredBehind } from '../planning/origins.js';
import { isAggregation, type Plan } from '../planning/plan.js';
import type { Sizes } from './sizes.js';

const BY_RANGE = 'or hold whole-number columns to a range in WHERE';

export function adviceFor(plan: Plan, sizes: Sizes, functions: Functions): string {
  const unrated = sizes.streamsBehind(plan).filter((stream) => sizes.schemaOf(stream).limits.rate === undefined);
  const declareRate =
    unrated.length > 0
      ? `declare RATE n PER SECOND on ${unrated.join(' and ')}`
      : 'its input can change at any rate; aggregate it over a window with a SLIDE first';
  const { keyLimits } = sizes.of(plan);
  if (plan.kind === 'editions')
    return `it keeps the rows of every gateway; declare KEY … LIMIT n on ${sizes.streamsBehind(plan).join(' and ')}`;
  if (plan.kind === 'session') return 'a session may never close; use a window with a RANGE';
  if (plan.kind === 'window')
    return `${declareRate}, or add a SLIDE so that an aggregate keeps summaries in place of rows`;
  if (keyLimits?.keysMax === Infinity)
    return `it keeps something for every key; ${declareKey(plan, sizes)}, ${BY_RANGE}`;
  if (plan.kind === 'join' && plan.forgets?.every(({ afterMs }) => afterMs !== null)) return declareRate;
  if (plan.kind === 'attach' || plan.kind === 'threshold')
    return 'it keeps the readings of a stream with no window; give it one, since only an inner join can let them go by time';
  if (plan.kind === 'join')
    return `it keeps the readings of a stream with no window; give it one, add WITHIN or a condition on time, ${BY_RANGE}`;
  if (!isAggregation(plan))
    return plan.kind === 'entries' ? declareRate : 'it keeps the rows of a stream with no window; give it one';
  const listsValues = plan.calls.some(
    (call) => call.isDistinct || mergeableOf(call, functions)?.synopsis?.pairsMax(call.constants) === Infinity,
  );
  if (!listsValues) return plan.kind === 'group' ? 'it keeps every value; give the stream a window' : declareRate;
  return `it keeps every different value; use APPROX_PERCENTILE or APPROX_COUNT_DISTINCT${plan.kind === 'group' ? '' : `, or ${declareRate}`}`;
}

function declareKey(plan: Plan, sizes: Sizes): string {
  const [input] = plan.inputs;
  const columns = 'partition' in plan ? plan.partition : 'keys' in plan ? plan.keys : [...input.names.keys()];
  const declared = columns.flatMap((column) => (typeof column === 'number' && declaredBehind(input, column)) || []);
  const names = declared.filter((each) => each.plan.kind === 'source').map((each) => each.plan.names[each.column]);
  return `declare KEY ${names.length > 1 ? `(${names.join(', ')})` : (names[0] ?? '…')} LIMIT n on ${sizes.streamsBehind(plan).join(' and ')}`;
}
