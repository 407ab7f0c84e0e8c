import { NOTICE_NAMES } from '../alerts/notice.js';
import { rowBinder } from '../binding/bind-edit.js';
import { bindStatement, type Environment } from '../binding/bind-query.js';
import { findColumn } from '../binding/bind-schema.js';
import { type BoundFrom, type BoundQuery, type BoundStatement, isRowWise, refer, type Scan } from '../binding/bound.js';
import { type Problem, refuse } from '../errors.js';
import { column, constant, contains, type Expression, rewrite, test } from '../expressions/expression.js';
import type { Alert, AlertRule, Name, QuerySyntax } from '../language/syntax.js';
import { namesOf } from '../names.js';
import { Lowerer } from './lower.js';
import { makePlan, type Plan } from './plan.js';
import { QueryPlanner } from './plan-query.js';
import { watchesIn } from './plan-watches.js';
import { NO_REACH, type Query } from './query.js';
import { reachOf } from './reach.js';
import { extend, type Relation, scanned } from './relation.js';
import { netted, project } from './steps.js';

const DEFAULT_SEVERITY = 'warning';
const MOVE_THRESHOLD = 'move the threshold from WHERE or HAVING to FIRE WHEN';
const IN_CONDITION = {
  place: 'FIRE WHEN or CLEAR WHEN',
  hint: 'give it a name in the SELECT list, and use that name here',
};

type RuleOf<Kind extends AlertRule['kind']> = Extract<AlertRule, { kind: Kind }>;

export function planAlert(alert: Alert, environment: Environment, warn: (problem: Problem) => void): Query {
  const { rule } = alert;
  const statement = bindStatement(
    rule.kind === 'silence' ? keysHeard(alert, rule) : asRelation(rule.query),
    environment,
  );
  const columns = statement.query.fields
    .slice(0, rule.kind === 'silence' ? alert.by.length : undefined)
    .map(({ name, type }) => ({ name, type }));
  const result = { name: `the SELECT list of ${alert.name.text}`, columns };
  const keys = alert.by.map((name) => findColumn(result, name, 'add it to the SELECT list'));
  const plan =
    rule.kind === 'silence'
      ? planSilence(alert, rule, statement, environment)
      : planCondition(alert.name.text, rule, result, keys, statement, environment);
  if (rule.kind === 'condition' && rule.fire === undefined) warnOfMissingFire(alert.name, statement, plan, warn);
  return {
    name: alert.name.text,
    kind: 'alert',
    columns,
    plan,
    reach: rule.kind === 'silence' ? NO_REACH : reachOf(statement),
    isFilled: false,
    alert: { keys, severity: alert.severity ?? DEFAULT_SEVERITY, watches: watchesIn(statement, environment.functions) },
  };
}

/** `AS ISTREAM (…)` tests each row of that stream. */
function asRelation(query: QuerySyntax): QuerySyntax {
  if (query.streamOperator === undefined) return query;
  const { span } = query;
  const from = { kind: 'query', query, window: undefined, alias: undefined, span } as const;
  return { kind: 'select', items: [{ kind: 'all', qualifier: undefined, span }], from, span };
}

/** The BY columns of each reading that counts, and a constant so that there is always something to select. */
function keysHeard({ by }: Alert, { from, where }: RuleOf<'silence'>): QuerySyntax {
  const { span } = from;
  const keys = by.map((name) => ({ kind: 'column', qualifier: undefined, name, span: name.span }) as const);
  const items = [...keys, { kind: 'literal', type: 'INT', value: 1, span } as const];
  return {
    kind: 'select',
    from,
    where,
    span,
    items: items.map((expression) => ({ kind: 'expression', expression, alias: undefined })),
  };
}

/** Plans a statement in which one stream's readings are probes. */
function planProbing(
  statement: BoundStatement,
  lowerer: Lowerer,
  probe: Scan | undefined,
  plan = probe?.input.plan,
): Relation {
  const scan = (found: Scan): Relation => (found === probe ? scanned(found, plan, true) : scanned(found));
  return new QueryPlanner(statement, lowerer, scan).plan(statement.query);
}

function planSilence(
  { name, by }: Alert,
  rule: RuleOf<'silence'>,
  statement: BoundStatement,
  environment: Environment,
): Plan {
  const probe = soleStream(statement.query);
  if (probe === undefined) {
    refuse(
      'unsupported',
      rule.from.span,
      'a SILENT alert listens to a stream, with no window',
      'SILENT FOR gives its time',
    );
  }
  const lowerer = new Lowerer(statement.fields, environment.functions, { lingers: true });
  const keys = statement.query.fields.slice(0, by.length);
  const heard = lowerer.exactly(
    planProbing(statement, lowerer, probe),
    keys.map(({ id }) => id),
  ).plan;
  const expected = rule.expect === undefined ? [] : [planExpected(rule.expect, by, keys, environment)];
  return makePlan(
    { kind: 'silence-alert', name: name.text, silentMs: rule.silentMs },
    [heard, ...expected],
    [...heard.names, ...NOTICE_NAMES],
  );
}

function planExpected(name: Name, by: readonly Name[], keys: BoundQuery['fields'], environment: Environment): Plan {
  const table = environment.find(name);
  if (table.kind === 'stream' || by.length === 0) {
    refuse(
      'unsupported',
      name.span,
      'EXPECT takes the keys of BY from a table or a view',
      'write BY sensor … EXPECT Sites',
    );
  }
  const expressions = by.map((key, place) => {
    const index = findColumn(table, key, 'EXPECT finds the keys by name: rename the column, in a view if need be');
    const { type } = table.columns[index];
    if ((type === 'TEXT') === (keys[place].type === 'TEXT')) return column(index, type);
    return refuse(
      'wrong-type',
      name.span,
      `${key.text} is ${type} here, but ${keys[place].type} in the stream`,
      'declare both alike',
    );
  });
  const distinct = { kind: 'tally', operator: 'DISTINCT', keepsCopies: false } as const;
  return netted(makePlan(distinct, [project(table.plan, expressions, namesOf(keys))]), 'all');
}

function planCondition(
  name: string,
  rule: RuleOf<'condition'>,
  result: Pick<Query, 'name' | 'columns'>,
  keys: number[],
  statement: BoundStatement,
  environment: Environment,
): Plan {
  if (rule.fire === undefined && rule.clear !== undefined)
    refuse('syntax', rule.clear.span, 'CLEAR WHEN needs a FIRE WHEN', MOVE_THRESHOLD);
  const { fields, query } = statement;
  const binder = rowBinder(result, IN_CONDITION, environment);
  const fire = rule.fire ? binder.bindCondition(rule.fire, 'FIRE WHEN') : constant(true, 'BOOLEAN');
  const clear = rule.clear ? binder.bindCondition(rule.clear, 'CLEAR WHEN') : test('NOT', fire);
  const tests = [fire, clear].map((condition, index) => ({
    field: fields.add(index === 0 ? '#fires' : '#clears', 'BOOLEAN'),
    expression: rewrite(condition, (part) => (part.kind === 'column' ? refer(query.fields[part.index]) : undefined)),
  }));

  const probe = soleStream(query);
  const lowerer = new Lowerer(fields, environment.functions, { lingers: true });
  const rows = extend(planProbing(statement, lowerer, probe, probe && asTheyArrive(probe, statement)), tests);
  const { plan } = lowerer.exactly(
    rows,
    [...query.fields, ...tests.map(({ field }) => field)].map(({ id }) => id),
  );
  const kind = probe === undefined ? 'relation-alert' : 'reading-alert';
  const step = { kind, name, keys, holdMs: rule.holdMs, clearsWhenEmpty: rule.fire === undefined } as const;
  return makePlan(step, [netted(plan, 'all')], [...plan.names, ...NOTICE_NAMES]);
}

/** The one stream with no window whose readings a query takes one by one, whatever it looks up for each. */
function soleStream(query: BoundQuery): Scan | undefined {
  const streamsIn = (from: BoundFrom): (Scan | undefined)[] => {
    if (from.kind === 'scan') return from.input.kind === 'stream' && from.window.kind === 'unbounded' ? [from] : [];
    if (from.kind === 'query') return isRowWise(from.query) ? streamsIn(from.query.from) : [];
    // On the optional side of an outer join, a reading changes other rows, so it cannot be taken singly.
    return [...streamsIn(from.left), ...streamsIn(from.right).map((scan) => (from.keepsLeft ? undefined : scan))];
  };
  const streams = isRowWise(query) ? streamsIn(query.from) : [];
  return streams.length === 1 ? streams[0] : undefined;
}

/** A declared stream is read ahead of its reorder buffer, unless its readings are set against something that has a time. */
function asTheyArrive(probe: Scan, { scans }: BoundStatement): Plan {
  const { plan } = probe.input;
  const isAlone = scans.every((scan) => scan === probe || scan.input.plan.streams.length === 0);
  if (plan.kind !== 'source' || probe.lags.length > 0 || !isAlone) return plan;
  return makePlan({ kind: 'source', name: plan.name, order: 'arrival' }, [], plan.names);
}

function warnOfMissingFire(
  { text, span }: Name,
  { query, scans }: BoundStatement,
  plan: Plan,
  warn: (problem: Problem) => void,
): void {
  const conditions = query.kind === 'select' ? [...query.where, ...(query.grouping?.having ?? [])] : [];
  const isTimed = scans.some(({ window }) => ['sliding', 'stepped', 'today'].includes(window.kind));
  if (plan.inputs[0].discipline === 'append-only') {
    const message = `${text} can never clear: it has no FIRE WHEN, and with no window its rows never leave`;
    warn({ code: 'never-clears', span, message, hint: MOVE_THRESHOLD });
  } else if (isTimed && conditions.some(isThreshold)) {
    const message = `a dead sensor would clear ${text}: with no FIRE WHEN it clears whenever its row is gone`;
    warn({ code: 'dead-sensor-clears', span, message, hint: MOVE_THRESHOLD });
  }
}

/** A comparison of times says when a row counts, not whether a sensor is in trouble. */
function isThreshold(condition: Expression): boolean {
  return contains(condition, (part) => {
    const isOrdering = part.kind === 'operation' && ['<', '<=', '>', '>=', 'BETWEEN'].includes(part.operator);
    return isOrdering && !contains(part, ({ type }) => type === 'TIMESTAMP');
  });
}
