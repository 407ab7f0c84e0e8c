/** What stands at the end of each of a query's plans. */
import type { Feed, Node } from './graph.js';
import type { Standing } from './language/syntax.js';
import { findByName } from './names.js';
import type { PaneAggregate } from './operators/pane-aggregate.js';
import { paneFinderOf } from './partials/pane-finder.js';
import { NO_REACH, type Query } from './planning/query.js';
import { Publisher, type Result } from './results.js';
import type { Run, Workings } from './run.js';
import { Reporter } from './tree/reporter.js';
import { hindsightOf, isForAlert, isReport } from './tree/reports.js';
import type { PartialsRoute } from './tree/route.js';
import type { WindowState } from './tree/window-state.js';

/** A followed query gives way to every standing one. */
const FOLLOWED: Standing = { isExact: false, priority: -1 };

/** That of the query's own plan, and then those of its watches. */
export function ownersFor({ query, listeners, workMax }: Run, engine: Workings): Run['owners'] {
  const { pools, inputs, settings } = engine;
  const { name: engineName, functions, onUnmatched } = settings;
  const rank = { standing: workMax < Infinity ? FOLLOWED : query.standing, isAlert: isForAlert(query) };
  if (isReport(query)) {
    // The query may be replaced by one with the same aggregate, whose report then goes on under its route.
    const onWindow = (state: WindowState): void => {
      const { routes, reported } = engine.program;
      const route = findByName([...routes, ...reported], query.reported.name) as PartialsRoute;
      settings.onWindow(route, state, routes.includes(route));
    };
    const consumer = new Reporter(query.reported, { texts: pools.texts, functions, gaps: inputs.gaps, onWindow });
    return [{ plan: query.plan, consumer, isShared: true, ...rank }];
  }
  const publish = (published: Query, onResult: (result: Result) => void) => ({
    plan: published.plan,
    consumer: new Publisher(published, {
      pools,
      functions,
      engineName,
      onResult,
      ...hindsightOf(published.plan, inputs),
    }),
    ...rank,
  });
  const watches = onUnmatched === undefined ? [] : (query.alert?.watches ?? []);
  return [
    publish(query, listeners.onResult),
    ...watches.map(({ table, columns, plan }) =>
      publish({ name: query.name, kind: 'stream', columns, plan, reach: NO_REACH, isFilled: false }, ({ row }) =>
        onUnmatched?.({ query: query.name, table, key: row }),
      ),
    ),
  ];
}

/** Has a query's aggregate keep its panes for a consumer that wants them. `end` is where the query's rows come out. */
export function offerPanes(
  { query, workMax }: Run,
  consumer: Publisher | Reporter,
  end: Feed,
  { settings }: Workings,
): void {
  if (consumer instanceof Reporter) consumer.watch((end as Node).operator as PaneAggregate);
  else if (workMax === Infinity && settings.wantsPanes?.(query.name)) consumer.findPane = paneFinderOf(query, end);
}
