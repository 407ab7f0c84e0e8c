import { refuse, type SourceText } from '../errors.js';
import { suggest } from '../names.js';
import type { ColumnType } from '../values.js';
import { Cursor } from './cursor.js';
import { parseDuration, parseUnit } from './parse-duration.js';
import { parseExpression } from './parse-expression.js';
import { parseFrom, parseSelect } from './parse-select.js';
import type {
  Alert,
  AlertRule,
  ColumnDefinition,
  DeclaredStream,
  InertClause,
  Name,
  StandingQuery,
  Statement,
} from './syntax.js';

const TYPES: ReadonlyMap<string, ColumnType> = new Map(
  Object.entries<ColumnType>({
    INT: 'INT',
    INTEGER: 'INT',
    BIGINT: 'INT',
    REAL: 'REAL',
    FLOAT: 'REAL',
    DOUBLE: 'REAL',
    TEXT: 'TEXT',
    STRING: 'TEXT',
    VARCHAR: 'TEXT',
    BOOLEAN: 'BOOLEAN',
    BOOL: 'BOOLEAN',
    TIMESTAMP: 'TIMESTAMP',
  }),
);

/** Parses a queries file. The last statement needs no semicolon. */
export function parseStatements(source: SourceText): Statement[] {
  const cursor = new Cursor(source);
  const statements: Statement[] = [];
  while (cursor.peek().kind !== 'end') {
    if (cursor.keyword() !== ';') statements.push(parseStatement(cursor));
    if (cursor.peek().kind !== 'end') cursor.expect(';');
  }
  return statements;
}

function parseStatement(cursor: Cursor): Statement {
  if (cursor.keyword() === 'SELECT') {
    refuse('syntax', cursor.peek().span, 'a standing query needs a name', 'write CREATE STREAM name AS before it');
  }
  cursor.expect('CREATE');
  if (cursor.accept('STREAM')) {
    const name = cursor.name('a name for the stream');
    return cursor.accept('(') ? parseDeclaredStream(cursor, name) : parseStandingQuery(cursor, 'stream', name);
  }
  if (cursor.accept('VIEW')) return parseStandingQuery(cursor, 'view', cursor.name('a name for the view'));
  cursor.expect('ALERT');
  return parseAlert(cursor);
}

function parseDeclaredStream(cursor: Cursor, name: Name): DeclaredStream {
  const columns = cursor.list(() => parseColumnDefinition(cursor));
  cursor.expect(')');
  let timeBy: Name | undefined;
  let latenessMs: number | undefined;
  const inert: InertClause[] = [];
  for (;;) {
    if (timeBy === undefined && cursor.acceptPhrase('TIME', 'BY')) timeBy = cursor.name('a column');
    else if (timeBy !== undefined && latenessMs === undefined && cursor.accept('LATENESS'))
      latenessMs = parseDuration(cursor, 0);
    else if (!acceptInert(cursor, inert, acceptStreamLimit)) break;
  }
  if (timeBy === undefined && cursor.keyword() === 'LATENESS') {
    refuse('syntax', cursor.peek().span, 'LATENESS belongs after TIME BY', 'name the time column first: TIME BY time');
  }
  return { kind: 'declared-stream', name, columns, timeBy, latenessMs, inert };
}

function parseColumnDefinition(cursor: Cursor): ColumnDefinition {
  const name = cursor.name('a name for the column');
  const type = TYPES.get(cursor.keyword());
  if (type === undefined) cursor.fail('a type', suggest(cursor.peek().text, [...new Set(TYPES.values())]));
  cursor.take();
  return { name, type, inSeconds: type === 'TIMESTAMP' && cursor.acceptPhrase('IN', 'SECONDS') };
}

function acceptInert(cursor: Cursor, found: InertClause[], acceptClause: (cursor: Cursor) => boolean): boolean {
  const keyword = cursor.keyword();
  const first = cursor.peek().span;
  if (!acceptClause(cursor)) return false;
  found.push({ keyword, span: cursor.spanFrom(first) });
  return true;
}

function acceptStreamLimit(cursor: Cursor): boolean {
  if (cursor.accept('KEY')) {
    cursor.list(() => cursor.name('a column'));
    if (cursor.accept('LIMIT')) skipNumber(cursor);
    if (cursor.accept('IDLE')) parseDuration(cursor);
  } else if (cursor.accept('RATE')) {
    skipNumber(cursor);
    cursor.expect('PER');
    parseUnit(cursor);
  } else if (cursor.accept('RETAIN')) {
    parseDuration(cursor);
  } else {
    return false;
  }
  return true;
}

function parseQueryOptions(cursor: Cursor): InertClause[] {
  const inert: InertClause[] = [];
  acceptInert(cursor, inert, () => cursor.accept('EXACT'));
  acceptInert(cursor, inert, () => cursor.accept('PRIORITY') && skipNumber(cursor));
  return inert;
}

function skipNumber(cursor: Cursor): true {
  if (cursor.peek().kind !== 'number') cursor.fail('a number');
  cursor.take();
  return true;
}

function parseStandingQuery(cursor: Cursor, kind: StandingQuery['kind'], name: Name): StandingQuery {
  const inert = parseQueryOptions(cursor);
  cursor.expect('AS');
  return { kind, name, select: parseSelect(cursor), inert };
}

function parseAlert(cursor: Cursor): Alert {
  const name = cursor.name('a name for the alert');
  const by = cursor.accept('BY') ? parseKey(cursor) : [];
  const inert = parseQueryOptions(cursor);
  const rule = cursor.accept('ON') ? parseSilence(cursor) : parseCondition(cursor);
  let severity: string | undefined;
  if (cursor.accept('SEVERITY')) {
    severity = cursor.peek().kind === 'string' ? cursor.take().text : cursor.name('a severity').text.toLowerCase();
  }
  return { kind: 'alert', name, by, rule, severity, inert };
}

function parseKey(cursor: Cursor): Name[] {
  const isEnclosed = cursor.accept('(');
  const names = cursor.list(() => cursor.name('a column'));
  if (isEnclosed) cursor.expect(')');
  return names;
}

function parseSilence(cursor: Cursor): AlertRule {
  const from = parseFrom(cursor);
  const where = cursor.accept('WHERE') ? parseExpression(cursor) : undefined;
  cursor.expect('SILENT');
  cursor.expect('FOR');
  return { kind: 'silence', from, where, silentMs: parseDuration(cursor) };
}

function parseCondition(cursor: Cursor): AlertRule {
  cursor.expect('AS');
  const select = parseSelect(cursor);
  const fire = cursor.acceptPhrase('FIRE', 'WHEN') ? parseExpression(cursor) : undefined;
  const holdMs = cursor.accept('FOR') ? parseDuration(cursor, 0) : 0;
  const clear = cursor.acceptPhrase('CLEAR', 'WHEN') ? parseExpression(cursor) : undefined;
  return { kind: 'condition', select, fire, holdMs, clear };
}
