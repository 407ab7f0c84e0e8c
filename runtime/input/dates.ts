/** Dates and times as people, loggers and spreadsheets write them. Day and month are never guessed. */
import { MINUTE_MS, SECOND_MS } from '../time.js';
import type { DateOrder, TimeSpelling } from './schema.js';

type Parts = readonly [year: string, month: string, day: string];

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
/** As in POSIX, 68 is 2068 and 69 is 1969. */
const FIRST_SHORT_YEAR = 1969;
const ORDERS = ['DMY', 'MDY', 'YMD'] as const;

const WEEKDAY = /(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?/;
const NUMBERS = /(\d{4}|\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d?)/;
const MONTH_SECOND = /(\d{4}|\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{3,9})[.,]?[-/ ]?(\d{4}|\d\d)/;
const MONTH_FIRST = /([a-z]{3,9})\.?[-/ ](\d\d?)(?:st|nd|rd|th)?,?[-/ ](\d{4}|\d\d)/;
const CLOCK = /(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\.?)?/;
/** JavaScript adds the zone's name in brackets. */
const ZONE = /(Z|UTC|GMT)? ?(?:([+-])([01]\d)(?::?([0-5]\d))?(?: \([^()]*\))?)?/;
const TIME = `(?:(?:[T_]|,? | at | - )${CLOCK.source} ?${ZONE.source})?`;
const [BY_NUMBERS, BY_MONTH_SECOND, BY_MONTH_FIRST] = [NUMBERS, MONTH_SECOND, MONTH_FIRST].map(
  (date) => new RegExp(`^${WEEKDAY.source}${date.source}${TIME}$`, 'i'),
);

/** Spellings that are put into one of the above: 20240501T101500Z, and `Wed May 1 10:15:00 UTC 2024` as `date` prints it. */
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?:[T_ -]?(\d\d):?(\d\d)(?::?(\d\d))?|$)/i;
const YEAR_LAST = /^(.* \d\d?) (\d\d:\d\d:\d\d(?: UTC| GMT)?) (\d{4})$/i;

/** The instant, or undefined if the text is no time or could be more than one. */
export function parseTimestamp(text: string, spelling: TimeSpelling): number | undefined {
  const instants = instantsOf(text, spelling);
  return instants.length === 1 ? instants[0] : undefined;
}

/** Each instant that the text could stand for. There are several for 01/02/2024, unless the order is known. */
export function instantsOf(text: string, { zone, dateOrder }: TimeSpelling): number[] {
  const match = BY_NUMBERS.exec(text) ?? matchLoosely(text);
  if (match === null) return [];
  const [, first, second, third, , , , , , utc, sign, offsetHours = 0, offsetMinutes = 0] = match;
  const clockMs = clockOf(match);
  const offsetMs = (sign === '-' ? -1 : 1) * (Number(offsetHours) * 60 + Number(offsetMinutes)) * MINUTE_MS;
  const instants: number[] = [];
  for (const order of ordersOf(first, second, third, dateOrder)) {
    const localMs = midnightOf(arrange(first, second, third, order)) + clockMs;
    if (Number.isNaN(localMs)) continue;
    const isLocal = zone !== undefined && utc === undefined && sign === undefined;
    const instantMs = isLocal ? zone.instantOf(localMs) : localMs - offsetMs;
    if (!instants.includes(instantMs)) instants.push(instantMs);
  }
  return instants;
}

/** The orders in which the text is a real date. That is all of them where it leaves no doubt, as 2024-05-01 does. */
export function ordersThatFit(text: string): DateOrder[] {
  return ORDERS.filter((dateOrder) => instantsOf(text, { dateOrder }).length > 0);
}

function matchLoosely(written: string): RegExpExecArray | null {
  const text = written
    .replace(/\s+/g, ' ')
    .replace(YEAR_LAST, '$1 $3 $2')
    .replace(COMPACT, (_, year, month, day, hour = '00', minute = '00', second = '00') => {
      return `${year}-${month}-${day} ${hour}:${minute}:${second}`;
    });
  return BY_NUMBERS.exec(text) ?? BY_MONTH_SECOND.exec(text) ?? BY_MONTH_FIRST.exec(text);
}

function isName(part: string): boolean {
  return part[0] > '9';
}

function ordersOf(first: string, second: string, third: string, given: DateOrder | undefined): readonly DateOrder[] {
  if (isName(first)) return ['MDY'];
  if (first.length === 4) return ['YMD'];
  if (isName(second)) return [given === 'YMD' && third.length === 2 ? 'YMD' : 'DMY'];
  return given === undefined || given === 'EXCEL' ? ORDERS : [given];
}

function arrange(first: string, second: string, third: string, order: DateOrder): Parts {
  if (order === 'YMD') return [first, second, third];
  return order === 'DMY' ? [third, second, first] : [third, first, second];
}

/** NaN if there is no such day. */
function midnightOf([yearText, monthText, dayText]: Parts): number {
  if (yearText.length === 1) return Number.NaN;
  const written = Number(yearText);
  const year = yearText.length === 2 ? FIRST_SHORT_YEAR + ((written + 2000 - FIRST_SHORT_YEAR) % 100) : written;
  const month = isName(monthText)
    ? MONTHS.findIndex((name) => name.startsWith(monthText.toLowerCase()))
    : Number(monthText) - 1;
  const date = new Date(Date.UTC(year, month, Number(dayText)));
  const isReal = date.getUTCFullYear() === year && date.getUTCMonth() === month;
  return isReal ? date.getTime() : Number.NaN;
}

/** Milliseconds since midnight, or NaN if no clock shows that. */
function clockOf([, , , , hours = '0', minutes = '0', seconds = '0', fraction = '', half]: RegExpExecArray): number {
  const [written, minute, second] = [Number(hours), Number(minutes), Number(seconds)];
  if (written > (half === undefined ? 23 : 12) || minute > 59 || second > 59) return Number.NaN;
  const hour = half === undefined ? written : (written % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
  return (hour * 60 + minute) * MINUTE_MS + second * SECOND_MS + Number(fraction.padEnd(3, '0').slice(0, 3));
}
