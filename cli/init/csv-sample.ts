/** Finds the table in lines of CSV with no stream to go by, so only by their shape. */
import {
  announcedDelimiter,
  DELIMITERS,
  isComment,
  isFiller,
  joinTimes,
  splitCells,
} from '../../drivers/formats/csv-cells.js';
import { headingKey, withDate } from '../../drivers/formats/csv-layout.js';
import { roughNumber } from '../../drivers/formats/csv-numbers.js';
import { WHITESPACE } from '../../drivers/formats/csv-settings.js';
import { instantsOf } from '../../runtime/input/dates.js';
import type { Note, Sample } from './sample.js';

const LINES_ABOVE_ROWS_MAX = 50;
/** The first cell of a spreadsheet's last row, which says nothing of the column's type. */
const TOTAL = /^(?:totals?|sum|average|mean):?$/i;

interface Grid {
  readonly delimiter: string;
  readonly width: number;
  /** The lines that are as wide as most are. */
  readonly lines: readonly (readonly string[])[];
}

export function sampleOfCsv(allLines: readonly string[], note: Note): Sample {
  const { width, lines } = gridOf(allLines);
  const headerAt = findHeader(lines, width);
  const body = lines
    .slice(headerAt + 1)
    .filter((cells) => cells.join() !== lines[headerAt]?.join() && !TOTAL.test(cells[0]));
  // A row of units, or a second row of headings, would make every column TEXT.
  const rows = body[0]?.some(isValue) || !body[1]?.some(isValue) ? body : body.slice(1);
  if (headerAt < 0 && rows.length > 0)
    note('there is no header, so the columns are numbered; rename them, and keep their order');
  const headings = lines[headerAt] ?? Array.from({ length: width }, (_, place) => `column${place + 1}`);
  const datePlace = headings.map(headingKey).indexOf('date');
  const fields = new Map<string, string[]>();
  headings.forEach((heading, place) => {
    const name = heading.replace(/\s+/g, ' ');
    const cellOf = (cells: readonly string[]): string =>
      headingKey(name) === 'time' ? withDate(cells[place], cells[datePlace]) : (cells[place] ?? '');
    if (name !== '' && !fields.has(name)) fields.set(name, rows.map(cellOf));
    else if (name !== '') note(`the second column named ${name} is left out`);
  });
  return { fields, decoding: {} };
}

function gridOf(allLines: readonly string[]): Grid {
  const lines = allLines.filter((line, index) => !isFiller(line) && (index === 0 || !isComment(line)));
  const announced = announcedDelimiter(allLines[0] ?? '');
  const holdsMost = ({ width, lines: held }: Grid): boolean => width > 1 && 2 * held.length > lines.length;
  const grids = (announced === undefined ? DELIMITERS : [announced]).map((delimiter) => cut(lines, delimiter));
  const words = cut(lines, WHITESPACE);
  const candidates = grids.filter(({ width }) => width > 1);
  // Runs of tabs line cells up, and a single space may be part of a cell.
  const isLinedUp = !candidates.some(holdsMost) || candidates.every(({ delimiter }) => delimiter === '\t');
  if (isLinedUp && holdsMost(words) && words.lines.some((cells) => cells.some(isValue))) candidates.push(words);
  return candidates.reduce(
    (best, grid) => (grid.lines.length > best.lines.length ? grid : best),
    candidates[0] ?? grids[0],
  );
}

function cut(lines: readonly string[], delimiter: string): Grid {
  const split = lines.map((line) => splitCells(line.replace(/^# /, ''), delimiter) ?? []);
  const hasWideHeader = split[0]?.length === split.at(-1)?.length && !split[0]?.some(isValue);
  const all = delimiter === WHITESPACE && !hasWideHeader ? split.map(joinTimes) : split;
  const counts = new Map<number, number>();
  for (const { length } of all) counts.set(length, (counts.get(length) ?? 0) + 1);
  const [[width] = [0]] = [...counts].sort((left, right) => right[1] - left[1] || right[0] - left[0]);
  // Some programs end each row with a delimiter, and not the header.
  const isWide = (cells: readonly string[]): boolean =>
    cells.length === width || (cells.length === width - 1 && all.at(-1)?.[width - 1] === '' && !cells.some(isValue));
  return { delimiter, width, lines: all.filter((cells) => isWide(cells) && !/^#\p{L}.*\s|^#[A-Z]+$/u.test(cells[0])) };
}

/** The fullest line of words above the rows, or -1. Of two cells, it is the last, as `Site,Lab` is that wide too. */
function findHeader(lines: Grid['lines'], width: number): number {
  const top = lines.slice(0, LINES_ABOVE_ROWS_MAX);
  const firstRow = top.findIndex(
    (cells, index) => isValue(cells[0]) || top.slice(index).every((below) => below.some(isValue)),
  );
  if (firstRow < 0) return lines.length > 0 && !lines[0].some(isValue) ? 0 : -1;
  const fullness = top.slice(0, firstRow).map((cells) => (cells.some(isValue) ? 0 : cells.filter(isWord).length));
  const most = Math.max(0, ...fullness);
  if (most === 0) return -1;
  return width > 2 ? fullness.indexOf(most) : fullness.lastIndexOf(most);
}

function isWord(cell: string): boolean {
  return /^[\p{L}_#]/u.test(cell);
}

/** A number or a time, which no heading is. */
function isValue(cell: string): boolean {
  return cell !== '' && (Number.isFinite(Number(roughNumber(cell))) || instantsOf(cell, {}).length > 0);
}
