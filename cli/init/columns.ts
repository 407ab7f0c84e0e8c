/** Chooses types for the fields of a sample. In doubt it takes the wider one, since a misfit costs a whole reading. */
import { roughNumber } from '../../drivers/formats/csv-numbers.js';
import { sampleOf } from '../../drivers/text.js';
import { refuse } from '../../runtime/errors.js';
import { coerceNumber, Misfit } from '../../runtime/input/coerce.js';
import { instantsOf, ordersThatFit } from '../../runtime/input/dates.js';
import type { DateOrder } from '../../runtime/input/schema.js';
import { findByName } from '../../runtime/names.js';
import { COLUMNS_MAX, type ColumnType } from '../../runtime/values.js';
import type { Note, Sample, SampledColumn } from './sample.js';

/** These match the words of a name. */
const TIME_WORDS = /\b(?:time|timestamp|ts|date|datetime|epoch|seen|at)$/;
const CODE_WORDS = /\b(?:tag|epc|uid|uuid|serial|mac|code|barcode|imei)\b/;
const KEY_WORDS = /\b(?:id|sensor|station|device|node|mote|probe|reader|source|site)$/;
const COUNT_WORDS = /\b(?:count|counts|cps|cpm|seq|index|number|antenna|channel)$/;
/** `0042` has leading zeros, and `12E3` or twenty digits are no amount that a sensor would send. */
const IDENTIFIER = /^(?:0\d+|\d+e\d+|\d{16,})$/i;
const YEAR_2001_MS = Date.UTC(2001, 0, 1);
const YEAR_2100_MS = Date.UTC(2100, 0, 1);

/** `moteId`, `mote_id` and `Mote ID (raw)` are `mote id`. */
function wordsOf(name: string): string {
  return name
    .replace(/(?!^)[([].*/s, '')
    .replace(/(?<=\p{Ll})(?=\p{Lu})|[_.-]/gu, ' ')
    .trim()
    .toLowerCase();
}

export function namesATime(name: string): boolean {
  return TIME_WORDS.test(wordsOf(name));
}

export function namesASource(name: string): boolean {
  return KEY_WORDS.test(wordsOf(name)) || CODE_WORDS.test(wordsOf(name));
}

export function valueAs(raw: unknown, type: ColumnType, dateOrder?: DateOrder): number | Misfit {
  const plain = typeof raw === 'string' ? roughNumber(raw.trim()) : raw;
  return coerceNumber(plain, { name: '', type, inSeconds: false }, { dateOrder });
}

/** `known` are columns that the payload does not fill. */
export function columnsOf(
  { fields }: Sample,
  known: readonly SampledColumn[],
  dates: DateOrder | undefined,
  note: Note,
): SampledColumn[] {
  const columns = [...known];
  for (const [name, all] of fields) {
    const values = all.filter((raw) => !Number.isNaN(valueAs(raw, 'REAL')));
    if (name === '' || /[\p{C}\p{Zl}\p{Zp}]/u.test(name))
      note(`the field ${JSON.stringify(name)} is left out, since no column can have that name`);
    else if (findByName(columns, name)) note(`the field ${name} is left out, since another column has that name`);
    else if (columns.length === COLUMNS_MAX) note(`only the first ${COLUMNS_MAX} fields become columns`);
    else columns.push({ name, type: typeOf(name, values, dates), values });
  }
  for (const column of columns) tellOfStrayText(column, note);
  return columns;
}

function typeOf(name: string, values: readonly unknown[], dates: DateOrder | undefined): ColumnType {
  const allFit = (type: ColumnType): boolean => values.every((raw) => !(valueAs(raw, type) instanceof Misfit));
  const isUnixTime = (raw: unknown): boolean => {
    const timeMs = valueAs(raw, 'TIMESTAMP', dates);
    return typeof timeMs === 'number' && timeMs >= YEAR_2001_MS && timeMs < YEAR_2100_MS;
  };
  if (values.length === 0) return 'TEXT';
  if (namesATime(name) && values.every(isUnixTime)) return 'TIMESTAMP';
  if (CODE_WORDS.test(wordsOf(name)) || values.some((raw) => IDENTIFIER.test(String(raw)))) return 'TEXT';
  if (values.every((raw) => typeof raw === 'string' && isDate(raw))) return 'TIMESTAMP';
  if (allFit('BOOLEAN') && values.some((raw) => /^[a-z]/i.test(String(raw)))) return 'BOOLEAN';
  if (!allFit('REAL')) return 'TEXT';
  // A temperature that happens to be whole in the sample will not stay so.
  if (!namesASource(name) && !COUNT_WORDS.test(wordsOf(name))) return 'REAL';
  if (allFit('INT')) return 'INT';
  return namesASource(name) ? 'TEXT' : 'REAL';
}

/** One damaged value is enough to make a column of numbers TEXT. */
function tellOfStrayText({ name, type, values }: SampledColumn, note: Note): void {
  if (type !== 'TEXT' || namesASource(name)) return;
  const strays = values.filter((raw) => valueAs(raw, 'REAL') instanceof Misfit);
  if (strays.length > 0 && 2 * strays.length < values.length)
    note(`${name} is TEXT because of ${JSON.stringify(sampleOf(String(strays[0])))}; make it REAL to reject such rows`);
}

/** A version such as 1.2.10 could be a date too. */
function isDate(text: string): boolean {
  return instantsOf(text.trim(), {}).length > 0 && !/^\d\d?\.\d\d?\.\d\d?$|^\d+$/.test(text);
}

/** The one order in which every date of the sample is real. Undefined if they need none. */
export function dateOrderOf(columns: readonly SampledColumn[]): DateOrder | undefined {
  const texts = columns
    .flatMap(({ type, values }) => (type === 'TIMESTAMP' ? values : []))
    .map((raw) => String(raw).trim());
  const doubtful = texts.filter((text) => /^\d\d?[-/.] ?\d/.test(text) && isDate(text));
  if (doubtful.length === 0) return undefined;
  const orders = doubtful.map(ordersThatFit).reduce((common, own) => common.filter((order) => own.includes(order)));
  if (orders.length === 1) return orders[0];
  const message = `${doubtful[0]} is ambiguous, and the sample's other dates do not settle which part is the day`;
  return refuse('ambiguous-date', undefined, message, 'add --dates DMY, MDY or YMD');
}
