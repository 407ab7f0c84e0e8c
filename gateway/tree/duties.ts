/** Which queries a gateway sends or gathers, and whether a child's fit them. */
import { foldName } from '../../runtime/names.js';
import type { Program } from '../../runtime/planning/compile.js';
import type { Placement } from '../../runtime/tree/route.js';
import { isRoute, routeOf } from '../../runtime/tree/routing.js';
import type { TreeSetup } from '../config/setup.js';
import type { ChildProblem } from './link.js';
import type { Listing } from './links/members.js';

export function placementOf(
  { uplink, children, waitMs }: TreeSetup,
  program: Program,
  listed: readonly Listing[],
): Placement {
  if (uplink !== undefined) return { sent: uplink.queries, gathered: [], waitMs };
  if (children?.queries !== undefined) return { sent: [], gathered: children.queries, waitMs };
  const named = new Set(listed.flatMap(({ known }) => known?.queries.map(([name]) => name) ?? []));
  // Otherwise the root's own readings would pass for the whole, with no coverage to say that they are not.
  const isInDoubt = listed.some(({ known }) => known === undefined);
  const gathered = program.queries.flatMap(({ name, kind }) => {
    if (named.has(foldName(name))) return foldName(name);
    const route = isInDoubt && kind !== 'alert' && routeOf(program, name);
    return route && isRoute(route) && route.kind === 'partials' ? foldName(name) : [];
  });
  return { sent: [], gathered, waitMs };
}

/** By folded name. */
export function fingerprintsOf({ routes }: Program): Map<string, string> {
  return new Map(routes.map(({ name, fingerprint }) => [foldName(name), fingerprint]));
}

export function judge(
  { name, uplink, children }: TreeSetup,
  program: Program,
  child: string,
  query: string,
  fingerprint: string,
): ChildProblem | undefined {
  const route = routeOf(program, query);
  if (!isRoute(route) || route.fingerprint !== fingerprint) {
    const fault = isRoute(route) ? `which ${name} defines otherwise` : `which ${name} cannot merge (${route.message})`;
    const message = `${child} sends ${query}, ${fault}, so it is left out; give both the same queries file`;
    return { reason: 'mismatch', message };
  }
  if ((uplink?.queries ?? children?.queries)?.includes(query) ?? true) return undefined;
  const [verb, key] = uplink === undefined ? ['gather', 'children'] : ['pass on', 'uplink'];
  const message = `${child} sends ${query}, which ${name} does not ${verb}; add it to ${key}.queries on ${name}`;
  return { reason: 'not-passed-on', message };
}
