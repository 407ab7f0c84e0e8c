/** How the rows of a whole tree enter the root's plans: by a hidden source, which `Engine.gather` feeds. */
import type { StreamColumn, StreamSchema } from '../input/schema.js';
import { namesOf } from '../names.js';
import { callBehind, mayEstimate } from '../planning/origins.js';
import { makePlan, type Plan } from '../planning/plan.js';
import type { Column } from '../values.js';
import type { Route } from './route.js';

/** A hidden source's last column. A row that is a `HEAD` only says that a window or an edition follows. */
export const MARKS = { HEAD: 1, OPENING: 2, REVISED: 4, PARTIAL: 8, OVERFLOWED: 16, TRUNCATED: 32 } as const;

/** No name that a user can write starts so. */
const PREFIX = 'weir_gathered ';

/** A hidden source. Its columns are the route's, then the gateway that a row came from, then its `MARKS`. */
export interface GatheringSchema extends StreamSchema {
  readonly route: Route;
}

export type GatheredUse =
  /** In place of a `panes` step: each window's rows as they were first delivered, at its boundary. */
  | { readonly kind: 'stream' }
  /**
   * In place of the `until-boundary` window over one: the newest window's rows, as revised. It has the step's columns,
   * without the two that a window adds. With no keys it opens with its empty row.
   */
  | { readonly kind: 'relation'; readonly delayMs: number }
  /** To be put in a union with `own`, which makes this gateway's rows of a forwarded stream or view. It has the same columns. */
  | { readonly kind: 'forwarded'; readonly own: Plan };

/** Every use of one route has the same schema. */
export function gatheredPlan(route: Route, waitMs: number, use: GatheredUse): { schema: GatheringSchema; plan: Plan } {
  const schema = gatheringOf(route, waitMs);
  const source = makePlan({ kind: 'source', name: schema.name, key: [], order: 'time' }, [], namesOf(schema.columns));
  const like = use.kind === 'forwarded' ? use.own : (route as Route & { kind: 'partials' }).panes;
  const columns = like.names.map((_, index) => ({
    call: callBehind(like, index),
    mayEstimate: mayEstimate(like, index),
  }));
  const steps = route.kind === 'partials' ? route.steps : undefined;
  const step =
    use.kind === 'relation' || route.kind === 'view'
      ? ({ kind: 'editions', columns, steps, delayMs: use.kind === 'relation' ? use.delayMs : 0 } as const)
      : ({ kind: 'gathered', columns, steps, repeats: false } as const);
  return { schema, plan: makePlan(step, [source], like.names) };
}

export function gatheringOf(route: Route, waitMs: number): GatheringSchema {
  const own: Column[] = [
    { name: '#origin', type: 'TEXT' },
    { name: '#marks', type: 'INT' },
  ];
  return {
    kind: 'stream',
    // A query that is replaced has other columns, and so needs another source.
    name: `${PREFIX}${route.name} ${route.fingerprint}`,
    columns: [...columnsOf(route), ...own].map(asStreamColumn),
    key: [],
    timeColumn: undefined,
    latenessMs: route.latenessMs + (route.kind === 'rows' ? waitMs : 0),
    retainMs: 0,
    limits: {},
    route,
  };
}

export function isGathering(schema: StreamSchema): schema is GatheringSchema {
  return 'route' in schema;
}

/** An aggregate's result is passed on as it is, so its type here matters only to the forecast of text. */
function columnsOf(route: Route): readonly Column[] {
  if (route.kind !== 'partials') return [...route.columns, { name: '#filled', type: 'BOOLEAN' }];
  return route.panes.names.map((name, index) => ({ name, type: route.keys[index]?.type ?? 'REAL' }));
}

function asStreamColumn({ name, type }: Column): StreamColumn {
  return { name, type: type === 'NULL' ? 'REAL' : type, inSeconds: false };
}
