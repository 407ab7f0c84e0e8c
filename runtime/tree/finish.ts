/** The results of a gathered stream for any one window, from its merged state alone. That is what lets an old window be revised. */
import type { Steps } from '../calendar.js';
import { Graph, isNode } from '../graph.js';
import { findByName } from '../names.js';
import { Outlet, rethrow } from '../operators/outlet.js';
import type { Plan } from '../planning/plan.js';
import type { Program } from '../planning/program.js';
import type { Query } from '../planning/query.js';
import { Pools } from '../pools.js';
import { Publisher, type Result } from '../results.js';
import { Account, Budget } from '../state/memory.js';
import { rowsOfWindow } from './delivery.js';
import { gatheringOf } from './gathered.js';
import type { PartialsRoute } from './route.js';
import { isWindowState } from './well-formed.js';
import type { WindowState } from './window-state.js';

const ROW_WISE: readonly Plan['kind'][] = ['stream', 'filter', 'project'];
/** Each gives at an instant what its input's rows at that instant come to, whatever they were before. */
const TIMELESS: readonly Plan['kind'][] = ['filter', 'project', 'temporal', 'top', 'tally', 'group', 'keep'];

/** False for a view, an alert, a query that is not gathered, and a stream that needs more than the window, as FILL does. */
export function canFinish(program: Program, name: string): boolean {
  return finishable(program, name) !== undefined;
}

/**
 * What the query's own plan gives for a window, or for a span of them. It runs that plan for one instant, on operators of
 * its own. Undefined if it cannot be finished, or the state is malformed.
 */
export function finish(program: Program, name: string, state: WindowState): Result[] | undefined {
  const found = finishable(program, name);
  if (found === undefined || !isWindowState(found.route, state)) return undefined;
  const { query, route } = found;
  const { start, end } = state;
  const { functions } = program.catalog;
  const budget = new Budget();
  const pools = new Pools(budget);
  const rows = rowsOfWindow(route, state, { timeMs: end, marks: 0 }, { functions, pools });
  if (rows === undefined) return undefined;

  const results: Result[] = [];
  const onResult = (result: Result): number => results.push({ ...result, window: { start, end } });
  const publisher = new Publisher(query, { pools, functions, engineName: '', onResult });
  const outlet = new Outlet(new Account(budget), gatheringOf(route, 0).columns.length, rethrow);
  const feedOf = ({ kind }: Plan) => (kind === 'source' ? { outlet } : undefined);
  const graph = new Graph({ budget, pools, functions, isAdaptive: false, onFault: rethrow, feedOf });
  graph.add({ plan: query.plan, consumer: publisher }, (feed) =>
    publisher.follow(-Infinity, isNode(feed) ? feed.lapses : undefined),
  );
  outlet.begin(end);
  outlet.forward(rows, 0, rows.length);
  outlet.advance(end);
  return results;
}

function finishable({ queries, routes }: Program, name: string): { query: Query; route: PartialsRoute } | undefined {
  const [query, route] = [findByName(queries, name), findByName(routes, name)];
  return query && route?.kind === 'partials' && isFinishable(query, route) ? { query, route } : undefined;
}

/** For a query as the root plans it. */
export function isFinishable({ kind, plan }: Query, route: PartialsRoute): boolean {
  const isOwn = String(plan.streams) === gatheringOf(route, 0).name;
  return kind === 'stream' && isOwn && isOfOneWindow(plan, route.steps);
}

function isOfOneWindow(plan: Plan, steps: Steps): boolean {
  if (plan.kind === 'gathered') return true;
  if (plan.kind !== 'rstream') return ROW_WISE.includes(plan.kind) && isOfOneWindow(plan.inputs[0], steps);
  const isAtItsBoundaries = plan.inputs.length === 1 && JSON.stringify(plan.boundaries) === JSON.stringify([steps]);
  return isAtItsBoundaries && isOfNewestWindow(plan.inputs[0]);
}

function isOfNewestWindow(plan: Plan): boolean {
  if (plan.kind === 'window')
    return (
      plan.lifetime.kind === 'until-boundary' &&
      plan.lifetime.delayMs === 0 &&
      plan.inputs[0].inputs[0].kind === 'gathered'
    );
  const isTimeless = TIMELESS.includes(plan.kind) || (plan.kind === 'net' && plan.keep === 'all');
  return isTimeless && isOfNewestWindow(plan.inputs[0]);
}
