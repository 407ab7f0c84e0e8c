import { MINUTE_MS, SECOND_MS } from '../time.js';
import type { TimeZone } from '../time-zone.js';

const YEAR_2001_SECONDS = 978_307_200;
const YEAR_2286_SECONDS = 1e10;
const UNITS_PER_SECOND = [1e3, 1, 1e6, 1e9];
/** Doubles put 1700000000.123 s a hair under its millisecond, which flooring must not turn into the one before. */
const ROUNDING_MS = 0.0005;

/** Unix time in s, ms, µs or ns, whichever puts it between 2001 and 2286. A smaller number is ms, or seconds on request. */
export function timestampOfNumber(value: number, inSeconds: boolean): number | undefined {
  let unitsPerSecond = UNITS_PER_SECOND.find(
    (units) => value >= YEAR_2001_SECONDS * units && value < YEAR_2286_SECONDS * units,
  );
  if (unitsPerSecond === undefined) {
    if (Math.abs(value) >= YEAR_2001_SECONDS * SECOND_MS) return undefined;
    unitsPerSecond = inSeconds && Math.abs(value) < YEAR_2001_SECONDS ? 1 : SECOND_MS;
  }
  const exactMs = unitsPerSecond === 1 ? value * SECOND_MS : value / (unitsPerSecond / SECOND_MS);
  return Math.floor(exactMs + ROUNDING_MS);
}

const DATE = /(\d{4})[-/.](\d\d?)[-/.](\d\d?)/;
const CLOCK = /(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?/;
const ZONE = /(Z|UTC|GMT)?(?:([+-])(\d\d)(?::?(\d\d))?)?/;
const TIMESTAMP = new RegExp(`^${DATE.source}(?:(?:T|\\s+)${CLOCK.source}\\s*${ZONE.source})?$`, 'i');

/** A date with the year first, then perhaps a time and an offset. Any other order would mean guessing day and month. */
export function parseTimestamp(text: string, zone: TimeZone | undefined): number | undefined {
  const match = TIMESTAMP.exec(text);
  if (match === null) return undefined;
  const [year, month, day, hour, minute, second] = match.slice(1, 7).map((part) => Number(part ?? 0));
  const [fraction = '', utc, sign, offsetHours, offsetMinutes] = match.slice(7);
  const localMs = Date.UTC(year, month - 1, day, hour, minute, second, Number(fraction.padEnd(3, '0').slice(0, 3)));
  const date = new Date(localMs);
  const isReal = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  if (!isReal || minute > 59 || second > 59) return undefined;
  if (sign !== undefined) {
    const offsetMs = (Number(offsetHours) * 60 + Number(offsetMinutes ?? 0)) * MINUTE_MS;
    return sign === '-' ? localMs + offsetMs : localMs - offsetMs;
  }
  return utc !== undefined || zone === undefined ? localMs : zone.instantOf(localMs);
}
