/** Views and derived streams. */

import {
  type BoundQuery,
  type BoundStatement,
  type Definition,
  type Field,
  refer,
  type Scan,
} from '../binding/bound.js';
import type { Steps } from '../calendar.js';
import { column, constant, type Expression, has, rewrite } from '../expressions/expression.js';
import { turningPointsOf } from '../expressions/turning-points.js';
import type { Functions } from '../functions/registry.js';
import type { StreamOperator } from '../language/syntax.js';
import { namesOf } from '../names.js';
import { unique } from '../unique.js';
import { Lowerer } from './lower.js';
import { lagOf } from './lower-scan.js';
import type { Manner } from './lowering.js';
import { holdsItsRows, isStreamEnd, makePlan, overPlans, type Plan } from './plan.js';
import { QueryPlanner } from './plan-query.js';
import { watchesIn } from './plan-watches.js';
import type { Query, Readable, Triggers } from './query.js';
import { passesThrough, reachOf, stepsIn } from './reach.js';
import { type Relation, scanned } from './relation.js';
import { splitAtBoundaries } from './roll-up.js';
import { sampled } from './sampling.js';
import { filter, instantsOf, netted, placed, project, sortKeys } from './steps.js';

/** A query as it is published, and as others read it. */
export interface Planned {
  readonly query: Query;
  readonly readable: Readable;
}

/** The columns to publish: the result's own, and then the mark of FILL if there is one. */
function publishedFields(query: BoundQuery): Field[] {
  const fill = query.kind === 'select' ? query.grouping?.fill : undefined;
  return [...query.fields, ...(fill ? [fill.mark] : [])];
}

export function planView(name: string, statement: BoundStatement, functions: Functions, manner: Manner): Planned {
  const lowerer = new Lowerer(statement.fields, functions, { lingers: true, ...manner });
  const rows = new QueryPlanner(statement, lowerer).plan(statement.query);
  const changes = netted(
    lowerer.exactly(
      rows,
      publishedFields(statement.query).map(({ id }) => id),
    ).plan,
    'all',
  );
  const plan = canRecompute()(changes) || isStreamLike()(changes) ? changes : makePlan({ kind: 'keep' }, [changes]);
  return planned(name, 'view', statement, plan, functions, { triggers: triggersOf(statement, lowerer.sessions) });
}

/** With no operator named, a stream gives all rows at each boundary or end of a session, and otherwise those gained. */
export function planStream(
  name: string,
  statement: BoundStatement,
  named: StreamOperator | undefined,
  functions: Functions,
  manner: Manner,
): Planned {
  const operator = named ?? (movesInSteps(statement) ? 'RSTREAM' : 'ISTREAM');
  const plan = planRows(statement, operator, functions, manner);
  const boundaries = stepsIn(statement).map(({ steps }) => steps);
  let byLag: Readable['byLag'] = boundaries.length > 0 ? splitAtBoundaries(plan, boundaries) : [plan, undefined];
  if (operator === 'ISTREAM' && passesThrough(statement)) {
    const lags = new Set(statement.scans.map(({ input }) => lagOf(input)));
    const part = (lag: 0 | 1): Plan =>
      planRows(statement, operator, functions, manner, (scan) => scanned(scan, rowsWithLag(scan, lag)));
    if (lags.size > 1 || lags.has(undefined)) byLag = [part(0), part(1)];
    else if (lags.has(1)) byLag = [undefined, plan];
  }
  const { query, readable } = planned(name, 'stream', statement, plan, functions, { byLag });
  // Only what is published is thinned. The queries that read the stream have their own say.
  return { query: { ...query, plan: sampled(plan, manner.priority) }, readable };
}

export function movesInSteps({ scans }: BoundStatement): boolean {
  return scans.some(({ window }) => window.kind === 'stepped' || window.kind === 'session');
}

function rowsWithLag({ input }: Scan, lag: 0 | 1): Plan {
  return (input.byLag ?? [input.plan])[lag] ?? filter(input.plan, [constant(false, 'BOOLEAN')]);
}

function planned(
  name: string,
  kind: 'stream' | 'view',
  statement: BoundStatement,
  plan: Plan,
  functions: Functions,
  more: Pick<Readable, 'byLag' | 'triggers'>,
): Planned {
  const columns = statement.query.fields.map((field) => ({ name: field.name, type: field.type }));
  const common = { name, kind, columns, reach: reachOf(statement) };
  const visible = (full: Plan): Plan =>
    project(
      full,
      columns.map(({ type }, index) => column(index, type)),
      namesOf(columns),
    );
  const [early, late] = (more.byLag ?? []).map((part) => part && visible(part));
  return {
    query: { ...common, plan, isFilled: plan.names.length > columns.length },
    readable: {
      ...common,
      ...more,
      byLag: more.byLag && [early, late],
      plan: visible(plan),
      watches: watchesIn(statement, functions),
    },
  };
}

function planRows(
  statement: BoundStatement,
  operator: StreamOperator,
  functions: Functions,
  manner: Manner,
  scan?: (scan: Scan) => Relation,
): Plan {
  const lowerer = new Lowerer(statement.fields, functions, { lingers: false, ...manner });
  const { query, finish } = deferNow(statement, operator, functions);
  const order = operator === 'RSTREAM' ? query.order : [];
  const ids = [...new Set([...publishedFields(query), ...order.map(({ field }) => field)].map(({ id }) => id))];
  const rows = lowerer.exactly(new QueryPlanner(statement, lowerer, scan).plan(query), ids);
  let plan: Plan;
  if (operator === 'RSTREAM') {
    const { boundaries, arrivals } = triggersOf(statement, lowerer.sessions);
    const snapshots = boundaries.length === 1 && order.length === 0 ? snapshotsOf(rows.plan, boundaries[0]) : undefined;
    const inputs = [rows.plan, ...(boundaries.length > 0 ? [] : arrivals.map(instantsOf))];
    plan = snapshots ?? makePlan({ kind: 'rstream', boundaries, order: sortKeys(rows, order) }, inputs);
  } else {
    plan = netted(rows.plan, operator === 'DSTREAM' ? 'lost' : 'gained');
  }
  const finished = project(
    plan,
    finish.map((expression) => placed(rows, expression)),
    namesOf(publishedFields(statement.query)),
  );
  return makePlan({ kind: 'stream' }, [finished]);
}

/**
 * In a stream's SELECT list, a NOW that would change all the time means the instant at which the row comes out.
 * Under RSTREAM that is true of any NOW, and leaving it until then saves holding the rows.
 */
function deferNow(
  { query, fields }: BoundStatement,
  operator: StreamOperator,
  functions: Functions,
): { query: BoundQuery; finish: Expression[] } {
  const finish = publishedFields(query).map(refer);
  if (query.kind !== 'select' || query.isDistinct || query.limit !== undefined) return { query, finish };
  const outputs = query.outputs.flatMap((output, index) => {
    const isOrderedBy = query.order.some(({ field }) => field === output.field);
    const isDeferred =
      operator === 'RSTREAM' ? has('now', output.expression) : !turningPointsOf(output.expression, functions);
    if (isOrderedBy || !isDeferred) return output;
    const parts: Definition[] = [];
    finish[index] = rewrite(output.expression, (part) => {
      if (has('now', part) && part.kind !== 'subquery') return undefined;
      parts.push({ field: fields.add('#part', part.type), expression: part });
      return refer(parts[parts.length - 1].field);
    });
    return parts;
  });
  return { query: { ...query, outputs, fields: outputs.map(({ field }) => field) }, finish };
}

function triggersOf(statement: BoundStatement, sessions: readonly Plan[]): Triggers {
  const inputs = statement.scans.map(({ input }) => input);
  const inherited = inputs.flatMap(({ triggers }) => triggers ?? []);
  const own = stepsIn(statement).map(({ steps }) => steps);
  const boundaries = own.length > 0 ? own : inherited.flatMap((found) => found.boundaries);
  const plansOf = (kind: Readable['kind']): Plan[] =>
    inputs.filter((input) => input.kind === kind).map(({ plan }) => plan);
  const streams = [...plansOf('stream'), ...inherited.flatMap(({ arrivals }) => arrivals)];
  const arrivals = [sessions, streams, plansOf('table')].find((plans) => plans.length > 0) ?? [];
  return {
    boundaries: unique(boundaries),
    arrivals: unique(arrivals, ({ fingerprint }) => fingerprint),
  };
}

/** Panes give all their rows at each boundary by themselves, so RSTREAM of them need not hold those and emit them again. */
function snapshotsOf(plan: Plan, steps: Steps): Plan | undefined {
  const [input] = plan.inputs;
  if (plan.kind === 'filter') {
    const inner = snapshotsOf(input, steps);
    return inner && filter(inner, plan.conditions);
  }
  if (plan.kind === 'project') {
    const inner = snapshotsOf(input, steps);
    return inner && project(inner, plan.expressions, plan.names);
  }
  const panes = plan.kind === 'window' && plan.lifetime.delayMs === 0 ? input.inputs[0] : undefined;
  if (panes?.kind !== 'panes' || JSON.stringify(panes.steps) !== JSON.stringify(steps)) return undefined;
  const { keys, calls, lagMs } = panes;
  return makePlan({ kind: 'panes', steps, lagMs, opens: false, keys, calls }, panes.inputs, panes.names);
}

/** Whether a view's rows can be worked out again from what other steps hold. Not so if those may be at different instants. */
function canRecompute(): (plan: Plan) => boolean {
  return overPlans((plan, of) => {
    const isInStep = plan.inputs.every(({ streams }) => streams.length === plan.streams.length);
    return holdsItsRows(plan) || (!isStreamEnd(plan) && plan.kind !== 'fill' && isInStep && plan.inputs.every(of));
  });
}

/** Such a view holds every reading there has been. It is not kept: only RETAIN says how many are wanted. */
function isStreamLike(): (plan: Plan) => boolean {
  return overPlans(
    (plan, of) =>
      isStreamEnd(plan) || (['filter', 'project', 'union', 'lag'].includes(plan.kind) && plan.inputs.every(of)),
  );
}
