import { mergeableOf } from '../aggregates/calls.js';
import type { Functions } from '../functions/registry.js';
import type { Aggregation, Plan } from '../planning/plan.js';
import { ARRAY_BYTES } from '../state/memory.js';
import { countOf, keyLimitsOf } from './domains.js';
import { distinctRows, type Flow, scaled, times, within } from './flow.js';
import type { Sizing } from './size.js';

/** The panes for each key that a query may fold its window into without passing what it was foretold to need. */
const FOLDED_PANES_ALLOWED = 32;
/** A block may be twice as long as it needs to be, and a pair is two doubles. */
const PAIR_BYTES = 32;
const BLOCK_BYTES = ARRAY_BYTES + 256;

export function sizeAggregation(plan: Plan & Aggregation, input: Flow, functions: Functions): Sizing {
  const keyDomains = plan.keys.map((column) => input.domains[column]);
  const uniqueBy = [...plan.keys.keys()];
  const synopses = plan.calls.flatMap((call) => {
    const synopsis = (mergeableOf(call, functions) ?? functions.aggregate(call.name)).synopsis;
    const values = countOf(call.operands.map(({ index }) => input.domains[index]));
    return synopsis === undefined
      ? []
      : { pairsMax: synopsis.pairsMax(call.constants), values: synopsis.tells === 'values' ? Infinity : values };
  });
  /** For so many states, which have so many rows between them. */
  const blockBytes = (states: number, rows: number): number =>
    synopses.reduce(
      (bytes, { pairsMax, values }) =>
        bytes + states * BLOCK_BYTES + PAIR_BYTES * Math.min(times(states, Math.min(pairsMax, 2 * values)), 2 * rows),
      0,
    );
  const withKeys = (most: number) => {
    const keyLimits = keyLimitsOf(keyDomains, most);
    return { keyLimits, groups: plan.keys.length === 0 ? 1 : keyLimits.keysMax + 1 };
  };

  if (plan.kind === 'panes') {
    const { rangeMs, slideMs } = plan.steps;
    const { idleMs } = keyLimitsOf(keyDomains);
    const reachMs = Math.max(rangeMs, slideMs) + slideMs;
    const { keyLimits, groups } = withKeys(within(input.gains, reachMs + (idleMs < Infinity ? idleMs : reachMs)));
    const rows = within(input.gains, reachMs);
    const panesEach = rangeMs <= slideMs ? 0 : (rangeMs % slideMs === 0 ? 1 : 2) * Math.ceil(rangeMs / slideMs);
    const records = groups + Math.min(times(groups, panesEach), rows) + 2;
    return {
      keyLimits,
      records,
      otherBytes: blockBytes(records, rows) + (panesEach > 0 ? blockBytes(2, rows) : 0),
      rows: Infinity,
      rowsEach: groups,
      gains: { perMs: groups / slideMs, burst: groups },
    };
  }
  const gains = scaled(input.gains, 2);
  if (plan.kind === 'extremes' || plan.kind === 'folded') {
    const rows = within(input.gains, plan.rangeMs);
    const { keyLimits, groups } = withKeys(rows);
    if (plan.kind === 'extremes') return { keyLimits, rows: groups, gains, uniqueBy, records: rows + groups };
    const records = 3 * groups + Math.min(groups * FOLDED_PANES_ALLOWED, rows);
    return { keyLimits, rows: groups, gains, uniqueBy, records, otherBytes: blockBytes(records, 3 * rows) };
  }
  // Within an instant, the groups that have emptied are still there beside the new ones.
  const { keyLimits, groups } = withKeys(2 * input.rows);
  const common = { keyLimits, rows: Math.min(groups, input.rows + 1), gains, uniqueBy };
  const { discipline } = plan.inputs[0];
  if (discipline !== 'append-only')
    return {
      ...common,
      records: discipline === 'general' ? distinctRows(input) : input.rows,
      otherBytes: blockBytes(1, input.rows),
    };
  const listed = plan.calls.filter(
    ({ isDistinct, order, name, constants }) =>
      isDistinct || order.length > 0 || functions.aggregate(name).synopsis?.pairsMax(constants) === Infinity,
  );
  const valuesOf = ({ operands, order }: Aggregation['calls'][number]): number =>
    countOf([...order, ...operands.map(({ index }) => index)].map((column) => input.domains[column]));
  return {
    ...common,
    records: times(groups, Math.max(1, ...listed.map(valuesOf))),
    otherBytes: blockBytes(groups, Infinity),
  };
}
