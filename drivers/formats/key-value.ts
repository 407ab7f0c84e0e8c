/**
 * Lines such as `temp=21.5 hum=40` or `event.tag.report tag_id=0x35E0, antenna=1`. A value with no quotes runs up to the
 * next key, so a date keeps its time, and `21,5` is never cut down to 21.
 */
import { textOfFrame } from '../text.js';
import type { Decoder, Field, Readings } from './decoder.js';
import { admit, LINE_LENGTH_MAX } from './limits.js';
import { RecordReader } from './records.js';

const KEYS = {
  '=': /(?<![^\s,;&|])([^\s,;&|="]+)\s*=/g,
  // Neither the hour of a time nor the first byte of a MAC address is a key.
  ':': /(?<![^\s,;&|])(?!\d|\w\w:\w\w:)([^\s,;&|:"]+)\s*:/g,
};
const QUOTED = /\s*(?:"([^"\\]*(?:\\.[^"\\]*)*)"|'([^']*)')/y;
const DELIMITER = /[\s,;&|]/;

export function createKeyValueDecoder(
  fields: readonly Field[],
  readings: Readings,
  separator: keyof typeof KEYS = '=',
): Decoder {
  const reader = new RecordReader(fields, readings);
  return {
    decode(frame) {
      if (!admit(frame, readings, LINE_LENGTH_MAX)) return;
      const pairs = pairsOf(textOfFrame(frame), KEYS[separator]);
      if (typeof pairs === 'string') readings.reject({ reason: 'bad-line', detail: pairs });
      else if (pairs.size === 0) readings.reject({ reason: 'bad-line', detail: `it has no key${separator}value` });
      else reader.read(Object.fromEntries(pairs));
    },
  };
}

/** Or what is wrong with the line. */
export function pairsOf(line: string, keys: RegExp = KEYS['=']): Map<string, string | null> | string {
  const pairs = new Map<string, string | null>();
  for (let key = matchFrom(keys, line, 0); key !== null; ) {
    const name = key[1];
    if (pairs.has(name)) return 'a key comes twice, as when two lines run together';
    const start = key.index + key[0].length;
    const quoted = matchFrom(QUOTED, line, start);
    key = matchFrom(keys, line, start + (quoted?.[0].length ?? 0));
    const value = quoted ? (quoted[2] ?? quoted[1].replace(/\\(["\\])/g, '$1')) : bare(line.slice(start, key?.index));
    if (quoted === null && value?.startsWith('"')) return 'a quote is not closed';
    pairs.set(name, value);
  }
  return pairs;
}

function matchFrom(pattern: RegExp, line: string, start: number): RegExpExecArray | null {
  pattern.lastIndex = start;
  return pattern.exec(line);
}

function bare(text: string): string | null {
  let end = text.length;
  while (end > 0 && DELIMITER.test(text[end - 1])) end--;
  return text.slice(0, end).trimStart() || null;
}
