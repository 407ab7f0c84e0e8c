import { messageOf } from '../../runtime/errors.js';
import { textOfFrame } from '../text.js';
import type { Decoder, Field, Readings } from './decoder.js';
import { RecordReader } from './records.js';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Not JSON, but what Python and Arduino print for a failed reading. */
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\b(?:nan|infinity|inf)\b/gi;

/** Puts quotes round the tokens that `pattern` finds outside strings. */
function quote(text: string, pattern: RegExp): string {
  return text.replace(pattern, (token) => (token[0] === '"' ? token : `"${token}"`));
}

/** One object, or a list of them. */
export function createJsonDecoder(fields: readonly Field[], readings: Readings): Decoder {
  const reader = new RecordReader(fields, readings);
  const read = (text: string): string | undefined => {
    let document: unknown;
    try {
      document = JSON.parse(text);
    } catch (error) {
      return messageOf(error);
    }
    reader.read(document, () => JSON.parse(quote(text, STRING_OR_NUMBER)));
    return undefined;
  };
  return {
    decode(frame) {
      const text = textOfFrame(frame);
      const detail = read(text);
      if (detail === undefined) return;
      const mended = quote(text, STRING_OR_NON_FINITE);
      if (mended === text || read(mended) !== undefined) readings.reject({ reason: 'bad-json', detail });
    },
  };
}
