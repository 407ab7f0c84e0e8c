/** The typing rules. INT, REAL, TIMESTAMP and BOOLEAN all count as numbers; TEXT mixes with nothing. */
import { refuse, type Span, textOf } from '../errors.js';
import { constant, type Expression } from '../expressions/expression.js';
import { parseTimestamp } from '../input/dates.js';
import type { Arithmetic } from '../language/syntax.js';
import type { TimeZone } from '../time-zone.js';
import type { Type } from '../values.js';

/** A bound expression with the place where it was written. */
export interface Operand {
  readonly expression: Expression;
  readonly span: Span;
}

export function requireNumber({ expression, span }: Operand, user: string): Expression {
  if (expression.type !== 'TEXT') return expression;
  const hint = expression.kind === 'constant' ? 'write a number without quotes' : 'declare the column INT or REAL';
  return refuse('wrong-type', span, `${user} needs a number, but ${textOf(span)} is TEXT`, hint);
}

export function requireText({ expression, span }: Operand, user: string): Expression {
  if (expression.type === 'TEXT' || expression.type === 'NULL') return expression;
  const message = `${user} needs text, but ${textOf(span)} is ${expression.type}`;
  return refuse('wrong-type', span, message, `write CAST(${textOf(span)} AS TEXT)`);
}

export function requireCondition({ expression, span }: Operand, user: string): Expression {
  if (expression.type === 'BOOLEAN' || expression.type === 'NULL') return expression;
  const message = `${user} needs a condition, but ${textOf(span)} is ${expression.type}`;
  return refuse('wrong-type', span, message, `compare it with something, or write ${textOf(span)} IS NOT NULL`);
}

export function arithmeticType(operator: Arithmetic, left: Type, right: Type): Type {
  if (operator === '/' || left === 'REAL' || right === 'REAL') return 'REAL';
  const movesTime =
    operator === '+'
      ? (left === 'TIMESTAMP') !== (right === 'TIMESTAMP')
      : operator === '-' && left === 'TIMESTAMP' && right !== 'TIMESTAMP';
  return movesTime ? 'TIMESTAMP' : 'INT';
}

/** Values that are compared, or stand in for each other, with the type that covers them all. */
export function unify(
  operands: readonly Operand[],
  zone: TimeZone | undefined,
): { expressions: Expression[]; type: Type } {
  const hasTime = operands.some(({ expression }) => expression.type === 'TIMESTAMP');
  const expressions = operands.map((operand) => (hasTime ? asTime(operand, zone) : operand.expression));
  const types = new Set(expressions.map(({ type }) => type).filter((type) => type !== 'NULL'));
  if (types.has('TEXT') && types.size > 1) {
    const text = operands[expressions.findIndex(({ type }) => type === 'TEXT')];
    const other = operands[expressions.findIndex(({ type }) => type !== 'TEXT' && type !== 'NULL')];
    const message = `${textOf(text.span)} is TEXT, but ${textOf(other.span)} is ${other.expression.type}`;
    refuse('wrong-type', text.span, message, 'text goes between single quotes, and numbers without');
  }
  const widestFirst = ['TEXT', 'REAL', 'TIMESTAMP', 'INT', 'BOOLEAN'] as const;
  return { expressions, type: widestFirst.find((type) => types.has(type)) ?? 'NULL' };
}

/** Beside a timestamp, a text literal is a time. */
export function asTime({ expression, span }: Operand, zone: TimeZone | undefined): Expression {
  if (expression.kind !== 'constant' || typeof expression.value !== 'string') return expression;
  const timeMs = parseTimestamp(expression.value, { zone });
  if (timeMs !== undefined) return constant(timeMs, 'TIMESTAMP');
  return refuse('wrong-type', span, `${textOf(span)} is not a time`, "write it as '2024-05-01 10:15:00'");
}
