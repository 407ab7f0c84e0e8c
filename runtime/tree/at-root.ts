/** Rewrites a query's plans so that its results, and those who read it, have the rows of the whole tree. */
import { column } from '../expressions/expression.js';
import { namesOf } from '../names.js';
import { makePlan, overPlans, type Plan, withInputs } from '../planning/plan.js';
import type { Defined, Readable } from '../planning/query.js';
import { netted, project } from '../planning/steps.js';
import { gatheredPlan } from './gathered.js';
import type { PartialsRoute } from './route.js';
import type { Routing } from './routing.js';

export function atRoot(routing: Routing, waitMs: number): Defined {
  const { route } = routing;
  return route.kind === 'partials' ? withMergedWindows(routing, route, waitMs) : withForwardedRows(routing, waitMs);
}

/** A stream tells of each window once. A view or an alert goes by the newest, and so follows its revisions. */
function withMergedWindows({ query, readable }: Defined, route: PartialsRoute, waitMs: number): Defined {
  const rewritten = overPlans<Plan>((plan, of) => {
    if (plan.kind === 'panes') return gatheredPlan(route, waitMs, { kind: 'stream' }).plan;
    if (plan.streams.length === 0) return plan;
    if (query.kind !== 'stream' && plan.kind === 'window' && plan.inputs[0].inputs[0].kind === 'panes')
      return gatheredPlan(route, waitMs, { kind: 'relation', delayMs: plan.lifetime.delayMs }).plan;
    return withInputs(plan, plan.inputs.map(of));
  });
  // Plans that differ only in their names are rewritten as one.
  const named = (plan: Plan): Plan => ({ ...rewritten(plan), names: plan.names });
  const [early, late] = (readable?.byLag ?? []).map((part) => part && named(part));
  return {
    query: { ...query, plan: named(query.plan) },
    readable: readable && { ...readable, plan: named(readable.plan), byLag: readable.byLag && [early, late] },
  };
}

function withForwardedRows({ route, query, readable }: Routing, waitMs: number): Defined {
  const own = readable as Readable;
  const { plan: theirs } = gatheredPlan(route, waitMs, { kind: 'forwarded', own: query.plan });
  const pooled = makePlan({ kind: 'union' }, [query.plan, theirs]);
  const plan =
    query.kind === 'stream'
      ? makePlan({ kind: 'stream' }, [pooled])
      : makePlan({ kind: 'keep' }, [netted(pooled, 'all')]);
  const columns = query.columns.map(({ type }, index) => column(index, type));
  const visible = project(plan, columns, namesOf(query.columns));
  const triggers = own.triggers && { ...own.triggers, arrivals: [...own.triggers.arrivals, netted(theirs, 'gained')] };
  return {
    // A stream's own results stay this gateway's. The host publishes the others as they come, late ones too, with their origin.
    query: query.kind === 'stream' ? query : { ...query, plan },
    readable: { ...own, plan: visible, byLag: own.byLag && [visible, undefined], triggers },
  };
}
