import { refuse } from '../errors.js';
import type { Cursor } from './cursor.js';
import { parseDuration } from './parse-duration.js';
import { parseExpression } from './parse-expression.js';
import type { From, Name, Select, SelectItem, Window } from './syntax.js';

/** Unreserved words that start a clause after FROM, and so are no alias unless AS says so. */
const CLAUSE_WORDS = ['GROUP', 'FIRE', 'FOR', 'CLEAR', 'SEVERITY', 'SILENT', 'ORDER', 'LIMIT', 'LEFT', 'INNER'];

export function parseSelect(cursor: Cursor): Select {
  if (cursor.keyword() === '(') {
    cursor.take();
    const inner = cursor.nested(() => parseSelect(cursor));
    cursor.expect(')');
    return inner;
  }
  cursor.expect('SELECT');
  const items = cursor.list(() => parseItem(cursor));
  cursor.expect('FROM');
  const from = parseFrom(cursor);
  if ([',', 'JOIN', 'LEFT', 'INNER'].includes(cursor.keyword())) {
    refuse('unsupported', cursor.peek().span, 'joins are not supported', 'a query reads one stream');
  }
  const where = cursor.accept('WHERE') ? parseExpression(cursor) : undefined;
  const groupBy = cursor.acceptPhrase('GROUP', 'BY') ? cursor.list(() => parseExpression(cursor)) : [];
  const having = cursor.accept('HAVING') ? parseExpression(cursor) : undefined;
  return { items, from, where, groupBy, having };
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
  return { kind: 'expression', expression, alias: parseAlias(cursor, ['FROM']) };
}

/** A stream with its window and alias, which may come in either order. */
export function parseFrom(cursor: Cursor): From {
  const name = cursor.name('the name of a stream');
  const following = ['WHERE', 'HAVING', ...CLAUSE_WORDS];
  const aliasBefore = parseAlias(cursor, following);
  const window = parseWindow(cursor);
  return { name, window, alias: aliasBefore ?? parseAlias(cursor, following) };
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

function parseWindow(cursor: Cursor): Window {
  if (!cursor.accept('[')) return { kind: 'unbounded' };
  const window = parseWindowBody(cursor);
  cursor.expect(']');
  return window;
}

function parseWindowBody(cursor: Cursor): Window {
  if (cursor.accept('NOW')) return { kind: 'sliding', rangeMs: 1 };
  cursor.expect('RANGE');
  if (cursor.accept('UNBOUNDED')) return { kind: 'unbounded' };
  const rangeMs = parseDuration(cursor);
  if (!cursor.accept('SLIDE')) return { kind: 'sliding', rangeMs };
  return { kind: 'stepped', rangeMs, slideMs: parseDuration(cursor) };
}
