import { refuse } from '../errors.js';
import type { StreamSchema } from '../input/schema.js';
import type { DeclaredStream } from '../language/syntax.js';
import { indexOfName, namesOf, suggest } from '../names.js';
import { SECOND_MS } from '../time.js';
import type { TimeZone } from '../time-zone.js';
import { COLUMNS_MAX } from './bind-select.js';

const DEFAULT_LATENESS_MS = 2 * SECOND_MS;

export function bindStream(statement: DeclaredStream, zone: TimeZone | undefined): StreamSchema {
  const { name, timeBy } = statement;
  if (statement.columns.length > COLUMNS_MAX) {
    refuse(
      'too-large',
      name.span,
      `a stream has at most ${COLUMNS_MAX} columns`,
      'declare only those that queries use',
    );
  }
  const columns = statement.columns.map((column) => ({ ...column, name: column.name.text }));
  const repeated = statement.columns.find((column, index) => indexOfName(columns, column.name.text) < index)?.name;
  if (repeated !== undefined) {
    refuse(
      'duplicate-name',
      repeated.span,
      `${name.text} has two columns named ${repeated.text}`,
      'rename or remove one',
    );
  }
  if (timeBy === undefined) return { name: name.text, columns, timeColumn: undefined, latenessMs: 0, zone };

  const timeColumn = indexOfName(columns, timeBy.text);
  if (timeColumn < 0) {
    const timestamps = namesOf(columns.filter(({ type }) => type === 'TIMESTAMP'));
    const hint = suggest(timeBy.text, timestamps) ?? `declare it: ${timeBy.text} TIMESTAMP`;
    refuse('unknown-column', timeBy.span, `${name.text} has no column ${timeBy.text}`, hint);
  }
  if (columns[timeColumn].type !== 'TIMESTAMP') {
    const message = `TIME BY needs a TIMESTAMP, but ${timeBy.text} is ${columns[timeColumn].type}`;
    refuse('wrong-type', timeBy.span, message, `declare it as ${timeBy.text} TIMESTAMP`);
  }
  return { name: name.text, columns, timeColumn, latenessMs: statement.latenessMs ?? DEFAULT_LATENESS_MS, zone };
}
