import { pairsOf } from '../../drivers/formats/key-value.js';
import { gatherFields, type Sample } from './sample.js';

/** Undefined unless most lines, the first among them, are like `temp=21.5 hum=40`. A header of CSV is not. */
export function sampleOfKeyValues(lines: readonly string[]): Sample | undefined {
  const readings = lines.map((line) => pairsOf(line)).map((pairs) => (typeof pairs === 'string' ? [] : [...pairs]));
  if (!readings[0]?.length || 2 * readings.filter(({ length }) => length > 0).length <= lines.length) return undefined;
  return { fields: gatherFields(readings.flat()), decoding: { format: 'kv' } };
}
