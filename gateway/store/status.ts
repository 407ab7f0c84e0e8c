import { formatBytes } from '../../runtime/bytes.js';
import { formatDuration, formatTime } from '../../runtime/time.js';

/** A stretch of time that the gateway did not live through. `end` is exclusive. */
export interface Gap {
  readonly start: number;
  readonly end: number;
  readonly cause: 'downtime' | 'clock-step';
}

export interface StoreStatus {
  /** Null where the config has it store nothing. */
  readonly folder: string | null;
  /** Why it is in memory for now. */
  readonly fault: string | null;
  readonly usedBytes: number;
  readonly quotaBytes: number;
  /** The latest, oldest first. */
  readonly gaps: readonly Gap[];
  /** How far the gateway's time is ahead of the system's clock. */
  readonly aheadMs: number;
}

const GAPS_SHOWN = 3;

export function describeStore({ folder, fault, usedBytes, quotaBytes, gaps, aheadMs }: StoreStatus): string[] {
  if (folder === null) return ['nothing is stored, so a restart forgets everything'];
  return [
    fault === null
      ? `${folder}: ${formatBytes(usedBytes)} of ${formatBytes(quotaBytes)}`
      : `${folder} cannot be written (${fault}), so all is in memory for now`,
    ...gaps.slice(-GAPS_SHOWN).map(({ start, end, cause }) => {
      const what = cause === 'downtime' ? 'down for' : 'the clock stepped forward by';
      return `${formatTime(start)}: ${what} ${formatDuration(end - start)}`;
    }),
    ...(aheadMs > 0 ? [`time is ${formatDuration(aheadMs)} ahead of the system clock, which was put back`] : []),
  ];
}
