import * as z from 'zod';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../runtime/time.js';
import { duration, realNumber, section, text, wholeNumber } from '../settings.js';

const ZONES_HINT = 'list the antennas of each zone, as in { dock1: [r1/1, r1/2] }';

function isEachOnce(zones: Readonly<Record<string, string | string[]>>): boolean {
  const antennas = Object.values(zones).flat();
  return new Set(antennas).size === antennas.length;
}

export const PRESENCE_SETTINGS = section(
  {
    zones: z
      .record(z.string(), z.union([z.array(text(ZONES_HINT)).min(1), text(ZONES_HINT)], { error: ZONES_HINT }), {
        error: ZONES_HINT,
      })
      .refine(isEachOnce, { error: 'list each antenna once, in one zone' })
      .optional(),
    leaveAfter: duration(10, 30 * DAY_MS, 'write a time such as 90s').optional(),
    settle: duration(0, HOUR_MS, 'write a time such as 1s').optional(),
    heartbeat: duration(10, DAY_MS, 'write a time such as 30s').optional(),
    minReads: wholeNumber(1, 1000, 'write a count such as 3').optional(),
    minRssi: realNumber(-Infinity, Infinity, 'write a strength such as -70').optional(),
    maxTags: wholeNumber(1, 1_000_000, 'write a count up to 1000000').optional(),
  },
  '{ zones: { dock1: [r1/1, r1/2] }, leaveAfter: 90s }',
).transform(({ zones, leaveAfter = 1.5 * MINUTE_MS, settle, heartbeat, minReads, minRssi, maxTags }) => ({
  zones: zones && new Map(Object.entries(zones).map(([zone, antennas]) => [zone, [antennas].flat()])),
  leaveAfterMs: Math.ceil(leaveAfter),
  settleMs: Math.floor(settle ?? Math.min(SECOND_MS, leaveAfter / 4)),
  heartbeatMs: heartbeat,
  readsMin: minReads ?? 1,
  rssiMin: minRssi ?? -Infinity,
  tagsMax: maxTags ?? 20_000,
}));

export type PresenceSettings = z.output<typeof PRESENCE_SETTINGS>;
