import { ExpressionBinder } from '../binding/bind-expression.js';
import { IN_WHERE } from '../binding/bind-select.js';
import { type AggregateBan, type Table, tableScope } from '../binding/scope.js';
import { refuse } from '../errors.js';
import { column, constant, contains, type Expression, operation } from '../expressions/expression.js';
import type { Alert, AlertRule, Name } from '../language/syntax.js';
import { indexOfName, namesOf, nearest } from '../names.js';
import type { Catalog } from './catalog.js';
import type { AlertCondition, Plan, Query } from './plan.js';
import { filter, netted, planRelation, project, reachOf, type Selection } from './plan-select.js';

const DEFAULT_SEVERITY = 'warning';

const IN_CONDITION: AggregateBan = {
  place: 'FIRE WHEN or CLEAR WHEN',
  hint: 'give it a name in the SELECT list, and use that name here',
};

type RuleOf<Kind extends AlertRule['kind']> = Extract<AlertRule, { kind: Kind }>;
type Planned = Pick<Query, 'columns' | 'plan' | 'reach'> & { readonly keys: readonly number[] };

export function planAlert(alert: Alert, catalog: Catalog): Query {
  const { rule } = alert;
  const { keys, ...planned } =
    rule.kind === 'silence' ? planSilence(alert, rule, catalog) : planCondition(alert, rule, catalog);
  return {
    name: alert.name.text,
    kind: 'alert',
    ...planned,
    alert: { keys, severity: alert.severity ?? DEFAULT_SEVERITY },
  };
}

function planSilence(alert: Alert, rule: RuleOf<'silence'>, catalog: Catalog): Planned {
  const from = catalog.stream(rule.from);
  if (rule.from.window.kind !== 'unbounded') {
    refuse(
      'syntax',
      rule.from.name.span,
      'a SILENT alert takes no window',
      'SILENT FOR gives its time; remove the window',
    );
  }
  const where =
    rule.where && new ExpressionBinder(tableScope(from, IN_WHERE), catalog.zone).bindCondition(rule.where, 'WHERE');
  const keys = findKeys(alert.by, from, 'name one of its columns');
  const columns = keys.map((index, place) => ({ name: alert.by[place].text, type: from.columns[index].type }));
  const input = project(
    filter(from.plan, where),
    keys.map((index, place) => column(index, columns[place].type)),
  );
  return {
    keys: keys.map((_, place) => place),
    columns,
    plan: { kind: 'silence-alert', input, silentMs: rule.silentMs },
    reach: { step: undefined, lookBackMs: 0 },
  };
}

function planCondition(alert: Alert, rule: RuleOf<'condition'>, catalog: Catalog): Planned {
  const selection = catalog.select(rule.select);
  const result: Table = { name: `the SELECT list of ${alert.name.text}`, columns: selection.columns };
  const keys = findKeys(alert.by, result, 'add it to the SELECT list');
  const condition = { keys, holdMs: rule.holdMs, ...bindConditions(rule, result, catalog) };
  const testsReadings = selection.window.kind === 'unbounded' && selection.grouping === undefined;
  if (rule.fire === undefined) warnOfMissingFire(alert, selection, testsReadings, catalog);
  const plan: Plan = testsReadings
    ? { kind: 'reading-alert', input: planRelation(asTheyArrive(selection)), ...condition }
    : { kind: 'relation-alert', input: netted(planRelation(selection), 'all'), ...condition };
  return { keys, columns: selection.columns, plan, reach: reachOf(selection) };
}

function findKeys(names: readonly Name[], table: Table, otherwise: string): number[] {
  return names.map(({ text, span }) => {
    const index = indexOfName(table.columns, text);
    if (index >= 0) return index;
    const near = nearest(text, namesOf(table.columns));
    return refuse(
      'unknown-column',
      span,
      `${table.name} has no column ${text}`,
      near ? `did you mean ${near}?` : otherwise,
    );
  });
}

function bindConditions(
  rule: RuleOf<'condition'>,
  result: Table,
  catalog: Catalog,
): Pick<AlertCondition, 'fire' | 'clear'> {
  if (rule.fire === undefined) {
    if (rule.clear === undefined) return { fire: undefined, clear: constant(false, 'BOOLEAN') };
    refuse(
      'syntax',
      rule.clear.span,
      'CLEAR WHEN needs a FIRE WHEN',
      'move the threshold from WHERE or HAVING to FIRE WHEN',
    );
  }
  const binder = new ExpressionBinder(tableScope(result, IN_CONDITION), catalog.zone);
  const fire = binder.bindCondition(rule.fire, 'FIRE WHEN');
  const clear = rule.clear ? binder.bindCondition(rule.clear, 'CLEAR WHEN') : operation('NOT', [fire], 'BOOLEAN');
  return { fire, clear };
}

/** A declared stream is read ahead of its reorder buffer. A derived one arrives in order anyway. */
function asTheyArrive(selection: Selection): Selection {
  const { from } = selection;
  if (from.plan.kind !== 'source') return selection;
  return { ...selection, from: { ...from, plan: { ...from.plan, order: 'arrival' } } };
}

function warnOfMissingFire({ name }: Alert, selection: Selection, testsReadings: boolean, catalog: Catalog): void {
  const hint = 'move the threshold from WHERE or HAVING to FIRE WHEN';
  if (testsReadings) {
    const message = `${name.text} can never clear: it has no FIRE WHEN, and with no window its rows never leave`;
    catalog.warn({ code: 'never-clears', span: name.span, message, hint });
  } else if (selection.window.kind !== 'unbounded' && [selection.where, selection.grouping?.having].some(isThreshold)) {
    const message = `a dead sensor would clear ${name.text}: with no FIRE WHEN it clears whenever its row is gone`;
    catalog.warn({ code: 'dead-sensor-clears', span: name.span, message, hint });
  }
}

function isThreshold(condition: Expression | undefined): boolean {
  const orderings = ['<', '<=', '>', '>=', 'BETWEEN'];
  return !!condition && contains(condition, (part) => part.kind === 'operation' && orderings.includes(part.operator));
}
