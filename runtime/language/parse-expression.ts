import { refuse, type Span, spanning } from '../errors.js';
import type { Type, Value } from '../values.js';
import type { Cursor } from './cursor.js';
import { isAtDuration, parseDuration } from './parse-duration.js';
import type { ExpressionSyntax, Operator } from './syntax.js';

/** Later passes recurse on the tree, and a chain such as `a + b + c` is as deep as it is long. */
export const EXPRESSION_DEPTH_MAX = 256;

const COMPARISONS: readonly Operator[] = ['=', '<>', '<', '<=', '>', '>='];
const depths = new WeakMap<ExpressionSyntax, number>();

export function parseExpression(cursor: Cursor): ExpressionSyntax {
  return cursor.nested(() => parseChain(cursor, ['OR'], parseConjunction));
}

function parseConjunction(cursor: Cursor): ExpressionSyntax {
  return parseChain(cursor, ['AND'], parseNegation);
}

function parseNegation(cursor: Cursor): ExpressionSyntax {
  if (cursor.keyword() !== 'NOT') return parsePredicate(cursor);
  const first = cursor.take().span;
  const operand = cursor.nested(() => parseNegation(cursor));
  return operation('NOT', [operand], cursor.spanFrom(first));
}

function parsePredicate(cursor: Cursor): ExpressionSyntax {
  const first = cursor.peek().span;
  const subject = parseChain(cursor, COMPARISONS, parseSum);
  const finish = (operator: Operator, others: ExpressionSyntax[], negated: boolean): ExpressionSyntax => {
    const test = operation(operator, [subject, ...others], cursor.spanFrom(first));
    return negated ? operation('NOT', [test], test.span) : test;
  };
  if (cursor.keyword() === 'IS') {
    cursor.take();
    const negated = cursor.accept('NOT');
    cursor.expect('NULL');
    return finish('IS NULL', [], negated);
  }
  if (!['NOT', 'BETWEEN', 'IN'].includes(cursor.keyword())) return subject;
  const negated = cursor.accept('NOT');
  if (cursor.accept('BETWEEN')) {
    const low = parseSum(cursor);
    cursor.expect('AND');
    return finish('BETWEEN', [low, parseSum(cursor)], negated);
  }
  cursor.expect('IN');
  cursor.expect('(');
  const choices = cursor.list(() => parseExpression(cursor));
  cursor.expect(')');
  return finish('IN', choices, negated);
}

function parseSum(cursor: Cursor): ExpressionSyntax {
  return parseChain(cursor, ['+', '-'], parseProduct);
}

function parseProduct(cursor: Cursor): ExpressionSyntax {
  return parseChain(cursor, ['*', '/', '%'], parseSigned);
}

function parseSigned(cursor: Cursor): ExpressionSyntax {
  const sign = cursor.keyword();
  if (sign !== '-' && sign !== '+') return parsePrimary(cursor);
  const first = cursor.take().span;
  const operand = cursor.nested(() => parseSigned(cursor));
  return sign === '+' ? operand : operation('NEGATE', [operand], cursor.spanFrom(first));
}

/** Operands joined by operators of one precedence, grouped from the left. */
function parseChain(
  cursor: Cursor,
  operators: readonly Operator[],
  parseOperand: (cursor: Cursor) => ExpressionSyntax,
): ExpressionSyntax {
  let left = parseOperand(cursor);
  for (;;) {
    const operator = operators.find((candidate) => candidate === cursor.keyword());
    if (operator === undefined) return left;
    cursor.take();
    const right = parseOperand(cursor);
    left = operation(operator, [left, right], spanning(left.span, right.span));
  }
}

function parsePrimary(cursor: Cursor): ExpressionSyntax {
  const { kind, text, span } = cursor.peek();
  const literal = (type: Type, value: Value): ExpressionSyntax => {
    cursor.take();
    return { kind: 'literal', type, value, span };
  };
  if (isAtDuration(cursor)) {
    return { kind: 'literal', type: 'INT', value: parseDuration(cursor, 0), span: cursor.spanFrom(span) };
  }
  if (kind === 'number') return literal(numberType(text, span), Number(text));
  if (kind === 'string') return literal('TEXT', text);
  switch (cursor.keyword()) {
    case 'NULL':
      return literal('NULL', null);
    case 'TRUE':
    case 'FALSE':
      return literal('BOOLEAN', cursor.keyword() === 'TRUE');
    case 'CASE':
      return parseCase(cursor);
    case '(': {
      cursor.take();
      const inner = parseExpression(cursor);
      cursor.expect(')');
      return above({ ...inner, span: cursor.spanFrom(span) }, [inner]);
    }
  }
  if (!cursor.isName()) cursor.fail('an expression', 'write a column, a value or a function here');
  if (cursor.keyword(1) === '(') return parseCall(cursor);
  const name = cursor.name('a column');
  if (cursor.keyword() !== '.') return { kind: 'column', qualifier: undefined, name, span };
  cursor.take();
  return { kind: 'column', qualifier: name, name: cursor.name('a column'), span: cursor.spanFrom(span) };
}

function numberType(text: string, span: Span): Type {
  const isWhole = /^\d+$/.test(text);
  if (isWhole ? Number.isSafeInteger(Number(text)) : Number.isFinite(Number(text))) return isWhole ? 'INT' : 'REAL';
  return refuse(
    'bad-number',
    span,
    `${text} is too large to hold exactly`,
    `if it is an identifier, write it as text: '${text}'`,
  );
}

function parseCall(cursor: Cursor): ExpressionSyntax {
  const name = cursor.name('a function');
  cursor.expect('(');
  let operands: ExpressionSyntax[] | '*' = [];
  if (cursor.accept('*')) operands = '*';
  else if (cursor.keyword() !== ')') operands = cursor.list(() => parseExpression(cursor));
  cursor.expect(')');
  return above({ kind: 'call', name, operands, span: cursor.spanFrom(name.span) }, operands === '*' ? [] : operands);
}

function parseCase(cursor: Cursor): ExpressionSyntax {
  const first = cursor.take().span;
  const subject = cursor.keyword() === 'WHEN' ? undefined : parseExpression(cursor);
  const branches: { when: ExpressionSyntax; value: ExpressionSyntax }[] = [];
  cursor.expect('WHEN');
  do {
    const when = parseExpression(cursor);
    cursor.expect('THEN');
    branches.push({ when, value: parseExpression(cursor) });
  } while (cursor.accept('WHEN'));
  const otherwise = cursor.accept('ELSE') ? parseExpression(cursor) : undefined;
  cursor.expect('END');
  const parts = [subject, otherwise, ...branches.flatMap(({ when, value }) => [when, value])];
  return above({ kind: 'case', subject, branches, otherwise, span: cursor.spanFrom(first) }, parts);
}

function operation(operator: Operator, operands: readonly ExpressionSyntax[], span: Span): ExpressionSyntax {
  return above({ kind: 'operation', operator, operands, span }, operands);
}

/** Records how deep a new node's tree is, and refuses it past the limit. */
function above(node: ExpressionSyntax, parts: readonly (ExpressionSyntax | undefined)[]): ExpressionSyntax {
  const depth = 1 + parts.reduce((deepest, part) => Math.max(deepest, (part && depths.get(part)) ?? 0), 0);
  if (depth > EXPRESSION_DEPTH_MAX) {
    const message = `this expression chains more than ${EXPRESSION_DEPTH_MAX} operators`;
    refuse('too-large', node.span, message, 'write a list of alternatives with IN (…)');
  }
  depths.set(node, depth);
  return node;
}
