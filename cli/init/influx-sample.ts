import { parsePoint } from '../../drivers/formats/influx.js';
import { orReject } from '../../drivers/formats/malformed.js';
import { gatherFields, IGNORE_FAULTS, type Sample } from './sample.js';

/** Undefined unless most lines are line protocol. With neither tags nor a time, `key=value` reads one just as well. */
export function sampleOfInflux(allLines: readonly string[]): Sample | undefined {
  const lines = allLines.map((line) => line.trim()).filter((line) => !line.startsWith('#'));
  const points = lines
    .flatMap((line) => orReject('bad-line', IGNORE_FAULTS, () => parsePoint(line)) ?? [])
    .filter(({ measurement, tags, timestamp }) => !measurement.includes('=') && (tags.size > 0 || timestamp));
  if (2 * points.length <= lines.length) return undefined;
  const pairs = points.flatMap(({ measurement, tags, values, timestamp }): [string, unknown][] => [
    ...Object.entries(timestamp === undefined ? { measurement } : { time: timestamp, measurement }),
    ...tags,
    ...values,
  ]);
  return { fields: gatherFields(pairs), decoding: { format: 'influx' } };
}
