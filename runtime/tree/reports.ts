/** A gateway's own part in each merged aggregate runs as a query does, so it is saved, budgeted and restarted like one. */
import { Calendar } from '../calendar.js';
import type { Choose, Graph } from '../graph.js';
import type { Inputs } from '../input/inputs.js';
import { type Plan, stepsOf } from '../planning/plan.js';
import type { Program } from '../planning/program.js';
import { NO_REACH, type Query } from '../planning/query.js';
import type { PublisherContext } from '../results.js';
import type { Workings } from '../run.js';
import { isGathering } from './gathered.js';
import type { Gathering } from './gathering.js';
import type { PartialsRoute } from './route.js';
import { type Routing, routingOf } from './routing.js';

export interface Report extends Query {
  readonly reported: PartialsRoute;
  /** So it keeps every reading and key, though the alert itself runs at the root. */
  readonly isForAlert: boolean;
}

export function isReport(query: Query): query is Report {
  return 'reported' in query;
}

export function isForAlert(query: Query): boolean {
  return query.kind === 'alert' || (isReport(query) && query.isForAlert);
}

/** The name of the query that a report is for, or of any other query itself. */
export function subjectOf(query: Query): string {
  return isReport(query) ? query.reported.name : query.name;
}

export function reportsOf(program: Program): Report[] {
  return [...program.routes, ...program.reported].flatMap((route) => {
    if (route.kind !== 'partials') return [];
    // The step as the query has it, which unlike the route's may give a row at the start.
    const { kind, standing, plan } = (routingOf(program, route.name) as Routing).query;
    return {
      name: `${route.name} (own readings)`,
      kind: 'stream',
      columns: route.keys,
      plan: stepsOf(plan).find((step) => step.kind === 'panes') as Plan,
      reach: NO_REACH,
      isFilled: false,
      standing,
      reported: route,
      isForAlert: kind === 'alert',
    };
  });
}

export function gatheringsOf({ program, inputs }: Pick<Workings, 'program' | 'inputs'>): Gathering[] {
  return program.gatherings.map(({ name }) => inputs.source(name) as Gathering);
}

/** Has a new report read the aggregate that is running, if one is, with the panes that it has open. */
export function sharingPanes({ nodes }: Graph, panes: Plan): Choose | undefined {
  const running = [...nodes].findLast(({ plan }) => plan.fingerprint === panes.fingerprint);
  return running && (() => running);
}

/** A merged window says for itself whether it is partial. When this gateway started, or was down, has no bearing on it. */
export function hindsightOf({ streams }: Plan, inputs: Inputs): Pick<PublisherContext, 'gaps' | 'informedAt'> {
  const calendars = streams.flatMap((name) => {
    const { schema } = inputs.source(name);
    return isGathering(schema) && schema.route.kind === 'partials' ? new Calendar(schema.route.steps) : [];
  });
  if (calendars.length === 0 || calendars.length < streams.length) return { gaps: inputs.gaps };
  return { informedAt: (startMs) => Math.max(...calendars.map((each) => each.startOf(each.boundaryAfter(startMs)))) };
}
