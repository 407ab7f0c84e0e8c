import { refuse, type Span, spanning } from '../errors.js';
import type { Type, Value } from '../values.js';
import type { Cursor } from './cursor.js';
import { isAtDuration, parseDuration } from './parse-duration.js';
import { parseType } from './parse-type.js';
import type { ExpressionSyntax, Operator, Over, QuerySyntax } from './syntax.js';

/** Later passes recurse on the tree, and a chain such as `a + b + c` is as deep as it is long. */
const EXPRESSION_DEPTH_MAX = 256;

const COMPARISONS: readonly Operator[] = ['=', '<>', '<', '<=', '>', '>='];
const BARE_FUNCTIONS = ['NOW', 'WINDOW_START', 'WINDOW_END'];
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
  const subject = parseChain(cursor, COMPARISONS, parseConcatenation);
  if (!['IS', 'NOT', 'BETWEEN', 'IN', 'LIKE'].includes(cursor.keyword())) return subject;
  const isNullTest = cursor.accept('IS');
  const isNegated = cursor.accept('NOT');
  if (isNullTest) cursor.expect('NULL');
  const test = isNullTest ? operation('IS NULL', [subject], cursor.spanFrom(subject.span)) : parseTest(cursor, subject);
  return isNegated ? operation('NOT', [test], test.span) : test;
}

function parseTest(cursor: Cursor, subject: ExpressionSyntax): ExpressionSyntax {
  const span = (): Span => cursor.spanFrom(subject.span);
  if (cursor.accept('BETWEEN')) {
    const low = parseSum(cursor);
    cursor.expect('AND');
    return operation('BETWEEN', [subject, low, parseSum(cursor)], span());
  }
  if (cursor.accept('LIKE')) return call('LIKE', [subject, parseConcatenation(cursor)], span());
  cursor.expect('IN');
  if (!cursor.isAtSubquery()) return operation('IN', [subject, ...cursor.enclosed(() => parseList(cursor))], span());
  return above({ kind: 'subquery', use: 'in', subject, query: parseSubquery(cursor), span: span() }, [subject]);
}

export function parseList(cursor: Cursor): ExpressionSyntax[] {
  return cursor.list(() => parseExpression(cursor));
}

function parseSubquery(cursor: Cursor): QuerySyntax {
  return cursor.enclosed(() => cursor.parseQuery(cursor));
}

function parseConcatenation(cursor: Cursor): ExpressionSyntax {
  let left = parseSum(cursor);
  while (cursor.keyword() === '||') {
    cursor.take();
    left = call('||', [left, parseSum(cursor)], cursor.spanFrom(left.span));
  }
  return left;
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
    case 'EXISTS':
      cursor.take();
      return { kind: 'subquery', use: 'exists', query: parseSubquery(cursor), span: cursor.spanFrom(span) };
    case '(':
    case '[':
      return parseBracketed(cursor);
  }
  if (!cursor.isName()) cursor.fail('an expression', 'write a column, a value or a function here');
  if (cursor.keyword(1) === '(') return parseCall(cursor);
  const name = cursor.name('a column');
  if (kind === 'word' && BARE_FUNCTIONS.includes(text.toUpperCase())) return { kind: 'call', name, operands: [], span };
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

/** Square brackets group too, since papers write `[NOW - 1 HOUR]`. */
function parseBracketed(cursor: Cursor): ExpressionSyntax {
  const first = cursor.peek().span;
  if (cursor.isAtSubquery()) {
    return { kind: 'subquery', use: 'scalar', query: parseSubquery(cursor), span: cursor.spanFrom(first) };
  }
  const closing = cursor.take().text === '(' ? ')' : ']';
  const inner = parseExpression(cursor);
  cursor.expect(closing);
  return above({ ...inner, span: cursor.spanFrom(first) }, [inner]);
}

function parseCall(cursor: Cursor): ExpressionSyntax {
  const name = cursor.name('a function');
  const keyword = name.text.toUpperCase();
  cursor.expect('(');
  if (keyword === 'CAST') return parseCast(cursor, name.span);
  if (keyword === 'EXTRACT') return parseExtract(cursor, name.span);
  const isDistinct = cursor.keyword() === 'DISTINCT' && cursor.accept('DISTINCT');
  let operands: ExpressionSyntax[] | '*' = [];
  if (cursor.accept('*')) operands = '*';
  else if (cursor.keyword() !== ')') operands = parseList(cursor);
  cursor.expect(')');
  const [filter, over] = [parseFilter(cursor), parseOver(cursor)];
  const parts = [...(operands === '*' ? [] : operands), filter, ...(over?.partition ?? [])];
  return above({ kind: 'call', name, operands, isDistinct, filter, over, span: cursor.spanFrom(name.span) }, parts);
}

function parseCast(cursor: Cursor, first: Span): ExpressionSyntax {
  const operand = parseExpression(cursor);
  cursor.expect('AS');
  const type = parseType(cursor);
  cursor.expect(')');
  return above({ kind: 'cast', operand, type, span: cursor.spanFrom(first) }, [operand]);
}

/** `EXTRACT(HOUR FROM time)` is `HOUR(time)`. */
function parseExtract(cursor: Cursor, first: Span): ExpressionSyntax {
  const name = cursor.name('a part of a time');
  cursor.expect('FROM');
  const operands = [parseExpression(cursor)];
  cursor.expect(')');
  return above({ kind: 'call', name, operands, span: cursor.spanFrom(first) }, operands);
}

function parseFilter(cursor: Cursor): ExpressionSyntax | undefined {
  if (cursor.keyword(1) !== '(' || !cursor.acceptPhrase('FILTER', '(', 'WHERE')) return undefined;
  const condition = parseExpression(cursor);
  cursor.expect(')');
  return condition;
}

function parseOver(cursor: Cursor): Over | undefined {
  if (cursor.keyword(1) !== '(' || !cursor.accept('OVER')) return undefined;
  return cursor.enclosed(() => ({
    partition: cursor.acceptPhrase('PARTITION', 'BY') ? parseList(cursor) : [],
    order: cursor.acceptPhrase('ORDER', 'BY') ? parseExpression(cursor) : undefined,
  }));
}

function call(name: string, operands: readonly ExpressionSyntax[], span: Span): ExpressionSyntax {
  return above({ kind: 'call', name: { text: name, span }, operands, span }, operands);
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
