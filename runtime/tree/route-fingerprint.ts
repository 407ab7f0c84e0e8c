/** What two gateways must agree on for what they send to be put together. */
import { mergeableOf } from '../aggregates/calls.js';
import { fingerprint } from '../fingerprint.js';
import type { Functions } from '../functions/registry.js';
import { foldName } from '../names.js';
import { type Plan, type PlanOf, stepsOf } from '../planning/plan.js';
import type { Query } from '../planning/query.js';
import { SKETCH_LENGTH } from '../synopses/distinct.js';
import { COUNTS_KEPT } from '../synopses/heavy-hitters.js';
import { BINS_MAX, LOG_GROWTH } from '../synopses/quantile.js';

/** Those that no query writes, but that another release might change. */
const SYNOPSIS_SIZES = [BINS_MAX, LOG_GROWTH.toFixed(9), SKETCH_LENGTH, COUNTS_KEPT];

/** All that is above the aggregate is left out, since only the root runs it. The name tells two like queries apart. */
export function fingerprintOfPanes({ name, standing }: Query, panes: PlanOf<'panes'>, functions: Functions): string {
  const hasSynopsis = panes.calls.some((call) => mergeableOf(call, functions)?.synopsis !== undefined);
  return fingerprint([foldName(name), meaningOf(panes), standing?.isExact ?? false, hasSynopsis && SYNOPSIS_SIZES]);
}

/** Rows travel by the names of their columns. */
export function fingerprintOfRows({ name, kind, plan, columns }: Query): string {
  return fingerprint([foldName(name), kind, meaningOf(plan), columns]);
}

/** A plan goes by the places of columns, which two declarations may give to different things. */
function meaningOf(plan: Plan): unknown {
  const declared = stepsOf(plan).filter(({ inputs }) => inputs.length === 0);
  return [plan.fingerprint, declared.map(({ names }) => names.map(foldName))];
}
