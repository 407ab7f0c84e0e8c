import { NOTICE_NAMES } from '../alerts/notice.js';
import { rowBinder } from '../binding/bind-edit.js';
import { bindStatement, type Environment } from '../binding/bind-query.js';
import { findColumn } from '../binding/bind-schema.js';
import { type BoundStatement, type Definition, refer } from '../binding/bound.js';
import { type Problem, refuse } from '../errors.js';
import { constant, contains, type Expression, has, rewrite, test } from '../expressions/expression.js';
import type { Alert, AlertRule, Name, QuerySyntax, RuleOf } from '../language/syntax.js';
import { Lowerer } from './lower.js';
import { mayEstimate } from './origins.js';
import { hasStep, makePlan, type Plan } from './plan.js';
import { keysHeard, planSilence } from './plan-silence.js';
import { watchesIn } from './plan-watches.js';
import { NO_REACH, type Query } from './query.js';
import { reachOf } from './reach.js';
import { extend } from './relation.js';
import { ages, asTheyArrive, ORDERINGS, planProbing, soleStream } from './single-readings.js';
import { netted } from './steps.js';

const DEFAULT_SEVERITY = 'warning';
const NO_CONDITIONS = { fire: undefined, clear: undefined, holdMs: 0, latches: false };
const MOVE_THRESHOLD = 'move the threshold from WHERE or HAVING to FIRE WHEN';
const IN_CONDITION = {
  place: 'FIRE WHEN or CLEAR WHEN',
  hint: 'give it a name in the SELECT list, and use that name here',
};

/** The query whose rows an alert judges. */
export function bindAlert(alert: Alert, environment: Environment): BoundStatement {
  const { rule } = alert;
  return bindStatement(rule.kind === 'silence' ? keysHeard(alert, rule) : asRelation(rule.query), environment);
}

export function planAlert(
  alert: Alert,
  environment: Environment,
  warn: (problem: Problem) => void,
  isSplit: boolean,
): Query {
  const { rule } = alert;
  const statement = errTowardRows(bindAlert(alert, environment));
  const columns = statement.query.fields
    .slice(0, rule.kind === 'silence' ? alert.by.length : undefined)
    .map(({ name, type }) => ({ name, type }));
  const result = { name: `the SELECT list of ${alert.name.text}`, columns };
  const keys = alert.by.map((name) => findColumn(result, name, 'add it to the SELECT list'));
  const planBy = (by: AlertRule): Plan =>
    by.kind === 'silence'
      ? planSilence(alert, by, statement, environment)
      : planCondition(alert.name.text, by, result, keys, statement, environment, isSplit);
  const plan = planBy(rule);
  const subject = planBy(
    rule.kind === 'silence' ? { ...rule, silentMs: 0 } : { ...rule, ...NO_CONDITIONS },
  ).fingerprint;
  const latches = rule.kind === 'condition' && rule.latches;
  if (rule.kind === 'condition' && rule.fire === undefined && !latches)
    warnOfMissingFire(alert.name, statement, plan, warn);
  return {
    name: alert.name.text,
    kind: 'alert',
    columns,
    plan,
    reach: rule.kind === 'silence' ? NO_REACH : reachOf(statement),
    isFilled: false,
    alert: {
      keys,
      severity: alert.severity ?? DEFAULT_SEVERITY,
      latches,
      subject,
      watches: watchesIn(statement, environment.functions),
    },
  };
}

function meetsEstimates({ selects, scans }: BoundStatement): boolean {
  return (
    selects.some(({ grouping }) => grouping !== undefined) ||
    scans.some(({ input: { plan } }) => plan.names.some((_, index) => mayEstimate(plan, index)))
  );
}

/** A threshold in WHERE or HAVING keeps any row whose bounds allow it to pass. */
function errTowardRows(statement: BoundStatement): BoundStatement {
  const { query } = statement;
  if (query.kind !== 'select') return statement;
  const loosen = (condition: Expression): Expression =>
    isThreshold(condition) && !has('subquery', condition) ? test('POSSIBLY', condition) : condition;
  const others = { ...statement, selects: statement.selects.filter((select) => select !== query) };
  const where = meetsEstimates(others) ? query.where.map(loosen) : query.where;
  const grouping = query.grouping && { ...query.grouping, having: query.grouping.having.map(loosen) };
  return { ...statement, query: { ...query, where, grouping } };
}

/** `AS ISTREAM (…)` tests each row of that stream. */
function asRelation(query: QuerySyntax): QuerySyntax {
  if (query.streamOperator === undefined) return query;
  const { span } = query;
  const from = { kind: 'query', query, window: undefined, alias: undefined, span } as const;
  return { kind: 'select', items: [{ kind: 'all', qualifier: undefined, span }], from, span };
}

function planCondition(
  name: string,
  rule: RuleOf<'condition'>,
  result: Pick<Query, 'name' | 'columns'>,
  keys: number[],
  statement: BoundStatement,
  environment: Environment,
  isSplit: boolean,
): Plan {
  if (rule.fire === undefined && rule.clear !== undefined)
    refuse('syntax', rule.clear.span, 'CLEAR WHEN needs a FIRE WHEN', MOVE_THRESHOLD);
  const { fields, query } = statement;
  const binder = rowBinder(result, IN_CONDITION, environment);
  const fire = rule.fire ? binder.bindCondition(rule.fire, 'FIRE WHEN') : constant(true, 'BOOLEAN');
  const unsaid = rule.latches ? constant(false, 'BOOLEAN') : test('NOT', fire);
  const clear = rule.clear ? binder.bindCondition(rule.clear, 'CLEAR WHEN') : unsaid;
  const judged = meetsEstimates(statement) ? [test('POSSIBLY', fire), test('CERTAINLY', clear)] : [fire, clear];
  const tests = judged.map((condition, index) => ({
    field: fields.add(index === 0 ? '#fires' : '#clears', 'BOOLEAN'),
    expression: rewrite(condition, (part) => (part.kind === 'column' ? refer(query.fields[part.index]) : undefined)),
  }));

  const condition = { name, keys, holdMs: rule.holdMs, clearsWhenEmpty: rule.fire === undefined && !rule.latches };
  const ids = [...query.fields, ...tests.map(({ field }) => field)].map(({ id }) => id);
  const finish = (kind: 'reading-alert' | 'relation-alert', rows: Plan): Plan =>
    makePlan({ kind, ...condition }, [rows], [...rows.names, ...NOTICE_NAMES]);
  const lowerer = new Lowerer(fields, environment.functions, { lingers: true, isSplit });
  const probe = soleStream(query);
  if (probe === undefined || statement.selects.some(({ where }) => where.some((part) => ages(part, probe)))) {
    return finish(
      'relation-alert',
      netted(lowerer.exactly(extend(planProbing(statement, lowerer, undefined), tests), ids).plan, 'all'),
    );
  }
  if (query.kind === 'select' && tests.some(({ expression }) => ages(inlined(expression, query.outputs), probe))) {
    const message = 'a reading that is tested singly has no age, so comparing it with NOW would never fire';
    refuse('unsupported', rule.fire?.span, message, 'use SILENT FOR, or a window such as [PARTITION BY sensor ROWS 1]');
  }
  const planReadings = (readings: Plan): Plan => {
    const rows = extend(planProbing(statement, lowerer, probe, readings), tests);
    if (statement.selects.every(({ from }) => from.kind !== 'join')) return lowerer.exactly(rows, ids).plan;
    const { plan } = lowerer.exactly(rows, [...ids, probe.hidden[1].id]);
    return makePlan({ kind: 'verdict', keys }, [plan], plan.names.slice(0, -1));
  };
  const onArrival = planReadings(asTheyArrive(probe, statement));
  // A condition on NOW gives even a table a time, for which the readings then have to wait.
  return finish('reading-alert', hasStep(onArrival, 'temporal') ? planReadings(probe.input.plan) : onArrival);
}

function inlined(expression: Expression, outputs: readonly Definition[]): Expression {
  return rewrite(expression, (part) =>
    part.kind === 'column' ? outputs.find(({ field }) => field.id === part.index)?.expression : undefined,
  );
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
    const isOrdering = part.kind === 'operation' && ORDERINGS.includes(part.operator);
    return isOrdering && !contains(part, ({ type }) => type === 'TIMESTAMP');
  });
}
