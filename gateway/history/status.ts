import { plural } from '../../drivers/text.js';
import { formatBytes } from '../../runtime/bytes.js';
import { formatTime } from '../../runtime/time.js';

export interface HistoryStatus {
  /** With the archives. */
  readonly bytes: number;
  readonly quotaBytes: number;
  readonly archiveBytes: number;
  /** What the quota has taken early since the start. */
  readonly cutReadings: number;
  readonly cutArchives: number;
  readonly streams: readonly {
    readonly name: string;
    readonly bytes: number;
    /** Every reading from this time on is there. Null until the stream's time has started. */
    readonly sinceMs: number | null;
    /** Readings past RETAIN. */
    readonly keptAroundAlerts: number;
  }[];
}

export function describeHistory(status: HistoryStatus): string[] {
  const { bytes, quotaBytes, archiveBytes, cutReadings, cutArchives, streams } = status;
  if (streams.length === 0 && bytes === 0) return [];
  const line = (...parts: (string | false)[]): string => parts.filter(Boolean).join(', ');
  return [
    line(
      `${formatBytes(bytes)} of its ${formatBytes(quotaBytes)}`,
      archiveBytes > 0 && `${formatBytes(archiveBytes)} of that in archives`,
      cutReadings > 0 && `${plural(cutReadings, 'reading')} cut early for want of room`,
      cutArchives > 0 && `${plural(cutArchives, 'archive')} deleted for want of room`,
    ),
    ...streams.map(({ name, bytes: own, sinceMs, keptAroundAlerts }) =>
      line(
        `${name}: ${formatBytes(own)}`,
        sinceMs !== null && `since ${formatTime(sinceMs)}`,
        keptAroundAlerts > 0 && `and ${plural(keptAroundAlerts, 'older reading')} around alerts`,
      ),
    ),
  ];
}
