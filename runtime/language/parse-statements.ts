import type { SourceText, Span } from '../errors.js';
import { Cursor } from './cursor.js';
import { parseDefinition, parseNames } from './parse-definition.js';
import { parseExpression, parseList } from './parse-expression.js';
import { isAtQuery, parseQuery } from './parse-query.js';
import type { EditSyntax, ExpressionSyntax, Name, Statement } from './syntax.js';

/** The last statement needs no semicolon. */
export function parseStatements(source: SourceText): Statement[] {
  const cursor = new Cursor(source, parseQuery);
  const statements: Statement[] = [];
  while (cursor.peek().kind !== 'end') {
    if (cursor.keyword() !== ';') statements.push(parseStatement(cursor));
    if (cursor.peek().kind !== 'end') cursor.expect(';');
  }
  return statements;
}

function parseStatement(cursor: Cursor): Statement {
  const first = cursor.peek().span;
  const span = (): Span => cursor.spanFrom(first);
  if (isAtQuery(cursor)) return { kind: 'question', query: parseQuery(cursor), span: span() };
  if (cursor.accept('CREATE')) {
    const replaces = cursor.acceptPhrase('OR', 'REPLACE');
    return { kind: 'create', replaces, definition: parseDefinition(cursor), span: span() };
  }
  const kind = (['drop', 'pause', 'resume'] as const).find((verb) => cursor.accept(verb.toUpperCase()));
  if (kind === undefined) return { kind: 'edit', edit: parseEdit(cursor), span: span() };
  if (cursor.isName(1)) ['STREAM', 'VIEW', 'ALERT', 'TABLE'].some((keyword) => cursor.accept(keyword));
  return { kind, name: cursor.name('the name of a query'), span: span() };
}

function parseEdit(cursor: Cursor): EditSyntax {
  const parseWhere = (): ExpressionSyntax | undefined => (cursor.accept('WHERE') ? parseExpression(cursor) : undefined);
  if (cursor.acceptPhrase('DELETE', 'FROM'))
    return { kind: 'delete', table: cursor.name('a table'), where: parseWhere() };
  if (cursor.accept('UPDATE')) {
    const table = cursor.name('a table');
    cursor.expect('SET');
    return { kind: 'update', table, changes: cursor.list(() => parseChange(cursor)), where: parseWhere() };
  }
  cursor.expect('INSERT');
  const replaces = cursor.acceptPhrase('OR', 'REPLACE');
  cursor.expect('INTO');
  const table = cursor.name('a table');
  const columns = cursor.keyword() === '(' ? parseNames(cursor) : undefined;
  cursor.expect('VALUES');
  return {
    kind: 'insert',
    table,
    replaces,
    columns,
    rows: cursor.list(() => cursor.enclosed(() => parseList(cursor))),
  };
}

function parseChange(cursor: Cursor): { column: Name; value: ExpressionSyntax } {
  const column = cursor.name('a column');
  cursor.expect('=');
  return { column, value: parseExpression(cursor) };
}
