import { refuse, type Span } from '../errors.js';
import type { Cursor } from './cursor.js';
import { parseDuration } from './parse-duration.js';
import { parseExpression, parseList } from './parse-expression.js';
import { parseFill, parseWindow } from './parse-window.js';
import type {
  FromItem,
  FromSyntax,
  Limit,
  Name,
  OrderItem,
  QuerySyntax,
  SelectItem,
  SetOperator,
  StreamOperator,
} from './syntax.js';

/** Chains of joins and set operations are as deep as they are long. */
const CHAIN_MAX = 64;

const STREAM_OPERATORS: readonly StreamOperator[] = ['ISTREAM', 'DSTREAM', 'RSTREAM'];
/** Words that may follow an item, and so are no alias unless AS says so. */
const AFTER_ITEM = ['FROM', 'ORDER', 'LIMIT'];
const AFTER_FROM = `WHERE GROUP HAVING ORDER LIMIT FILL JOIN LEFT RIGHT FULL INNER CROSS NATURAL ON USING UNION WITHIN
  FIRE FOR CLEAR SEVERITY SILENT RETAIN`.split(/\s+/);

export function isAtQuery(cursor: Cursor): boolean {
  return cursor.sees('SELECT') || ['(', ...STREAM_OPERATORS].includes(cursor.keyword());
}

export function parseQuery(cursor: Cursor): QuerySyntax {
  const streamOperator = acceptStreamOperator(cursor);
  if (streamOperator !== undefined) return { ...cursor.enclosed(() => parseQuery(cursor)), streamOperator };
  const query = parseSetChain(cursor, ['UNION', 'EXCEPT'], () =>
    parseSetChain(cursor, ['INTERSECT'], () => parseTerm(cursor)),
  );
  const orderBy = cursor.acceptPhrase('ORDER', 'BY') ? cursor.list(() => parseOrderItem(cursor)) : [];
  const limit = parseLimit(cursor);
  if (orderBy.length === 0 && limit === undefined) return query;
  const isOrdered = query.limit !== undefined || (query.orderBy?.length ?? 0) > 0;
  return { ...(isOrdered ? selectAll(fromQuery(query)) : query), orderBy, limit };
}

function acceptStreamOperator(cursor: Cursor): StreamOperator | undefined {
  return cursor.keyword(1) === '(' ? STREAM_OPERATORS.find((operator) => cursor.accept(operator)) : undefined;
}

function parseSetChain(
  cursor: Cursor,
  operators: readonly SetOperator[],
  parseOperand: () => QuerySyntax,
): QuerySyntax {
  let left = parseOperand();
  for (let length = 1; ; length++) {
    const operator = operators.find((candidate) => candidate === cursor.keyword());
    if (operator === undefined) return left;
    checkChain(length, cursor.take().span);
    const keepsCopies = cursor.accept('ALL');
    left = { kind: 'set', operator, keepsCopies, left, right: parseOperand(), span: cursor.spanFrom(left.span) };
  }
}

function checkChain(length: number, span: Span): void {
  if (length >= CHAIN_MAX)
    refuse('too-large', span, `a query combines at most ${CHAIN_MAX} things`, 'split it into views');
}

function parseTerm(cursor: Cursor): QuerySyntax {
  if (cursor.keyword() === '(') return cursor.enclosed(() => parseQuery(cursor));
  const first = cursor.peek().span;
  cursor.expect('SELECT');
  // CQL's own spelling: SELECT ISTREAM(a, b) FROM …
  const streamOperator = acceptStreamOperator(cursor);
  const parseItems = (): { isDistinct: boolean; items: SelectItem[] } => ({
    isDistinct: cursor.keyword() === 'DISTINCT' && cursor.accept('DISTINCT'),
    items: cursor.list(() => parseItem(cursor)),
  });
  const list = streamOperator === undefined ? parseItems() : cursor.enclosed(parseItems);
  const from = cursor.accept('FROM') ? parseFrom(cursor) : undefined;
  const where = cursor.accept('WHERE') ? parseExpression(cursor) : undefined;
  const groupBy = cursor.acceptPhrase('GROUP', 'BY') ? parseList(cursor) : [];
  const fillBefore = parseFill(cursor);
  const having = cursor.accept('HAVING') ? parseExpression(cursor) : undefined;
  const fill = fillBefore ?? parseFill(cursor);
  return { kind: 'select', streamOperator, ...list, from, where, groupBy, having, fill, span: cursor.spanFrom(first) };
}

function parseItem(cursor: Cursor): SelectItem {
  const first = cursor.peek().span;
  const isQualified = cursor.isName() && cursor.keyword(1) === '.' && cursor.keyword(2) === '*';
  if (isQualified || cursor.keyword() === '*') {
    const qualifier = isQualified ? cursor.name('a stream') : undefined;
    cursor.accept('.');
    cursor.expect('*');
    return { kind: 'all', qualifier, span: cursor.spanFrom(first) };
  }
  const expression = parseExpression(cursor);
  return { kind: 'expression', expression, alias: parseAlias(cursor, AFTER_ITEM) };
}

function parseOrderItem(cursor: Cursor): OrderItem {
  const expression = parseExpression(cursor);
  const isDescending = !cursor.accept('ASC') && cursor.accept('DESC');
  if (!cursor.accept('NULLS')) return { expression, isDescending, nullsFirst: !isDescending };
  const nullsFirst = cursor.accept('FIRST');
  if (!nullsFirst) cursor.expect('LAST');
  return { expression, isDescending, nullsFirst };
}

function parseLimit(cursor: Cursor): Limit | undefined {
  if (!cursor.accept('LIMIT')) return undefined;
  return { count: cursor.wholeNumber(0), offset: cursor.accept('OFFSET') ? cursor.wholeNumber(0) : 0 };
}

function parseFrom(cursor: Cursor): FromSyntax {
  let left: FromSyntax = parseMerge(cursor);
  for (let length = 1; ; length++) {
    const { span } = cursor.peek();
    const isComma = cursor.accept(',');
    const join = isComma ? { keeps: undefined } : acceptJoin(cursor);
    if (join === undefined) return left;
    checkChain(length, span);
    const right = parseFromItem(cursor);
    if (cursor.keyword() === 'USING')
      refuse('unsupported', cursor.peek().span, 'USING is not supported', 'write ON a.x = b.x');
    const withinBefore = parseWithin(cursor);
    if (join.keeps !== undefined) cursor.expect('ON');
    const hasCondition = join.keeps !== undefined || (!isComma && cursor.accept('ON'));
    const on = hasCondition ? parseExpression(cursor) : undefined;
    left = { kind: 'join', keeps: join.keeps, left, right, on, within: withinBefore ?? parseWithin(cursor) };
  }
}

function parseWithin(cursor: Cursor): { durationMs: number; span: Span } | undefined {
  const first = cursor.peek().span;
  if (cursor.keyword() !== 'WITHIN') return undefined;
  cursor.take();
  return { durationMs: parseDuration(cursor, 0), span: cursor.spanFrom(first) };
}

function acceptJoin(cursor: Cursor): { keeps: 'left' | 'right' | undefined } | undefined {
  const keyword = cursor.keyword();
  if (keyword === 'FULL' || keyword === 'NATURAL') {
    refuse('unsupported', cursor.peek().span, `${keyword} JOIN is not supported`, 'use JOIN or LEFT JOIN, with ON');
  }
  const keeps = keyword === 'LEFT' || keyword === 'RIGHT' ? (keyword.toLowerCase() as 'left' | 'right') : undefined;
  if (keeps === undefined && keyword !== 'INNER' && keyword !== 'CROSS')
    return cursor.accept('JOIN') ? { keeps } : undefined;
  cursor.take();
  if (keeps !== undefined) cursor.accept('OUTER');
  cursor.expect('JOIN');
  return { keeps };
}

/** The short merge, `FROM A UNION B`, is UNION ALL of their rows, and the rest of the query applies to them all. */
function parseMerge(cursor: Cursor): FromItem {
  const first = parseFromItem(cursor);
  let merged: QuerySyntax | undefined;
  for (let length = 1; cursor.keyword() === 'UNION' && cursor.isName(cursor.keyword(1) === 'ALL' ? 2 : 1); length++) {
    checkChain(length, cursor.take().span);
    cursor.accept('ALL');
    const [left, right] = [merged ?? selectAll(first), selectAll(parseFromItem(cursor))];
    merged = { kind: 'set', operator: 'UNION', keepsCopies: true, left, right, span: cursor.spanFrom(first.span) };
  }
  return merged === undefined ? first : fromQuery(merged);
}

function selectAll(from: FromItem): QuerySyntax {
  return { kind: 'select', items: [{ kind: 'all', qualifier: undefined, span: from.span }], from, span: from.span };
}

function fromQuery(query: QuerySyntax): FromItem {
  return { kind: 'query', query, window: undefined, alias: undefined, span: query.span };
}

/** A name or a subquery, with its window and alias in either order. */
export function parseFromItem(cursor: Cursor): FromItem {
  const first = cursor.peek().span;
  const streamOperator = acceptStreamOperator(cursor);
  const query = cursor.keyword() === '(' ? cursor.enclosed(() => parseQuery(cursor)) : undefined;
  const source =
    query === undefined
      ? ({ kind: 'named', name: cursor.name('the name of a stream, table or view') } as const)
      : ({ kind: 'query', query: streamOperator ? { ...query, streamOperator } : query } as const);
  const aliasBefore = parseAlias(cursor, AFTER_FROM);
  const window = parseWindow(cursor);
  return { ...source, window, alias: aliasBefore ?? parseAlias(cursor, AFTER_FROM), span: cursor.spanFrom(first) };
}

/** An alias, with or without AS. `following` are the keywords that may come in its place. */
function parseAlias(cursor: Cursor, following: readonly string[]): Name | undefined {
  if (cursor.accept('AS')) return cursor.name('a name');
  if (!cursor.isName() || following.includes(cursor.keyword())) return undefined;
  // No name follows an alias, so `FORM Readings` and `GROPU BY` start with a misspelt keyword.
  const next = cursor.keyword(1);
  if (next === 'BY' || next === 'WHEN' || (cursor.isName(1) && !following.includes(next)))
    cursor.refuseMisspelt(following);
  return cursor.name('a name');
}
