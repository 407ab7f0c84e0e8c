import Papa from 'papaparse';
import { coerceNumber, Misfit } from '../../runtime/input/coerce.js';
import { foldName, namesOf } from '../../runtime/names.js';
import { type Frame, textOfFrame } from '../text.js';
import type { CsvSettings } from './csv-settings.js';
import type { Decoder, Field, Format, Readings } from './decoder.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** A row may start with a `#` too, as in `#1,20`. */
const COMMENT = /^#(?:\s|$)/;
const DECIMAL_COMMA = /^[+-]?\d*,\d+(?:e[+-]?\d+)?$/i;
/** 1,234 could be a thousand or a fraction. Only semicolons between the cells settle it. */
const PERHAPS_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

/** How to read the rows. */
interface Layout {
  readonly delimiter: string;
  /** The cell of each field, or -1. */
  readonly places: readonly number[];
  /** Empty cells at the end of a header or a row do not count. */
  readonly cellCount: number;
  /** A column with no heading may still hold values. */
  readonly cellsMax: number;
  readonly header: string | undefined;
}

/** Undefined where the quotes are broken. A record is one line, so that a stray quote cannot swallow the next ones. */
function split(line: string, delimiter: string): string[] | undefined {
  if (!line.includes('"')) return line.split(delimiter).map((cell) => cell.trim());
  const tight = line.replaceAll(`${delimiter} "`, `${delimiter}"`).trim();
  const { data, errors } = Papa.parse<string[]>(tight, { delimiter, newline: '\n' });
  return errors.length > 0 ? undefined : data[0].map((cell) => cell.trim());
}

function usedCount(cells: readonly string[]): number {
  return cells.findLastIndex((cell) => cell !== '') + 1;
}

/** `Sensor ID`, `sensor_id` and `sensor-id (raw)` are one heading. */
function headingKey(folded: string): string {
  return folded.replace(/[([].*|[\s_-]+/gs, '');
}

/** Headings are words, so a line with such a cell is most likely a row. */
function isNumber(cell: string): boolean {
  return /^-?\d/.test(cell);
}

/**
 * Reads CSV a line at a time. Cells match fields by a header row, which may come again later and may have titles or
 * comments above it. Without one, rows must hold the fields in order.
 */
class CsvDecoder implements Decoder {
  #layout: Layout | undefined;
  #hasRows = false;
  #hasToldOfOrder = false;
  readonly #delimiters: readonly string[];
  readonly #fields: readonly Field[];
  readonly #expected: readonly Field[];
  readonly #readings: Readings;
  readonly #values: unknown[] = [];

  constructor(fields: readonly Field[], readings: Readings, { delimiter }: CsvSettings) {
    this.#delimiters = delimiter === undefined ? DELIMITERS : [delimiter];
    this.#fields = fields;
    this.#expected = fields.filter(({ isOptional }) => !isOptional);
    this.#readings = readings;
  }

  decode(frame: Frame): void {
    const line = textOfFrame(frame);
    if (/^[\s,;|]*$|^sep=.$/.test(line)) return;
    const layout = this.#layout;
    if (layout === undefined) {
      if (!this.#acceptHeader(line) && !COMMENT.test(line)) this.#readFirstRow(line);
    } else if (!COMMENT.test(line) && line !== layout.header) {
      const cells = split(line, layout.delimiter);
      if (line.startsWith('#') || cells?.some(isNumber) || !this.#acceptHeader(line)) this.#readRow(cells, layout);
    }
  }

  endMessage(): void {
    if (this.#layout !== undefined && !this.#hasRows)
      this.#readings.reject({ reason: 'bad-csv', detail: 'a header holds only for the rows of its own message' });
    this.#layout = undefined;
    this.#hasRows = false;
  }

  #acceptHeader(line: string): boolean {
    const best = this.#delimiters
      .map((delimiter) => this.#asHeader(line, delimiter))
      .reduce((left, right) => (right.foundCount > left.foundCount ? right : left));
    const missing = namesOf(this.#fields.filter(({ isOptional }, index) => !isOptional && best.places[index] < 0));
    const expectedCount = this.#expected.length - missing.length;
    const namesAny = this.#expected.length > 0 ? expectedCount > 0 : best.foundCount > 0;
    const namesHalf = 2 * best.foundCount >= Math.min(this.#expected.length, best.cellCount);
    const isTitle = best.cellCount === 1 && this.#expected.length > 1;
    // A row that merely holds a field's name must not pass for a header.
    const mayBeRow = this.#layout !== undefined || best.hasNumber;
    const isSure = !mayBeRow || expectedCount >= Math.min(2, this.#expected.length);
    if (!namesAny || !namesHalf || isTitle || !isSure) return false;
    this.#layout = best;
    if (missing.length > 0) this.#readings.warn(`the header has no ${missing.join(', ')}, so those values are NULL`);
    return true;
  }

  #asHeader(header: string, delimiter: string): Layout & { foundCount: number; hasNumber: boolean } {
    const cells = split(header.replace(/^#\s*/, ''), delimiter) ?? [];
    const names = cells.map(foldName);
    const keys = names.map(headingKey);
    const places = this.#fields.map((field) => {
      const name = foldName(field.name);
      return names.includes(name) ? names.indexOf(name) : keys.indexOf(headingKey(name));
    });
    const foundCount = new Set(places.filter((place) => place >= 0)).size;
    const [cellCount, cellsMax] = [usedCount(cells), cells.length];
    return { delimiter, places, cellCount, cellsMax, header, foundCount, hasNumber: cells.some(isNumber) };
  }

  #readFirstRow(line: string): void {
    const places = this.#fields.map((field) => this.#expected.indexOf(field));
    const cellCount = this.#expected.length;
    for (const delimiter of this.#delimiters) {
      const cells = split(line, delimiter);
      const layout = { delimiter, places, cellCount, cellsMax: cellCount, header: undefined };
      if (cells?.length !== cellCount || !this.#expected.every((field, index) => fits(cells[index], field, delimiter)))
        continue;
      this.#layout = layout;
      if (cells.length > 1 && !this.#hasToldOfOrder)
        this.#readings.warn(`there is no header, so cells are read as ${namesOf(this.#expected).join(', ')}`);
      this.#hasToldOfOrder = true;
      this.#readRow(cells, layout);
      return;
    }
    const detail = `it is neither a header nor a row of ${namesOf(this.#expected).join(', ')}`;
    this.#readings.reject({ reason: 'no-header', detail });
  }

  #readRow(cells: readonly string[] | undefined, { delimiter, places, cellCount, cellsMax, header }: Layout): void {
    this.#hasRows = true;
    if (cells === undefined) {
      this.#readings.reject({
        reason: 'bad-csv',
        detail: 'a quote is misplaced or never closed; a cell cannot span lines',
      });
    } else if (cells.length < cellCount || usedCount(cells) > cellsMax) {
      const detail = `it has ${cells.length} cells, but ${header ? 'the header has' : 'a row needs'} ${cellCount}`;
      this.#readings.reject({ reason: 'bad-csv', detail });
    } else {
      for (let index = 0; index < places.length; index++) {
        this.#values[index] =
          places[index] < 0 ? undefined : cellValue(cells[places[index]], this.#fields[index], delimiter);
      }
      this.#readings.add(this.#values);
    }
  }
}

function cellValue(cell: string, { type }: Field, delimiter: string): string | null {
  if (cell === '') return null;
  const isFraction =
    type !== 'TEXT' && DECIMAL_COMMA.test(cell) && (delimiter === ';' || !PERHAPS_THOUSANDS.test(cell));
  return isFraction ? cell.replace(',', '.') : cell;
}

function fits(cell: string, field: Field, delimiter: string): boolean {
  if (field.type === 'TEXT') return true;
  return !(coerceNumber(cellValue(cell, field, delimiter), { ...field, inSeconds: false }, {}) instanceof Misfit);
}

export function csvDecoders(settings: CsvSettings): Format['createDecoder'] {
  return (fields, readings) => new CsvDecoder(fields, readings, settings);
}
