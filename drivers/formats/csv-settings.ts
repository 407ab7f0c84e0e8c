import * as z from 'zod';
import { section, text } from '../settings.js';

/** As a delimiter, any run of spaces and tabs. */
export const WHITESPACE = ' ';

const SIGNS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    comma: ',',
    point: '.',
    semicolon: ';',
    tab: '\t',
    '\\t': '\t',
    space: WHITESPACE,
    whitespace: WHITESPACE,
  }),
);

/** One character, or its name. */
function sign(allowed: RegExp, error: string) {
  return text(error)
    .transform((written) => SIGNS.get(written.toLowerCase()) ?? written)
    .refine((character) => allowed.test(character), { error });
}

const COLUMNS_HINT = 'name each cell in order, with _ for one to leave out, as in [time, _, temp]';
const columns = z
  .union([z.array(text(COLUMNS_HINT)).min(1, { error: COLUMNS_HINT }), text(COLUMNS_HINT)], { error: COLUMNS_HINT })
  .transform((names) => (Array.isArray(names) ? names : names.split(',').map((name) => name.trim())));

export const CSV_SETTINGS = section(
  {
    delimiter: sign(/^[^"\r\n\uFEFF]$/, 'write one character, tab or whitespace').optional(),
    decimal: sign(/^[.,]$/, 'write point or comma').optional(),
    columns: columns.optional(),
  },
  '{ delimiter: ";" }',
);

export type CsvSettings = z.output<typeof CSV_SETTINGS>;
