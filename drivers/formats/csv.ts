import { foldName } from '../../runtime/names.js';
import { type Frame, plural, sampleOf, textOfFrame } from '../text.js';
import { announcedDelimiter, DELIMITERS, isComment, isFiller, isNumber } from './csv-cells.js';
import { cellOf, cellsOf, hasShape, headingKey, type Layout, Layouts, type Survey } from './csv-layout.js';
import { NumberSpelling, toSetDecimal } from './csv-numbers.js';
import { type CsvSettings, WHITESPACE } from './csv-settings.js';
import type { Decoder, Field, Format, Readings } from './decoder.js';
import { admit } from './limits.js';

/** As in `#LOGGING started`. It is a row all the same if it fits as one. */
const PERHAPS_COMMENT = /^#\p{L}/u;

/**
 * Reads CSV a record at a time. Cells match fields by a header row, which may come again later and may have titles or
 * comments above it. Without one, rows must hold the `columns`, or else the fields, in order.
 */
class CsvDecoder implements Decoder {
  #layout: Layout | undefined;
  #delimiters: readonly string[];
  #numbers: NumberSpelling;
  #titlesToSkip = 0;
  #hasRows = false;
  #hasToldOfOrder = false;
  readonly #layouts: Layouts;
  readonly #fields: readonly Field[];
  readonly #readings: Readings;
  readonly #settings: CsvSettings;
  readonly #values: unknown[] = [];

  constructor(fields: readonly Field[], readings: Readings, settings: CsvSettings) {
    this.#fields = fields;
    this.#readings = readings;
    this.#settings = settings;
    this.#layouts = new Layouts(fields, settings.columns);
    this.#delimiters = settings.delimiter === undefined ? DELIMITERS : [settings.delimiter];
    this.#numbers = this.#freshNumbers();
  }

  /** Any two words have whitespace between them, so it takes several lines to show that this is the delimiter. */
  preview(lines: readonly string[]): void {
    const given = this.#settings.delimiter ?? announcedDelimiter(lines[0] ?? '');
    const { layout, headerAt, rows } = (given === undefined ? [...DELIMITERS, WHITESPACE] : [given])
      .map((delimiter) => this.#layouts.survey(lines, delimiter))
      .filter((survey) => survey.layout.delimiter !== WHITESPACE || given || survey.rows.flat().some(isNumber))
      .reduce((best, survey) => (isBetter(survey, best) ? survey : best));
    if (headerAt < 0 && rows.length === 0) return;
    this.#delimiters = [layout.delimiter];
    this.#titlesToSkip = Math.max(0, headerAt);
    const titles = lines.slice(0, this.#titlesToSkip).filter((line) => !isFiller(line) && !line.startsWith('#'));
    if (titles.length > 0)
      this.#readings.warn(`left out ${plural(titles.length, 'line')} above the header, from: ${sampleOf(titles[0])}`);
    this.#fields.forEach(({ type }, field) => {
      const place = layout.places[field];
      if (place >= 0 && type !== 'TEXT') for (const cells of rows) this.#numbers.learn(cells[place], field);
    });
  }

  decode(frame: Frame): void {
    if (this.#titlesToSkip > 0) {
      this.#titlesToSkip--;
      return;
    }
    if (!admit(frame, this.#readings)) return;
    const line = textOfFrame(frame);
    const layout = this.#layout;
    if (isFiller(line)) return;
    if (layout === undefined) {
      if (!this.#acceptHeader(line) && !isComment(line)) this.#readFirstRow(line);
    } else if (!isComment(line) && line !== layout.header) {
      if (PERHAPS_COMMENT.test(line) && this.#layouts.fit(line, layout) === undefined) return;
      const cells = cellsOf(line, layout);
      if (line.startsWith('#') || cells?.some(isNumber) || !this.#acceptHeader(line)) this.#readRow(cells, layout);
    }
  }

  endMessage(): void {
    if (this.#layout !== undefined && !this.#hasRows)
      this.#readings.reject({ reason: 'bad-csv', detail: 'a header holds only for the rows of its own message' });
    this.#layout = undefined;
    this.#hasRows = false;
    this.#numbers = this.#freshNumbers();
  }

  #freshNumbers(): NumberSpelling {
    return new NumberSpelling(this.#fields, this.#settings.decimal, (message) => this.#readings.warn(message));
  }

  #acceptHeader(line: string): boolean {
    const [layout] = this.#delimiters
      .flatMap((delimiter) => this.#layouts.ofHeader(line, delimiter, this.#layout !== undefined) ?? [])
      .sort((left, right) => right.foundCount - left.foundCount || right.cellCount - left.cellCount);
    if (layout !== undefined) this.#adopt(layout);
    return layout !== undefined;
  }

  #adopt(layout: Layout): void {
    this.#layout = layout;
    const missing = this.#layouts.missingFrom(layout);
    const giver = this.#settings.columns ? 'the setting columns' : 'the header';
    if (missing.length > 0) this.#readings.warn(`${giver} has no ${missing.join(', ')}, so those values are NULL`);
    for (const [index, { name }] of this.#fields.entries()) {
      const alike = layout.headings.filter((heading) => headingKey(heading) === headingKey(name));
      if (alike.length < 2 || alike.filter((heading) => foldName(heading) === foldName(name)).length === 1) continue;
      const taken = `it is read from cell ${layout.places[index] + 1}`;
      this.#readings.warn(
        `${name} could be any of ${sampleOf(alike.join(', '))}; ${taken}, unless fields names another`,
      );
    }
  }

  #readFirstRow(line: string): void {
    const layouts = this.#delimiters.map((delimiter) => this.#layouts.inOrder(delimiter));
    const layout = layouts.find((candidate) => this.#layouts.fit(line, candidate));
    const names = layouts[0].headings.join(', ');
    if (layout === undefined) {
      const mend = 'fields maps other headings, and the setting columns names the cells where there are none';
      const detail = `it is neither a header nor a row of ${names} (${mend})`;
      if (!PERHAPS_COMMENT.test(line)) this.#readings.reject({ reason: 'no-header', detail });
      return;
    }
    this.#adopt(layout);
    if (layout.cellCount > 1 && this.#settings.columns === undefined && !this.#hasToldOfOrder)
      this.#readings.warn(`there is no header, so cells are read as ${names}`);
    this.#hasToldOfOrder = true;
    this.#readRow(cellsOf(line, layout), layout);
  }

  #readRow(cells: readonly string[] | undefined, layout: Layout): void {
    this.#hasRows = true;
    if (cells === undefined) {
      this.#readings.reject({ reason: 'bad-csv', detail: 'a quote is misplaced or never closed' });
    } else if (!hasShape(cells, layout)) {
      const detail = `it has ${cells.length} cells, but ${layout.header ? 'the header has' : 'a row needs'} ${layout.cellCount}`;
      this.#readings.reject({ reason: 'bad-csv', detail });
    } else if (this.#pickValues(cells, layout)) {
      this.#readings.add(this.#values);
    }
  }

  /** False if it had to reject the row. */
  #pickValues(cells: readonly string[], layout: Layout): boolean {
    const hasSemicolons = layout.delimiter === ';' && layout.cellCount > 1;
    for (let index = 0; index < this.#fields.length; index++) {
      const [field, place] = [this.#fields[index], layout.places[index]];
      const cell = place < 0 ? undefined : cellOf(cells, place, field, layout);
      const value = cell && field.type !== 'TEXT' ? this.#numbers.plain(cell, index, hasSemicolons) : cell;
      if (cell !== undefined && value === undefined) {
        const detail = `${field.name}: ${cell} is ambiguous, as a fraction or over a thousand; ${toSetDecimal('point')} (or comma)`;
        this.#readings.reject({ reason: 'ambiguous-number', detail });
        return false;
      }
      this.#values[index] = value === '' ? null : value;
    }
    return true;
  }
}

function isBetter(survey: Survey, other: Survey): boolean {
  return (survey.layout.foundCount - other.layout.foundCount || survey.rows.length - other.rows.length) > 0;
}

export function csvDecoders(settings: CsvSettings): Format['createDecoder'] {
  return (fields, readings) => new CsvDecoder(fields, readings, settings);
}
