import { refuse } from '../errors.js';
import type { Cursor } from './cursor.js';
import { parseDuration, parseUnit } from './parse-duration.js';
import { parseExpression } from './parse-expression.js';
import { parseFromItem, parseQuery } from './parse-query.js';
import { parseType } from './parse-type.js';
import type {
  Alert,
  AlertRule,
  ColumnDefinition,
  DeclaredStream,
  DeclaredTable,
  Definition,
  InertClause,
  Name,
  StandingQuery,
} from './syntax.js';

/** What follows CREATE. */
export function parseDefinition(cursor: Cursor): Definition {
  if (cursor.accept('STREAM')) {
    const name = cursor.name('a name for the stream');
    return cursor.sees('(') ? parseDeclaredStream(cursor, name) : parseStandingQuery(cursor, 'stream', name);
  }
  if (cursor.accept('TABLE')) return parseTable(cursor);
  if (cursor.accept('VIEW')) return parseStandingQuery(cursor, 'view', cursor.name('a name for the view'));
  cursor.expect('ALERT');
  return parseAlert(cursor);
}

export function parseNames(cursor: Cursor): Name[] {
  const parse = (): Name[] => cursor.list(() => cursor.name('a column'));
  return cursor.keyword() === '(' ? cursor.enclosed(parse) : parse();
}

function parseDeclaredStream(cursor: Cursor, name: Name): DeclaredStream {
  const columns = cursor.enclosed(() => cursor.list(() => parseColumnDefinition(cursor)));
  let timeBy: Name | undefined;
  let latenessMs: number | undefined;
  let key: Name[] = [];
  let retainMs = 0;
  const inert: InertClause[] = [];
  for (;;) {
    if (timeBy === undefined && cursor.acceptPhrase('TIME', 'BY')) timeBy = cursor.name('a column');
    else if (timeBy !== undefined && cursor.accept('LATENESS')) latenessMs = parseDuration(cursor, 0);
    else if (cursor.accept('KEY')) key = parseNames(cursor);
    else if (cursor.accept('RETAIN')) retainMs = parseDuration(cursor);
    else if (!acceptInert(cursor, inert, STREAM_LIMITS)) break;
  }
  if (cursor.keyword() === 'LATENESS') {
    refuse('syntax', cursor.peek().span, 'LATENESS belongs after TIME BY', 'name the time column first: TIME BY time');
  }
  return { kind: 'declared-stream', name, columns, timeBy, latenessMs, key, retainMs, inert };
}

function parseColumnDefinition(cursor: Cursor): ColumnDefinition {
  const name = cursor.name('a name for the column');
  const type = parseType(cursor);
  return { name, type, inSeconds: type === 'TIMESTAMP' && cursor.acceptPhrase('IN', 'SECONDS') };
}

function parseTable(cursor: Cursor): DeclaredTable {
  const name = cursor.name('a name for the table');
  const columns: ColumnDefinition[] = [];
  let primaryKey: Name[] = [];
  const parseEntry = (): void => {
    const column = cursor.keyword(1) === 'KEY' ? undefined : parseColumnDefinition(cursor);
    if (column !== undefined) columns.push(column);
    const { span } = cursor.peek();
    if (!cursor.acceptPhrase('PRIMARY', 'KEY')) return;
    if (primaryKey.length > 0)
      refuse('syntax', span, 'a table has one primary key', 'for two columns, add PRIMARY KEY (a, b)');
    primaryKey = column === undefined ? cursor.enclosed(() => parseNames(cursor)) : [column.name];
  };
  cursor.enclosed(() => cursor.list(parseEntry));
  return { kind: 'table', name, columns, primaryKey };
}

/** How to read past each clause, after its first word. */
type InertClauses = Readonly<Record<string, (cursor: Cursor) => unknown>>;

const STREAM_LIMITS: InertClauses = {
  LIMIT: (cursor) => cursor.wholeNumber(1),
  IDLE: parseDuration,
  RATE(cursor) {
    if (cursor.peek().kind !== 'number') cursor.fail('a number');
    cursor.take();
    cursor.expect('PER');
    parseUnit(cursor);
  },
};

const QUERY_OPTIONS: InertClauses = { EXACT() {}, PRIORITY: (cursor) => cursor.wholeNumber(0) };

function acceptInert(cursor: Cursor, found: InertClause[], clauses: InertClauses): boolean {
  const first = cursor.peek().span;
  const keyword = Object.keys(clauses).find((candidate) => cursor.accept(candidate));
  if (keyword === undefined) return false;
  clauses[keyword](cursor);
  found.push({ keyword, span: cursor.spanFrom(first) });
  return true;
}

function parseQueryOptions(cursor: Cursor): InertClause[] {
  const inert: InertClause[] = [];
  while (acceptInert(cursor, inert, QUERY_OPTIONS));
  return inert;
}

function parseStandingQuery(cursor: Cursor, kind: StandingQuery['kind'], name: Name): StandingQuery {
  const inert = parseQueryOptions(cursor);
  cursor.expect('AS');
  return { kind, name, query: parseQuery(cursor), inert };
}

function parseAlert(cursor: Cursor): Alert {
  const name = cursor.name('a name for the alert');
  const by = cursor.accept('BY') ? parseNames(cursor) : [];
  const inert = parseQueryOptions(cursor);
  const rule = cursor.accept('ON') ? parseSilence(cursor) : parseCondition(cursor);
  let severity: string | undefined;
  if (cursor.accept('SEVERITY')) {
    severity = cursor.peek().kind === 'string' ? cursor.take().text : cursor.name('a severity').text.toLowerCase();
  }
  return { kind: 'alert', name, by, rule, severity, inert };
}

function parseSilence(cursor: Cursor): AlertRule {
  const from = parseFromItem(cursor);
  const where = cursor.accept('WHERE') ? parseExpression(cursor) : undefined;
  cursor.expect('SILENT');
  cursor.expect('FOR');
  const silentMs = parseDuration(cursor);
  return {
    kind: 'silence',
    from,
    where,
    silentMs,
    expect: cursor.accept('EXPECT') ? cursor.name('a table') : undefined,
  };
}

function parseCondition(cursor: Cursor): AlertRule {
  cursor.expect('AS');
  const query = parseQuery(cursor);
  const fire = cursor.acceptPhrase('FIRE', 'WHEN') ? parseExpression(cursor) : undefined;
  const holdMs = cursor.accept('FOR') ? parseDuration(cursor, 0) : 0;
  const clear = cursor.acceptPhrase('CLEAR', 'WHEN') ? parseExpression(cursor) : undefined;
  return { kind: 'condition', query, fire, holdMs, clear };
}
