import type { RE2JS } from 're2js';
import { textOfFrame } from '../text.js';
import type { Decoder, Field, Readings } from './decoder.js';
import { admit } from './limits.js';
import { RecordReader } from './records.js';

/** Lower than other formats', since each character may cost a step for each part of the pattern. */
const LINE_LENGTH_MAX = 4096;

/** Lines whose fields are the named groups of a pattern. */
export function createRegexDecoder(fields: readonly Field[], readings: Readings, pattern: RE2JS): Decoder {
  const reader = new RecordReader(fields, readings);
  return {
    decode(frame) {
      if (!admit(frame, readings, LINE_LENGTH_MAX)) return;
      const groups = (pattern.exec(textOfFrame(frame)) as RegExpExecArray | null)?.groups;
      if (groups === undefined) readings.reject({ reason: 'no-match', detail: 'the pattern does not match it' });
      else reader.read(Object.fromEntries(Object.entries(groups).map(([name, text]) => [name, text || null])));
    },
  };
}
