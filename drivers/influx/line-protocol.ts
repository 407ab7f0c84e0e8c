/**
 * Writes `measurement[,tag=value…] field=value[,field=value…] timestamp`. The protocol has no escape for a line break, and
 * servers disagree about a backslash before anything but a letter or digit, so in names and tags those are percent-encoded.
 */

const UNSAFE = /\p{Cc}|\\(?![\p{L}\p{N}])|%(?=[\dA-F]{2})/gu;

/** A `bigint` is written as an integer, and a `number` as a float. */
export type FieldValue = number | bigint | string | boolean;

export interface Point {
  readonly measurement: string;
  readonly tags: Readonly<Record<string, string>>;
  /** There must be one at least. */
  readonly fields: Readonly<Record<string, FieldValue>>;
  readonly timeMs: number;
}

/** The part of a line before its fields, which says what series it is in. Servers are quickest with sorted tags. */
export function seriesOf({ measurement, tags }: Point): string {
  const pairs = Object.entries(tags).map(([name, value]) => `,${escapeName(name)}=${escapeName(value)}`);
  // A line that starts with # is a comment.
  return encodeUnsafe(measurement).replace(/^#/, '%23').replace(/[, ]/g, '\\$&') + pairs.sort().join('');
}

export function fieldsOf({ fields }: Point): string {
  // Some servers take any quote among the fields for the start of a text.
  return Object.entries(fields)
    .map(([name, value]) => `${escapeName(name).replaceAll('"', '%22')}=${spell(value)}`)
    .join(',');
}

/** In nanoseconds, which every kind of server takes without being told. */
export function timestampOf({ timeMs }: Point, nanoseconds: number): string {
  return String(BigInt(timeMs) * 1_000_000n + BigInt(nanoseconds));
}

function encodeUnsafe(text: string): string {
  return text === '' ? '%00' : text.replace(UNSAFE, encodeURIComponent);
}

function escapeName(text: string): string {
  return encodeUnsafe(text).replace(/[,= ]/g, '\\$&');
}

function spell(value: FieldValue): string {
  if (typeof value === 'bigint') return `${value}i`;
  if (typeof value !== 'string') return String(value);
  return `"${value.replaceAll('\n', '\\n').replaceAll('\r', '\\r').replace(/["\\]/g, '\\$&')}"`;
}
