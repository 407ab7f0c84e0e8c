/** How the flat states of one group, from many origins, become the results of its aggregates. */
import type { Functions } from '../../runtime/functions/registry.js';
import type { AggregateCall } from '../../runtime/planning/plan.js';
import type { FlatLayout, Role } from '../../runtime/tree/flat-layout.js';
import { finite, type Term } from './expressions.js';
import { quoteName, spellValue, TYPES } from './spelling.js';

type Parts = Readonly<Record<Role, string>>;

export interface Merging {
  /** Over the partials `p` of a group: the least of each pivot, about which all their squares are then summed. */
  readonly pivots: readonly string[];
  /** Over those, and their pivots `c`. Each has the name of the column that it merges. */
  readonly totals: readonly string[];
  /** For each column of bins, the quantiles over its pairs `weir_pair`. */
  readonly quantiles: ReadonlyMap<string, readonly string[]>;
  /** The keys and the calls' results, over the totals and the quantiles. */
  readonly terms: readonly Term[];
}

export function mergingOf(layout: FlatLayout, functions: Functions): Merging {
  const [pivots, totals] = [new Set<string>(), new Set<string>()];
  const quantiles = new Map<string, string[]>();
  const results = layout.route.panes.calls.map((call, place): Term => {
    const parts = Object.fromEntries(
      Object.entries(layout.parts[place]).map(([role, name]) => [role, quoteName(name)]),
    );
    for (const [role, name] of Object.entries(parts))
      if (role !== 'bins' && role !== 'pivot') totals.add(`${totalOf(role as Role, parts as Parts)} AS ${name}`);
    if (parts.pivot !== undefined)
      pivots.add(`MIN(${parts.pivot}) FILTER (WHERE ${parts.count} > 0) AS ${parts.pivot}`);
    const type = functions.aggregate(call.name).resultType(call.operands[0]?.type ?? 'INT');
    if (parts.bins === undefined) return termOf(resultOf(call, parts as Parts), type, call.name === 'SUM');
    const name = `weir_quantile_${place}`;
    const percentile = `PERCENTILE(weir_pair[1], ${spellValue(call.constants[0] ?? 0.5)}, CAST(weir_pair[2] AS BIGINT)) AS ${name}`;
    quantiles.set(parts.bins, [...(quantiles.get(parts.bins) ?? []), percentile]);
    return { sql: name, type };
  });
  const keys = layout.route.keys.map(({ type }, index) => termOf(quoteName(layout.keys[index].name), type, false));
  return { pivots: [...pivots], totals: [...totals], quantiles, terms: [...keys, ...results] };
}

function termOf(sql: string, type: Term['type'], isDouble: boolean): Term {
  return { sql: TYPES[type] === 'BIGINT' && !isDouble ? `CAST(${sql} AS DOUBLE)` : sql, type };
}

/** Distances are moved to the common pivot, as Weir's own merge does, so a large offset never enters a square. */
function totalOf(role: Role, { count, pivot, distances, ...parts }: Parts): string {
  const shift = `(p.${pivot} - c.${pivot})`;
  switch (role) {
    case 'min':
      return `MIN(p.${parts.min})`;
    case 'max':
    case 'error':
      return `MAX(p.${parts[role]})`;
    case 'distances':
      return `SUM(p.${distances} + p.${count} * ${shift})`;
    case 'squares':
      return `SUM(p.${parts.squares} + ${shift} * (2 * p.${distances} + p.${count} * ${shift}))`;
    default:
      return `SUM(p.${role === 'count' ? count : parts.sum})`;
  }
}

function resultOf({ name }: AggregateCall, { count, sum, min, max, distances, squares }: Parts): string {
  const variance = `GREATEST(0e0, ${count} * ${squares} - ${distances} * ${distances}) / ${count} / (${count} - 1)`;
  switch (name) {
    case 'COUNT':
      return count;
    case 'SUM':
      return `CASE WHEN ${count} > 0 THEN ${finite(sum)} END`;
    case 'AVG':
      return `(${finite(sum)} / NULLIF(${count}, 0))`;
    case 'VARIANCE':
    case 'STDDEV':
      return `CASE WHEN ${count} > 1 AND ${count} * ${squares} <= ${Number.MAX_VALUE} THEN ${name === 'STDDEV' ? `SQRT(${variance})` : variance} END`;
    default:
      return min ?? max;
  }
}
