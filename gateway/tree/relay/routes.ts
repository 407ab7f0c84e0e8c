/** The streams and views that this gateway sends on, or gathers. */
import { foldName } from '../../../runtime/names.js';
import type { ForwardRoute } from '../../../runtime/tree/route.js';
import type { TreeHost } from '../link.js';
import { faultOfTable } from './table.js';
import type { RowsBody } from './wire.js';

export function forwardRoutes(host: TreeHost, kind?: ForwardRoute['kind']): ForwardRoute[] {
  const { routes } = host.engine().program;
  return routes.filter((route): route is ForwardRoute => (kind ? route.kind === kind : route.kind !== 'partials'));
}

export function findRoute(host: TreeHost, query: string, kind?: ForwardRoute['kind']): ForwardRoute | undefined {
  return forwardRoutes(host, kind).find(({ name }) => name === query || foldName(name) === foldName(query));
}

/** Gives the route that a child's rows fit, and complains if there is none. */
export function routeOfRows(
  host: TreeHost,
  body: RowsBody,
  kind: ForwardRoute['kind'],
  child: string,
): ForwardRoute | undefined {
  const route = findRoute(host, body.query, kind);
  const refuse = (reason: string, why: string): undefined =>
    void host.children?.complain(child, reason, `rows of ${body.query} from ${body.origin} are left out, since ${why}`);
  if (route === undefined) return refuse('mismatch', 'it is neither gathered here nor sent on');
  if (route.fingerprint !== body.plan) return refuse('mismatch', 'it is defined otherwise here');
  const fault = faultOfTable(body, route);
  return fault === undefined ? route : refuse('malformed', fault);
}
