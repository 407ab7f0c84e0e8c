import { refuse, type Span, textOf } from '../errors.js';
import {
  canonical,
  column,
  type Expression,
  type ExpressionOf,
  hasAggregate,
  placeIn,
  rewrite,
} from '../expressions/expression.js';
import type { ExpressionSyntax, Select, SelectItem } from '../language/syntax.js';
import { findByName, indexOfName } from '../names.js';
import type { TimeZone } from '../time-zone.js';
import type { Column } from '../values.js';
import { ExpressionBinder } from './bind-expression.js';
import { type AggregateBan, checkQualifier, type Scope, type Table, tableScope } from './scope.js';

export const COLUMNS_MAX = 256;

export interface BoundSelect {
  /** Over the input row. */
  readonly where: Expression | undefined;
  readonly grouping: Grouping | undefined;
  /** Over the grouped row where there is grouping, and otherwise over the input row. */
  readonly outputs: readonly Expression[];
  readonly columns: readonly Column[];
}

/** Makes a grouped row: the keys, then the aggregates. */
export interface Grouping {
  readonly keys: readonly Expression[];
  readonly aggregates: readonly ExpressionOf<'aggregate'>[];
  /** Over the grouped row. */
  readonly having: Expression | undefined;
}

interface Output extends Column {
  readonly expression: Expression;
  readonly span: Span;
}

export const IN_WHERE: AggregateBan = { place: 'WHERE', hint: 'test it in HAVING, which comes after grouping' };
const IN_GROUP_BY: AggregateBan = { place: 'GROUP BY', hint: 'group by columns, or by expressions over them' };
const IN_AGGREGATE: AggregateBan = {
  place: 'another aggregate',
  hint: 'compute the inner one in a stream of its own, and read that',
};

export function bindSelect(select: Select, input: Table, zone: TimeZone | undefined): BoundSelect {
  const aggregating = tableScope(input, tableScope(input, IN_AGGREGATE));
  const outputs = select.items.flatMap((item) => bindItem(item, input, new ExpressionBinder(aggregating, zone)));
  checkOutputs(outputs);
  const columns = outputs.map(({ name, type }) => ({ name, type }));
  const where =
    select.where &&
    new ExpressionBinder(tableScope(input, IN_WHERE, outputs), zone).bindCondition(select.where, 'WHERE');
  if (select.groupBy.length === 0 && !select.having && !outputs.some(({ expression }) => hasAggregate(expression))) {
    return { where, grouping: undefined, outputs: outputs.map(({ expression }) => expression), columns };
  }

  const keys: Expression[] = [];
  const keyScope = withAliases(
    tableScope(input, IN_GROUP_BY),
    outputs,
    (name) => indexOfName(input.columns, name) >= 0,
  );
  for (const key of select.groupBy) placeIn(keys, bindKey(key, outputs, new ExpressionBinder(keyScope, zone)));
  const isKey = (name: string): boolean =>
    keys.some((key) => key.kind === 'column' && key.index === indexOfName(input.columns, name));
  const having =
    select.having &&
    new ExpressionBinder(withAliases(aggregating, outputs, isKey), zone).bindCondition(select.having, 'HAVING');

  const aggregates: ExpressionOf<'aggregate'>[] = [];
  const regroup = (expression: Expression): Expression => overGroupedRow(expression, keys, aggregates, input);
  const grouped = outputs.map(({ expression }) => regroup(expression));
  return { where, grouping: { keys, aggregates, having: having && regroup(having) }, outputs: grouped, columns };
}

function bindItem(item: SelectItem, input: Table, binder: ExpressionBinder): Output[] {
  if (item.kind === 'all') {
    const { span } = item;
    checkQualifier(input, item.qualifier);
    return input.columns.map(({ name, type }, index) => ({
      name,
      type,
      span,
      expression: { kind: 'column', index, type, span },
    }));
  }
  const { expression: syntax, alias } = item;
  const expression = binder.bind(syntax);
  const name = alias?.text ?? (syntax.kind === 'column' ? syntax.name.text : textOf(syntax.span));
  return [{ name, type: expression.type, span: alias?.span ?? syntax.span, expression }];
}

function checkOutputs(outputs: readonly Output[]): void {
  if (outputs.length > COLUMNS_MAX) {
    refuse('too-large', outputs[COLUMNS_MAX].span, `a result has at most ${COLUMNS_MAX} columns`, 'split the query');
  }
  const repeated = outputs.find(({ name }, index) => indexOfName(outputs, name) < index);
  if (repeated === undefined) return;
  refuse('duplicate-name', repeated.span, `the result has two columns named ${repeated.name}`, 'rename one with AS');
}

/** Lets a bare name mean an item of the SELECT list, unless `prefersInput` says that it means the input's column. */
function withAliases(scope: Scope, outputs: readonly Output[], prefersInput: (name: string) => boolean): Scope {
  return {
    aggregates: scope.aggregates,
    resolve(reference) {
      const { qualifier, name } = reference;
      const output = qualifier || prefersInput(name.text) ? undefined : findByName(outputs, name.text);
      return output?.expression ?? scope.resolve(reference);
    },
  };
}

function bindKey(syntax: ExpressionSyntax, outputs: readonly Output[], binder: ExpressionBinder): Expression {
  const isPosition = syntax.kind === 'literal' && syntax.type === 'INT';
  const key = isPosition ? outputs[Number(syntax.value) - 1]?.expression : binder.bind(syntax);
  if (key === undefined) {
    refuse('unknown-column', syntax.span, 'the SELECT list has no such position', `count from 1 to ${outputs.length}`);
  }
  if (hasAggregate(key))
    refuse('misplaced-aggregate', syntax.span, `${textOf(syntax.span)} is an aggregate`, IN_GROUP_BY.hint);
  return key;
}

/** Restates an expression in terms of keys and aggregates, adding the aggregates that it needs to the list. */
function overGroupedRow(
  expression: Expression,
  keys: readonly Expression[],
  aggregates: Expression[],
  input: Table,
): Expression {
  const keyTexts = keys.map(canonical);
  return rewrite(expression, (part) => {
    const keyIndex = keyTexts.indexOf(canonical(part));
    if (keyIndex >= 0) return column(keyIndex, part.type);
    if (part.kind === 'aggregate') return column(keys.length + placeIn(aggregates, part), part.type);
    if (part.kind !== 'column') return undefined;
    const { name } = input.columns[part.index];
    const hint = `add it to GROUP BY, or aggregate it: MAX(${name})`;
    return refuse('not-grouped', part.span, `${name} has no single value for a group`, hint);
  });
}
