/** Names, values and types as Flink SQL writes them. Users' text enters a script by no other way. */
import { refuse } from '../../runtime/errors.js';
import type { FlatColumn } from '../../runtime/tree/flat-layout.js';
import type { Value } from '../../runtime/values.js';

const NAME_LENGTH_MAX = 200;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u;

export const TYPES: Readonly<Record<FlatColumn['type'], string>> = {
  INT: 'BIGINT',
  REAL: 'DOUBLE',
  TEXT: 'STRING',
  BOOLEAN: 'BOOLEAN',
  TIMESTAMP: 'BIGINT',
  NULL: 'DOUBLE',
  BINS: 'ARRAY<ARRAY<DOUBLE>>',
};

export function quoteName(name: string): string {
  if (UNPRINTABLE.test(name) || name.length > NAME_LENGTH_MAX) {
    const hint = `give it one with AS, on one line and of at most ${NAME_LENGTH_MAX} characters`;
    refuse('not-for-flink', undefined, `Flink cannot take the name ${JSON.stringify(name)}`, hint);
  }
  return `\`${name.replaceAll('`', '``')}\``;
}

/** Always on one line. */
export function quoteText(text: string): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  if (!UNPRINTABLE.test(text)) return quoted;
  const spellOut = (character: string): string => `\\${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `U&${quoted.replace(new RegExp(`\\\\|${UNPRINTABLE.source}`, 'gu'), spellOut)}`;
}

/** Every number is a double, as it is in Weir. */
export function spellValue(value: NonNullable<Value>): string {
  if (typeof value === 'string') return `CAST(${quoteText(value)} AS STRING)`;
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  const digits = String(Math.abs(value));
  const unsigned = digits.includes('e') ? digits : `${digits}e0`;
  return value < 0 ? `(-${unsigned})` : unsigned;
}
