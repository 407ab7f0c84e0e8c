import { refuse, type Span } from '../errors.js';
import { column, constant, type Expression } from '../expressions/expression.js';
import type { StreamSchema } from '../input/schema.js';
import type { EditSyntax, ExpressionSyntax } from '../language/syntax.js';
import type { Column } from '../values.js';
import { ExpressionBinder } from './bind-expression.js';
import { findColumn } from './bind-schema.js';
import type { Ban, Setting } from './clause.js';
import { Scope } from './scope.js';
import { unify } from './types.js';

/** A change to a table. Its expressions read a row of the table by position. */
export type Edit = { readonly table: string; readonly span: Span } & (
  | { readonly kind: 'insert'; readonly rows: readonly (readonly Expression[])[]; readonly replaces: boolean }
  /** With no `row`, the rows that meet the condition are deleted. */
  | { readonly kind: 'update'; readonly condition: Expression; readonly row: readonly Expression[] | undefined }
);

/** A binder for expressions over the columns of one row, by position, and over nothing else. */
export function rowBinder(
  owner: { name: string; columns: readonly Column[] },
  ban: Ban,
  setting: Setting,
): ExpressionBinder {
  const scope = Scope.of({ name: owner.name, fields: owner.columns.map((found, id) => ({ ...found, id })) });
  return new ExpressionBinder(
    { resolve: (reference) => scope.resolve(reference), aggregates: ban, select: ban },
    setting,
  );
}

export function bindEdit(syntax: EditSyntax, span: Span, table: StreamSchema, setting: Setting): Edit {
  const ban = { place: syntax.kind.toUpperCase(), hint: 'write plain values and conditions' };
  const binder = rowBinder(syntax.kind === 'insert' ? { name: '', columns: [] } : table, ban, setting);
  const valueFor = (index: number, value: ExpressionSyntax): Expression => {
    const target = { expression: column(index, table.columns[index].type), span: syntax.table.span };
    const operand = { expression: binder.bind(value), span: value.span };
    if (
      (operand.expression.type === 'TEXT') !== (target.expression.type === 'TEXT') &&
      operand.expression.type !== 'NULL'
    ) {
      const { name, type } = table.columns[index];
      if (type !== 'TIMESTAMP')
        refuse('wrong-type', value.span, `${name} is ${type}`, 'text goes between single quotes, and numbers without');
    }
    return unify([operand, target], setting.zone).expressions[0];
  };

  if (syntax.kind === 'insert') {
    const places = syntax.columns?.map((name) => findColumn(table, name)) ?? table.columns.map((_, index) => index);
    const rows = syntax.rows.map((values) => {
      if (values.length !== places.length) {
        refuse(
          'wrong-operands',
          values[0].span,
          `this row has ${values.length} values`,
          `give ${places.length}, or list the columns`,
        );
      }
      return table.columns.map((_, index) =>
        places.includes(index) ? valueFor(index, values[places.indexOf(index)]) : constant(null, 'NULL'),
      );
    });
    return { kind: 'insert', table: table.name, span, rows, replaces: syntax.replaces };
  }
  const condition = syntax.where ? binder.bindCondition(syntax.where, 'WHERE') : constant(true, 'BOOLEAN');
  if (syntax.kind === 'delete') return { kind: 'update', table: table.name, span, condition, row: undefined };
  const row = table.columns.map(({ type }, index) => column(index, type));
  for (const change of syntax.changes) {
    const index = findColumn(table, change.column);
    row[index] = valueFor(index, change.value);
  }
  return { kind: 'update', table: table.name, span, condition, row };
}
