/** Works out which cell of a row holds which field: by a header, by the `columns` setting, or by their order. */
import { coerceNumber, Misfit } from '../../runtime/input/coerce.js';
import { foldName, namesOf } from '../../runtime/names.js';
import { TIME_NAMES } from '../column-sources.js';
import { isComment, isFiller, isNumber, joinTimes, splitCells, usedCount } from './csv-cells.js';
import { roughNumber } from './csv-numbers.js';
import { WHITESPACE } from './csv-settings.js';
import type { Field } from './decoder.js';

/** A field named `time` or `timestamp` also answers to these. */
const TIME_HEADINGS = [...TIME_NAMES, 'datetime', 'date/time', 'dateandtime'];
const TIME_OF_DAY = /^\d\d?:\d\d/;
/** Fewer lines above a header, such as `Interval,60`, are details of the export even if they would do as rows. */
const ROWS_ABOVE_HEADER_MIN = 5;

export interface Layout {
  readonly delimiter: string;
  readonly headings: readonly string[];
  /** The cell of each field, or -1. */
  readonly places: readonly number[];
  /** The cell headed `date`, which completes a time of day, or -1. */
  readonly datePlace: number;
  readonly cellCount: number;
  /** The line that it came from, if it is a header's. */
  readonly header: string | undefined;
  /** How many fields that header names. */
  readonly foundCount: number;
}

/** What a file's first lines look like with one delimiter. */
export interface Survey {
  readonly layout: Layout;
  /** The index of the header's line, or -1. */
  readonly headerAt: number;
  /** The lines below it that fit. */
  readonly rows: readonly (readonly string[])[];
}

/** `Sensor ID`, `sensor_id` and `sensor-id (raw)` are one heading. */
export function headingKey(heading: string): string {
  return foldName(heading).replace(/(?!^)[([][^)\]]*[)\]]?|[\s_-]+/g, '');
}

export function cellsOf(line: string, { delimiter, cellCount }: Layout): string[] | undefined {
  const cells = splitCells(line, delimiter);
  return delimiter === WHITESPACE && cells !== undefined && cells.length > cellCount ? joinTimes(cells) : cells;
}

/** A column with no heading may still hold values. */
export function hasShape(cells: readonly string[], { cellCount, headings }: Layout): boolean {
  return cells.length >= cellCount && usedCount(cells) <= headings.length;
}

export function cellOf(cells: readonly string[], place: number, { type }: Field, { datePlace }: Layout): string {
  return type === 'TIMESTAMP' && datePlace >= 0 ? withDate(cells[place], cells[datePlace]) : cells[place];
}

/** Completes a cell that holds only a time of day. */
export function withDate(cell: string, date: string | undefined): string {
  return date !== undefined && TIME_OF_DAY.test(cell) ? `${date} ${cell}` : cell;
}

export class Layouts {
  /** The fields that a row must have. */
  readonly expected: readonly Field[];
  readonly #fields: readonly Field[];
  readonly #columns: readonly string[] | undefined;

  constructor(fields: readonly Field[], columns: readonly string[] | undefined) {
    this.#fields = fields;
    this.#columns = columns;
    this.expected = fields.filter(({ isOptional }) => !isOptional);
  }

  /** The layout of rows that have no header. */
  inOrder(delimiter: string): Layout {
    const layout = { ...this.#match(this.#columns ?? namesOf(this.expected), delimiter), foundCount: 0 };
    return this.#columns ? layout : { ...layout, places: this.#fields.map((field) => this.expected.indexOf(field)) };
  }

  /** Undefined if the line is no header. A row that merely holds a field's name must not pass for one. */
  ofHeader(line: string, delimiter: string, isAmongRows: boolean): Layout | undefined {
    const headings = splitCells(line.replace(/^#\s*/, ''), delimiter) ?? [];
    const layout = { ...this.#match(headings, delimiter), header: line };
    const expectedCount = this.expected.length - this.missingFrom(layout).length;
    const namesAny = this.expected.length > 0 ? expectedCount > 0 : layout.foundCount > 0;
    const namesHalf = 2 * layout.foundCount >= Math.min(this.expected.length, layout.cellCount);
    const isTitle = layout.cellCount === 1 && this.expected.length > 1;
    const isSure = !(isAmongRows || headings.some(isNumber)) || expectedCount >= Math.min(2, this.expected.length);
    if (!namesAny || !namesHalf || isTitle || !isSure) return undefined;
    return this.#columns ? { ...this.inOrder(delimiter), header: line } : layout;
  }

  missingFrom({ places }: Layout): string[] {
    return namesOf(this.#fields.filter(({ isOptional }, index) => !isOptional && places[index] < 0));
  }

  /** The cells of the line, if they are as many as the layout's and each could be of its field's type. */
  fit(line: string, layout: Layout): string[] | undefined {
    const cells = cellsOf(line, layout);
    if (cells === undefined || !hasShape(cells, layout)) return undefined;
    const fitsAll = this.#fields.every((field, index) => {
      const place = layout.places[index];
      if (place < 0 || field.type === 'TEXT' || field.isOptional) return true;
      const value = coerceNumber(roughNumber(cellOf(cells, place, field, layout)), { ...field, inSeconds: false }, {});
      return !(value instanceof Misfit && value.reason === 'bad-value');
    });
    return fitsAll ? cells : undefined;
  }

  /** Looks for the fullest header that comes before the rows, since titles may hold a field's name too. */
  survey(lines: readonly string[], delimiter: string): Survey {
    let survey = { layout: this.inOrder(delimiter), headerAt: -1, rows: [] as string[][] };
    let hasRowsBegun = false;
    for (const [index, line] of lines.entries()) {
      if (isFiller(line)) continue;
      const layout = hasRowsBegun ? undefined : this.ofHeader(line, delimiter, survey.rows.length > 0);
      if (layout !== undefined && (survey.headerAt < 0 || layout.foundCount > survey.layout.foundCount)) {
        survey = { layout, headerAt: index, rows: [] };
        continue;
      }
      const cells = isComment(line) ? undefined : this.fit(line, survey.layout);
      if (cells === undefined) continue;
      survey.rows.push(cells);
      hasRowsBegun ||= isNumber(cells[0]) || survey.rows.length >= ROWS_ABOVE_HEADER_MIN;
    }
    return survey;
  }

  #match(headings: readonly string[], delimiter: string): Layout {
    const names = headings.map(foldName);
    const keys = headings.map(headingKey);
    const places = this.#fields.map(({ name, type }) => {
      const key = headingKey(name);
      if (names.includes(foldName(name))) return names.indexOf(foldName(name));
      if (key !== '' && keys.includes(key)) return keys.indexOf(key);
      return type === 'TIMESTAMP' && TIME_NAMES.includes(key)
        ? keys.findIndex((other) => TIME_HEADINGS.includes(other))
        : -1;
    });
    const foundCount = new Set(places.filter((place) => place >= 0)).size;
    const [datePlace, cellCount] = [keys.indexOf('date'), usedCount(headings)];
    return { delimiter, headings, places, datePlace, cellCount, header: undefined, foundCount };
  }
}
