/** InfluxDB line protocol: `measurement[,tag=value…] field=value[,field=value…] [timestamp]`. */
import { textOfFrame } from '../text.js';
import { narrow } from './byte-reader.js';
import type { Decoder, Field, Readings } from './decoder.js';
import { admit, LINE_LENGTH_MAX } from './limits.js';
import { Malformed, orReject } from './malformed.js';
import { AT_ARRIVAL, asksFor, MeasurementRows } from './measurements.js';
import type { InfluxSettings } from './settings.js';

type Precision = NonNullable<InfluxSettings['precision']>;

const NANOSECONDS: Readonly<Record<Precision, bigint>> = {
  ns: 1n,
  us: 10n ** 3n,
  ms: 10n ** 6n,
  s: 10n ** 9n,
  m: 60n * 10n ** 9n,
  h: 3600n * 10n ** 9n,
};
/** From 2001 to 2286, each of these units gives a time with a number of digits of its own. */
const PRECISION_OF_DIGITS: Readonly<Record<number, Precision>> = { 10: 's', 13: 'ms', 16: 'us' };

const MEASUREMENT = /((?:[^\\, ]|\\.)+)/y;
const TAG = /,((?:[^\\,= ]|\\.)+)=((?:[^\\, ]|\\.)+)/y;
const FIELD = /((?:[^\\,= ]|\\.)+)=(?:"((?:[^"\\]|\\.)*)"|([^, ]+))/y;
const SPACES = / +/y;
const COMMA = /,/y;
const END = /(?: +(-?\d{1,19}))?$/y;

const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const INTEGER = /^(?:[+-]?\d{1,19}i|\d{1,20}u)$/;
/** A database refuses these, but small firmware prints them, and they should not cost the other fields. */
const NO_NUMBER = /^(?:[+-]?(?:nan|inf|infinity)|null|none|unavailable)$/i;

interface Point {
  readonly measurement: string;
  readonly tags: ReadonlyMap<string, string>;
  readonly values: ReadonlyMap<string, unknown>;
  readonly timestamp: string | undefined;
}

export function createInfluxDecoder(fields: readonly Field[], readings: Readings, settings: InfluxSettings): Decoder {
  const rows = new MeasurementRows(fields, readings, settings.layout ?? (asksFor(fields, ['field']) ? 'long' : 'wide'));
  return {
    decode(frame) {
      if (!admit(frame, readings, LINE_LENGTH_MAX)) return;
      const line = textOfFrame(frame).trim();
      const point = line.startsWith('#') ? undefined : orReject('bad-line', readings, () => parsePoint(line));
      if (point === undefined) return;
      const { measurement, tags, values, timestamp } = point;
      if (measurement !== (settings.measurement ?? measurement)) {
        readings.reject({ reason: 'other-measurement', detail: `this input takes only ${settings.measurement}` });
        return;
      }
      const source = { measurement, ...Object.fromEntries(tags) };
      const time = timestamp === undefined ? AT_ARRIVAL : dateOf(timestamp, settings.precision);
      const namesOf = (key: string): string[] => (key === 'value' ? [key, measurement] : [key]);
      const measurements = [...values].map(([key, value]) => ({ names: namesOf(key), value, time, source }));
      if (!rows.add(measurements)) readings.reject(rows.noFields);
    },
  };
}

/** Throws `Malformed`. */
export function parsePoint(line: string): Point {
  let offset = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = offset;
    const match = pattern.exec(line);
    offset += match?.[0].length ?? 0;
    return match;
  };
  const need = (pattern: RegExp, what: string): RegExpExecArray => {
    const match = take(pattern);
    if (match === null) throw new Malformed(`${what} should come at character ${offset + 1}`);
    return match;
  };

  const measurement = nameOf(need(MEASUREMENT, 'a measurement')[1]);
  const tags = new Map<string, string>();
  for (let tag = take(TAG); tag !== null; tag = take(TAG)) tags.set(nameOf(tag[1]), nameOf(tag[2]));
  need(SPACES, 'a tag=value, or a space and the fields,');
  const values = new Map<string, unknown>();
  do {
    const [, key, quoted, bare] = need(FIELD, 'a field=value');
    values.set(nameOf(key), quoted?.replace(/\\(["\\])/g, '$1') ?? bareValueOf(bare));
  } while (take(COMMA));
  return { measurement, tags, values, timestamp: need(END, 'a timestamp or the end')[1] };
}

/** Before any other character, a backslash is only itself. */
function nameOf(written: string): string {
  return written.replace(/\\([,= \\])/g, '$1');
}

function bareValueOf(written: string): unknown {
  if (FLOAT.test(written)) return Number(written);
  if (INTEGER.test(written)) return narrow(BigInt(written.slice(0, -1)));
  if (/^(?:t|true|f|false)$/i.test(written)) return /^t/i.test(written);
  if (NO_NUMBER.test(written)) return Number.NaN;
  throw new Malformed('a value is no number, boolean or text between double quotes');
}

function dateOf(timestamp: string, precision = PRECISION_OF_DIGITS[timestamp.length] ?? 'ns'): Date {
  return new Date(Number((BigInt(timestamp) * NANOSECONDS[precision]) / NANOSECONDS.ms));
}
