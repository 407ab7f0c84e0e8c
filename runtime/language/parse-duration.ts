import { refuse } from '../errors.js';
import { nearest } from '../names.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../time.js';
import type { Cursor } from './cursor.js';

const DURATION_MAX_MS = 36_525 * DAY_MS;

const UNITS: ReadonlyMap<string, number> = new Map(
  Object.entries({
    MILLISECOND: 1,
    SECOND: SECOND_MS,
    MINUTE: MINUTE_MS,
    HOUR: HOUR_MS,
    DAY: DAY_MS,
    WEEK: 7 * DAY_MS,
  }).flatMap(([unit, unitMs]): [string, number][] => [
    [`${unit}S`, unitMs],
    [unit, unitMs],
  ]),
);

/** Allowed only where a duration must stand: in an expression, `2 m` is a 2 named m. */
const SHORT_UNITS: ReadonlyMap<string, number> = new Map(
  Object.entries({ MS: 1, S: SECOND_MS, SEC: SECOND_MS, M: MINUTE_MS, MIN: MINUTE_MS, H: HOUR_MS, D: DAY_MS }),
);

export function isAtDuration(cursor: Cursor): boolean {
  return cursor.peek().kind === 'number' && UNITS.has(cursor.keyword(1));
}

/** A unit of time on its own, as in `PER SECOND`, in milliseconds. */
export function parseUnit(cursor: Cursor): number {
  const unitMs = UNITS.get(cursor.keyword()) ?? SHORT_UNITS.get(cursor.keyword());
  if (unitMs === undefined) {
    const meant = nearest(cursor.peek().text, UNITS.keys());
    cursor.fail(
      'a unit of time',
      meant ? `did you mean ${meant}?` : 'write MILLISECONDS, SECONDS, MINUTES, HOURS, DAYS or WEEKS',
    );
  }
  cursor.take();
  return unitMs;
}

/** A number and its unit, in whole milliseconds. */
export function parseDuration(cursor: Cursor, leastMs: 0 | 1 = 1): number {
  if (cursor.peek().kind !== 'number') cursor.fail('a duration', 'write a number and a unit, such as 10 SECONDS');
  const amount = cursor.take();
  const exactMs = Number(amount.text) * parseUnit(cursor);
  const durationMs = Math.round(exactMs);
  const span = cursor.spanFrom(amount.span);
  if (durationMs > DURATION_MAX_MS) refuse('bad-duration', span, 'this is longer than 100 years', 'shorten it');
  if (Math.abs(durationMs - exactMs) > 1e-3) {
    refuse('bad-duration', span, 'time is counted in whole milliseconds', `write ${Math.ceil(exactMs)} MILLISECONDS`);
  }
  if (durationMs < leastMs) refuse('bad-duration', span, 'this duration cannot be zero', 'the least is 1 MILLISECOND');
  return durationMs;
}
