import type { AggregateName } from '../aggregates/functions.js';
import type { Span } from '../errors.js';
import type { Operator } from '../language/syntax.js';
import type { Type, Value } from '../values.js';

/**
 * `CASE` takes pairs of condition and value, then the value otherwise. `CASE OF` is the same with a subject in front,
 * and things to match it against in place of conditions.
 */
export type Operation = Operator | 'CASE' | 'CASE OF';

/** A typed expression over a row, whose columns it knows by position. */
export type Expression = { readonly type: Type } & (
  | { readonly kind: 'column'; readonly index: number; readonly span?: Span }
  | { readonly kind: 'constant'; readonly value: Value }
  | { readonly kind: 'operation'; readonly operator: Operation; readonly operands: readonly Expression[] }
  /** Only between binding and planning, which turns it into a column of the grouped row. */
  | { readonly kind: 'aggregate'; readonly name: AggregateName; readonly operands: readonly Expression[] }
);

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

export function column(index: number, type: Type): Expression {
  return { kind: 'column', index, type };
}

export function constant(value: Value, type: Type): Expression {
  return { kind: 'constant', value, type };
}

export function operation(operator: Operation, operands: readonly Expression[], type: Type): Expression {
  return { kind: 'operation', operator, operands, type };
}

/** Text that is equal for two expressions exactly when they compute the same thing in the same way. */
export function canonical(expression: Expression): string {
  return JSON.stringify(expression, omitSpan);
}

export function omitSpan(key: string, value: unknown): unknown {
  return key === 'span' ? undefined : value;
}

export function contains(expression: Expression, test: (part: Expression) => boolean): boolean {
  return test(expression) || ('operands' in expression && expression.operands.some((part) => contains(part, test)));
}

export function hasAggregate(expression: Expression): boolean {
  return contains(expression, (part) => part.kind === 'aggregate');
}

/** Replaces the outermost parts for which `replace` offers something. */
export function rewrite(expression: Expression, replace: (part: Expression) => Expression | undefined): Expression {
  const replaced = replace(expression);
  if (replaced !== undefined) return replaced;
  if (!('operands' in expression)) return expression;
  return { ...expression, operands: expression.operands.map((operand) => rewrite(operand, replace)) };
}

/** The position of an expression in a list, to which it is added if it is new. */
export function placeIn(list: Expression[], expression: Expression): number {
  const wanted = canonical(expression);
  const index = list.findIndex((item) => canonical(item) === wanted);
  return index >= 0 ? index : list.push(expression) - 1;
}
