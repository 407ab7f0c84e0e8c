import { WeirError } from '../errors.js';
import { coerceNumber } from '../input/coerce.js';
import { boundaryAfter, boundaryAtOrBefore, DAY_MS, formatTime, HOUR_MS, MINUTE_MS, SECOND_MS } from '../time.js';
import { type TimeZone, zoneNamed } from '../time-zone.js';
import type { ColumnType, Value } from '../values.js';
import type { ScalarFunction, ScalarFunctions } from './scalar.js';

/** Dates beyond this make `Intl` throw. */
const TIME_MAX_MS = 8e15;

/** A zone that comes from data may be unknown, which gives NULL like any other bad value. */
function inZone(timeMs: number, name: string, compute: (local: Date, zone: TimeZone) => Value): Value {
  try {
    const zone = zoneNamed(name);
    return Math.abs(timeMs) > TIME_MAX_MS ? null : compute(new Date(zone.localOf(timeMs)), zone);
  } catch (error) {
    if (error instanceof WeirError) return null;
    throw error;
  }
}

function part(read: (local: Date) => number, steadyMs = MINUTE_MS): ScalarFunction {
  return {
    parameters: ['time', 'zone'],
    returns: 'INT',
    nextChangeMs: (timeMs) => boundaryAfter(timeMs, steadyMs),
    evaluate: (timeMs: number, zone: string) => inZone(timeMs, zone, read),
  };
}

/** Monday is 1. */
function weekday(local: Date): number {
  return local.getUTCDay() || 7;
}

const UNITS_WITHIN_DAY: ReadonlyMap<string, number> = new Map(
  Object.entries({ second: SECOND_MS, minute: MINUTE_MS, hour: HOUR_MS }),
);
const FIRST_DAYS: ReadonlyMap<string, (local: Date) => number> = new Map(
  Object.entries<(local: Date) => number>({
    day: (local) => boundaryAtOrBefore(local.getTime(), DAY_MS),
    week: (local) => boundaryAtOrBefore(local.getTime(), DAY_MS) - (weekday(local) - 1) * DAY_MS,
    month: (local) => Date.UTC(local.getUTCFullYear(), local.getUTCMonth()),
    year: (local) => Date.UTC(local.getUTCFullYear(), 0),
  }),
);

export const TIME_UNITS: readonly string[] = [...UNITS_WITHIN_DAY.keys(), ...FIRST_DAYS.keys()];

function truncate(unit: string, timeMs: number, zoneName: string): Value {
  return inZone(timeMs, zoneName, (local, zone) => {
    // Counting back from the instant keeps apart the two hours that share a name when clocks go back.
    const unitMs = UNITS_WITHIN_DAY.get(unit.toLowerCase());
    if (unitMs !== undefined) return timeMs - (local.getTime() - boundaryAtOrBefore(local.getTime(), unitMs));
    const firstDayOf = FIRST_DAYS.get(unit.toLowerCase());
    return firstDayOf === undefined ? null : zone.instantOf(firstDayOf(local));
  });
}

/** Text is read as an input's would be, and is NULL if it does not fit. */
function cast(type: Exclude<ColumnType, 'TEXT'>, convert: (value: number) => Value): ScalarFunction {
  const column = { name: '', type: type === 'INT' ? 'REAL' : type, inSeconds: false } as const;
  const evaluate = (value: Value, zone: string): Value => {
    const number = typeof value === 'string' ? coerceNumber(value, column, { zone: zoneNamed(zone) }) : Number(value);
    return typeof number === 'number' && !Number.isNaN(number) ? convert(number) : null;
  };
  return { parameters: ['any', 'zone'], returns: type, evaluate };
}

export const TIME_FUNCTIONS: ScalarFunctions = {
  YEAR: part((local) => local.getUTCFullYear()),
  MONTH: part((local) => local.getUTCMonth() + 1),
  DAY: part((local) => local.getUTCDate()),
  WEEKDAY: part(weekday),
  HOUR: part((local) => local.getUTCHours()),
  MINUTE: part((local) => local.getUTCMinutes()),
  SECOND: part((local) => local.getUTCSeconds(), SECOND_MS),
  DATE_TRUNC: {
    parameters: ['text', 'time', 'zone'],
    returns: 'TIMESTAMP',
    nextChangeMs: (timeMs) => boundaryAfter(timeMs, SECOND_MS),
    evaluate: truncate,
  },
  FORMAT_TIME: { parameters: ['time'], returns: 'TEXT', evaluate: formatTime },
};

/** Named so that no query can call them but through CAST. */
export const CASTS: ScalarFunctions = {
  'CAST AS INT': cast('INT', Math.trunc),
  'CAST AS REAL': cast('REAL', (value) => value),
  'CAST AS BOOLEAN': cast('BOOLEAN', (value) => value !== 0),
  'CAST AS TIMESTAMP': cast('TIMESTAMP', Math.floor),
  'CAST AS TEXT': { parameters: ['any'], returns: 'TEXT', evaluate: String },
};
