import type { Result } from '../../runtime/results.js';
import type { Row, Value } from '../../runtime/values.js';
import { csvText } from './csv-text.js';
import type { Heading } from './table.js';

const OWN_HEADINGS = ['query', 'time', 'op'];

function cellOf(value: Row[string]): Value {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

/**
 * Results as one CSV table, with a column for each name that any query uses. CSV has no place for bounds, so `onInexact`
 * hears of each query that has a result with any.
 */
export function csvLines(
  queries: readonly Heading[],
  onInexact: (query: string) => void,
): { header: string; line: (result: Result) => string } {
  const names = [...new Set(queries.flatMap(({ columns }) => columns.map(({ name }) => name)))];
  const headings = names.map((name) => (OWN_HEADINGS.includes(name.toLowerCase()) ? `row.${name}` : name));
  const inexact = new Set<string>();
  return {
    header: csvText([[...OWN_HEADINGS, ...headings]]),
    line({ query, time, op, row, approx, overflow }) {
      if ((approx ?? overflow) && inexact.size < inexact.add(query).size) onInexact(query);
      return csvText([
        [query, time, op, ...names.map((name) => (Object.hasOwn(row, name) ? cellOf(row[name]) : null))],
      ]);
    },
  };
}
