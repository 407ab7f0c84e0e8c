import Papa from 'papaparse';
import type { Result } from '../../runtime/results.js';
import type { Heading } from './table.js';

const OWN_HEADINGS = ['query', 'time', 'op'];
const FORMULA = /^[=+\-@\t\r]/;

/** Text that a spreadsheet would run as a formula gets an apostrophe in front. */
function line(cells: readonly unknown[]): string {
  return `${Papa.unparse([cells], { escapeFormulae: FORMULA })}\n`;
}

/** Results as one CSV table, with a column for each name that any query uses. */
export function csvLines(queries: readonly Heading[]): { header: string; line: (result: Result) => string } {
  const names = [...new Set(queries.flatMap(({ columns }) => columns.map(({ name }) => name)))];
  const headings = names.map((name) => (OWN_HEADINGS.includes(name.toLowerCase()) ? `row.${name}` : name));
  return {
    header: line([...OWN_HEADINGS, ...headings]),
    line: ({ query, time, op, row }) =>
      line([query, time, op, ...names.map((name) => (Object.hasOwn(row, name) ? row[name] : null))]),
  };
}
