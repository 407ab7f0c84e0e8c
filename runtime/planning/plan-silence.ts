import { NOTICE_NAMES } from '../alerts/notice.js';
import type { Environment } from '../binding/bind-query.js';
import { findColumn } from '../binding/bind-schema.js';
import type { BoundQuery, BoundStatement } from '../binding/bound.js';
import { refuse } from '../errors.js';
import { column } from '../expressions/expression.js';
import type { Alert, Name, QuerySyntax, RuleOf } from '../language/syntax.js';
import { namesOf } from '../names.js';
import { Lowerer } from './lower.js';
import { makePlan, type Plan } from './plan.js';
import { planProbing, soleStream } from './single-readings.js';
import { netted, project } from './steps.js';

/** The BY columns of each reading that counts, and a constant so that there is always something to select. */
export function keysHeard({ by }: Alert, { from, where }: RuleOf<'silence'>): QuerySyntax {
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

export function planSilence(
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
