/** What all Geiger counters share: the way from a tube's pulses to a dose rate. */
import type * as z from 'zod';
import { MINUTE_MS } from '../../../runtime/time.js';
import { duration, realNumber, section } from '../../settings.js';

/** The correction grows without bound as a tube nears saturation. Rad Pro's firmware stops it here too. */
const DEAD_TIME_GAIN_MAX = 10;

/** The lower limit catches the reciprocal, which many makers quote. */
export const CPM_PER_USVH = realNumber(
  0.5,
  1e6,
  'write the counts a minute at 1 µSv/h, such as 153.8; for a factor such as 0.0065, that is 1 divided by it',
).optional();

export const TUBE_SETTINGS = section(
  { cpmPerUsvh: CPM_PER_USVH, deadTime: duration(0, 10, 'write a time of up to 10ms, such as 120us').optional() },
  '{ cpmPerUsvh: 153.8, deadTime: 120us }',
);

/** `deadTime` is in milliseconds. */
export type Tube = z.output<typeof TUBE_SETTINGS>;

/** `cps` is never corrected, since only raw pulses follow Poisson's law. */
export const COUNTER = {
  offers: { cps: 'INT', cpm: 'REAL', usvh: 'REAL' },
  roundable: ['cps', 'cpm'],
  settings: TUBE_SETTINGS,
} as const;

/** Adds the pulses that the tube missed while it recovered from others. With no factor there is no dose. */
export function ratesOf(countedCpm: number, { cpmPerUsvh, deadTime = 0 }: Tube): { cpm: number; usvh: number | null } {
  const liveShare = 1 - (countedCpm * deadTime) / MINUTE_MS;
  const cpm = countedCpm / Math.max(liveShare, 1 / DEAD_TIME_GAIN_MAX);
  return { cpm, usvh: cpmPerUsvh === undefined ? null : cpm / cpmPerUsvh };
}
