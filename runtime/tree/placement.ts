/** Plans a program for one gateway's part in a tree. Queries that have nothing to do with it keep the plans that they had. */
import { findByName, foldName } from '../names.js';
import { Catalog } from '../planning/catalog.js';
import { definitionOf, type Program, unplaced } from '../planning/program.js';
import type { Query } from '../planning/query.js';
import { atRoot } from './at-root.js';
import { gatheringOf, withRevisions } from './gathered.js';
import type { Placement, Route } from './route.js';
import { tiersOf } from './tiers.js';

/** It never refuses: a name with no route is passed over, and `checkSent` tells why. */
export function placed(program: Program, placement: Placement): Program {
  const alone = unplaced(program);
  const listed = [...placement.sent, ...placement.gathered];
  if (listed.length === 0) return { ...alone, placement };
  const { functions, zone, readables } = alone.catalog;
  const catalog = new Catalog(functions, zone, [...readables]);
  const tiers = tiersOf(alone, listed);
  const gathered = new Set(placement.gathered.map(foldName));
  const routes: Route[] = [];
  const changed = new Set<string>();

  const place = (query: Query): Pick<ReturnType<typeof atRoot>, 'query' | 'readable'> | undefined => {
    const tier = tiers.get(foldName(query.name));
    if (tier?.kind === 'sent' && !alone.paused.has(foldName(query.name))) {
      routes.push(tier.routing.route);
      return gathered.has(foldName(query.name)) ? atRoot(tier.routing, placement.waitMs) : tier.routing;
    }
    if (!query.reads?.some((name) => changed.has(name))) return undefined;
    const replanned = catalog.define(definitionOf(alone, query), () => {});
    return { query: replanned, readable: query.kind === 'alert' ? undefined : catalog.readables.pop() };
  };
  const queries = alone.queries.map((before) => {
    const { query, readable } = place(before) ?? { query: before };
    if (readable !== undefined && readable !== findByName(readables, query.name)) {
      catalog.readables[readables.findIndex(({ name }) => name === query.name)] = readable;
      changed.add(foldName(query.name));
    }
    // An alert watches the same thing wherever it is placed, so what it has raised stays raised.
    return query.alert && before.alert && query !== before
      ? { ...query, plan: withRevisions(query.plan), alert: { ...query.alert, subject: before.alert.subject } }
      : query;
  });

  const below = tiersOf(
    alone,
    placement.sent.filter((name) => !gathered.has(foldName(name))),
  );
  const isDelegated = ({ kind, name }: Query): boolean =>
    kind === 'alert' && ['sent', 'root'].includes(below.get(foldName(name))?.kind ?? '');
  return {
    ...alone,
    queries,
    catalog,
    placement,
    routes,
    gatherings: routes
      .filter(({ name }) => gathered.has(foldName(name)))
      .map((route) => gatheringOf(route, placement.waitMs)),
    delegated: new Set(queries.filter(isDelegated).map(({ name }) => foldName(name))),
    alone: { queries: alone.queries, catalog: alone.catalog },
  };
}
