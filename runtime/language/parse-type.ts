import { suggest } from '../names.js';
import type { ColumnType } from '../values.js';
import type { Cursor } from './cursor.js';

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

export function parseType(cursor: Cursor): ColumnType {
  const type = TYPES.get(cursor.keyword());
  if (type === undefined) cursor.fail('a type', suggest(cursor.peek().text, [...new Set(TYPES.values())]));
  cursor.take();
  return type;
}
