/** Plans a program for one gateway's part in a tree. Queries that have nothing to do with it keep the plans that they had. */
import { findByName, foldName, indexOfName, isAmong } from '../names.js';
import { Catalog } from '../planning/catalog.js';
import { definitionOf, type Program, unplaced } from '../planning/program.js';
import type { Defined, Query } from '../planning/query.js';
import { atRoot } from './at-root.js';
import { gatheringOf } from './gathered.js';
import { withRevisions } from './revisions.js';
import type { Placement, Route } from './route.js';
import { isRoute, routeOf } from './routing.js';
import { isAtRoot, isUnfed, type Tier, tiersOf } from './tiers.js';

/** It never refuses: a name with no route is passed over, and `checkSent` tells why. */
export function placed(program: Program, placement: Placement): Program {
  const alone = unplaced(program);
  const { sent, gathered, waitMs } = placement;
  const tiers = tiersOf(alone, [...sent, ...gathered]);
  const delegated = delegatedAlerts(alone, placement, tiers);
  if (sent.length + gathered.length === 0)
    return { ...alone, placement, delegated, reported: onlyReported(alone, placement, []) };
  const { functions, zone, readables } = alone.catalog;
  const catalog = new Catalog(functions, zone, [...readables]);
  const isGathered = (name: string): boolean => isAmong(gathered, name);
  const isChanged = (name: string): boolean => findByName(catalog.readables, name) !== findByName(readables, name);
  const routes: Route[] = [];

  const place = (query: Query): Defined | undefined => {
    const tier = tiers.get(foldName(query.name));
    if (tier?.kind !== 'sent' || alone.paused.has(foldName(query.name)))
      return query.reads?.some(isChanged) ? replanned(query, alone, catalog) : undefined;
    routes.push(tier.routing.route);
    return isGathered(query.name) ? atRoot(tier.routing, waitMs) : tier.routing;
  };
  const queries = alone.queries.map((before) => {
    const { query = before, readable } = place(before) ?? {};
    if (readable !== undefined) catalog.readables[indexOfName(readables, query.name)] = readable;
    return withSubjectOf(before, query);
  });
  return {
    ...alone,
    queries,
    catalog,
    placement,
    routes,
    reported: onlyReported(alone, placement, routes),
    gatherings: routes.filter(({ name }) => isGathered(name)).map((route) => gatheringOf(route, waitMs)),
    delegated,
    alone: { queries: alone.queries, catalog: alone.catalog },
  };
}

/** For a query that reads what has been planned anew. */
function replanned(before: Query, program: Program, catalog: Catalog): Defined {
  const { query, readable } = catalog.draft(definitionOf(program, before), false);
  if (query.kind === 'stream') return { query, readable };
  return {
    query: { ...query, plan: withRevisions(query.plan) },
    readable: readable && { ...readable, plan: withRevisions(readable.plan) },
  };
}

/** An alert watches the same thing wherever it is placed, so what it has raised stays raised. */
function withSubjectOf({ alert }: Query, query: Query): Query {
  if (alert === undefined || query.alert === undefined || query.alert === alert) return query;
  return { ...query, alert: { ...query.alert, subject: alert.subject } };
}

/** Those that run above, and those that run only below: with no readings, these would take that for silence. */
function delegatedAlerts(program: Program, placement: Placement, tiers: ReadonlyMap<string, Tier>): Set<string> {
  const sentOn = placement.sent.filter((name) => !isAmong(placement.gathered, name));
  const tiersAbove = tiersOf(program, sentOn);
  const isElsewhere = (name: string): boolean =>
    isAtRoot(tiersAbove.get(name) as Tier) || isUnfed(tiers.get(name) as Tier, placement);
  const alerts = program.queries.filter(({ kind }) => kind === 'alert').map(({ name }) => foldName(name));
  return new Set(alerts.filter(isElsewhere));
}

function onlyReported(program: Program, { reported = [] }: Placement, routes: readonly Route[]): Route[] {
  return reported
    .filter((name) => !program.paused.has(foldName(name)) && findByName(routes, name) === undefined)
    .map((name) => routeOf(program, name))
    .filter(isRoute);
}
