/** A flat row of a partial waits and travels as the `row` of a result, and leaves without the rest of it. */
import type { Result } from '../../runtime/results.js';
import type { Row } from '../../runtime/values.js';

export function flatRowOf({ query, row, gap }: Result): Row {
  return gap ? { weir_query: query, weir_start: gap.start, weir_end: gap.end, weir_dropped: gap.dropped } : row;
}

export function flatLine(result: Result): string {
  return `${JSON.stringify(flatRowOf(result))}\n`;
}
