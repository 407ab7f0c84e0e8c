import type { Approximation, Result } from '../../runtime/results.js';
import { formatTime } from '../../runtime/time.js';
import type { Column, Row } from '../../runtime/values.js';
import type { Notice } from '../notice.js';
import { printable } from '../text.js';

const PADDING_MAX = 32;
const SIGNIFICANT_DIGITS = 6;
const COLOURS: Partial<Record<Result['op'], string>> = { fire: '1;31', clear: '32', stale: '33', delete: '2' };

/** What printing needs to know of a query. */
export interface Heading {
  readonly name: string;
  readonly columns: readonly Column[];
}

interface Place {
  readonly column: Column;
  width: number;
}

/**
 * Results for a person to read, a line each. Queries are interleaved and have no end, so each value carries its name in
 * place of a heading, and columns widen as they need to.
 */
export function tableLines(currentQueries: () => readonly Heading[], hasColour: boolean): (result: Result) => string {
  let queries: readonly Heading[] | undefined;
  let nameWidth = 0;
  let layouts = new Map<string, Place[]>();
  return ({
    query,
    time,
    op,
    row,
    partial,
    filled,
    severity,
    approx,
    overflow,
    weight,
    reason,
    test,
    reminder,
    group,
    coverage,
    revision = 1,
    origin,
  }: Notice) => {
    if (queries !== currentQueries()) {
      queries = currentQueries();
      nameWidth = Math.max(0, ...queries.map(({ name }) => name.length));
      layouts = new Map(queries.map(({ name, columns }) => [name, columns.map((column) => ({ column, width: 0 }))]));
    }
    const cells = placesFor(row, layouts.get(query)).map((place) => {
      const { column } = place;
      const bounds = approx !== undefined && Object.hasOwn(approx, column.name) ? approx[column.name] : undefined;
      const cell = printable(
        `${column.name}${bounds ? '≈' : '='}${formatValue(row[column.name], column)}${formatBounds(bounds, column)}`,
      );
      place.width = Math.min(PADDING_MAX, Math.max(place.width, cell.length));
      return cell.padEnd(place.width);
    });
    const notes = [
      test && 'test',
      op === 'fire' && severity,
      reason,
      reminder && 'reminder',
      group && `first of ${group.count}`,
      origin && `from ${origin}`,
      coverage && coverage.heard < coverage.expected && `${coverage.heard} of ${coverage.expected} gateways`,
      revision > 1 && `revision ${revision}`,
      partial && 'partial',
      filled && 'filled',
      overflow && 'overflow',
      weight && `stands for ${weight}`,
    ].filter((note) => typeof note === 'string');
    if (notes.length > 0) cells.push(`(${printable(notes.join(', '))})`);
    const when = formatTime(time).replace('T', ' ').padEnd(24);
    const line = [when, printable(query).padEnd(nameWidth), op.padEnd(6), ...cells].join('  ').trimEnd();
    return hasColour && COLOURS[op] ? `\x1b[${COLOURS[op]}m${line}\x1b[0m\n` : `${line}\n`;
  };
}

/** A query that is just being added or replaced may speak before its columns are known. */
function placesFor(row: Row, layout: Place[] | undefined): Place[] {
  if (layout?.every(({ column }) => Object.hasOwn(row, column.name))) return layout;
  return Object.keys(row).map((name) => ({ column: { name, type: 'NULL' }, width: 0 }));
}

function formatBounds(bounds: Approximation | undefined, column: Column): string {
  if (bounds === undefined || (bounds.low ?? bounds.high) === null) return '';
  return ` [${[bounds.low, bounds.high].map((bound) => (bound === null ? '?' : formatValue(bound, column))).join(', ')}]`;
}

function formatValue(value: Row[string], { type }: Column): string {
  if (value === null) return 'NULL';
  if (typeof value === 'object') return JSON.stringify(value);
  if (typeof value === 'string') return /^[^\s"]+$/.test(value) && value !== 'NULL' ? value : JSON.stringify(value);
  if (typeof value === 'boolean') return String(value);
  if (type === 'TIMESTAMP') return formatTime(value);
  const isLarge = Math.abs(value) >= 10 ** (SIGNIFICANT_DIGITS - 1);
  return String(Number(isLarge ? value.toFixed(1) : value.toPrecision(SIGNIFICANT_DIGITS)));
}
