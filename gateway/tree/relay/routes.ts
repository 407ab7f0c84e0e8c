/** The streams and views that this gateway sends on, or gathers. */
import { foldName } from '../../../runtime/names.js';
import type { ForwardRoute } from '../../../runtime/tree/route.js';
import type { TreeHost } from '../link.js';
import { faultOfTable, hasTimes } from './table.js';
import type { RowsBody } from './wire.js';

export function forwardRoutes(host: TreeHost, kind?: ForwardRoute['kind']): ForwardRoute[] {
  const { routes } = host.engine().program;
  return routes.filter((route): route is ForwardRoute => (kind ? route.kind === kind : route.kind !== 'partials'));
}

export function findRoute(host: TreeHost, query: string, kind?: ForwardRoute['kind']): ForwardRoute | undefined {
  return forwardRoutes(host, kind).find(({ name }) => name === query || foldName(name) === foldName(query));
}

/** Says why a child's rows do not fit this gateway's route of their name, if they do not, and complains of it. */
export function refusalOfRows(
  host: TreeHost,
  body: RowsBody,
  route: ForwardRoute | undefined,
  child: string,
): 'mismatch' | 'malformed' | undefined {
  const refuse = <Reason extends string>(reason: Reason, why: string): Reason => {
    host.children?.complain(child, reason, `rows of ${body.query} from ${body.origin} are left out, since ${why}`);
    return reason;
  };
  if (!hasTimes(body)) return refuse('malformed', 'a row has no proper time');
  if (route === undefined) return refuse('mismatch', 'it is neither gathered here nor sent on');
  if (route.fingerprint !== body.plan) return refuse('mismatch', 'it is defined otherwise here');
  const fault = faultOfTable(body, route);
  return fault === undefined ? undefined : refuse('malformed', fault);
}
