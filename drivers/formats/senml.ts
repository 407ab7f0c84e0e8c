/** SenML packs (RFC 8428), in JSON or CBOR. */
import { TEXT_LENGTH_MAX } from '../../runtime/input/coerce.js';
import { SECOND_MS } from '../../runtime/time.js';
import type { Frame } from '../text.js';
import { parseCbor } from './cbor.js';
import { type Decoder, type Field, type Readings, SinceArrival } from './decoder.js';
import { parseJson } from './json.js';
import { Malformed, orReject } from './malformed.js';
import { asksFor, type Layout, type Measurement, MeasurementRows } from './measurements.js';
import { type Fields, isRecord } from './paths.js';

const VERSION_MAX = 10;
/** A smaller time is counted from now. */
const ABSOLUTE_SECONDS_MIN = 2 ** 28;
/** The labels that CBOR numbers from -6 up. */
const LABELS = ['bs', 'bv', 'bu', 'bt', 'bn', 'bver', 'n', 'u', 'v', 'vs', 'vb', 's', 't', 'ut', 'vd'];
const LABEL_OF_KEY = new Map(LABELS.map((label, index) => [String(index - 6), label]));
const VALUE_LABELS = ['v', 'vs', 'vb', 'vd'];
const NO_BASE = { bn: '', bt: 0, bu: '', bv: 0, bs: 0, bver: VERSION_MAX };

type Base = typeof NO_BASE;

export function createSenmlDecoder(fields: readonly Field[], readings: Readings, layout?: Layout): Decoder {
  const isLong = asksFor(fields, ['value', ...VALUE_LABELS]);
  const rows = new MeasurementRows(fields, readings, layout ?? (isLong ? 'long' : 'wide'));
  return {
    decode(frame) {
      const pack = isCbor(frame) ? parseCbor(frame, readings) : parseJson(frame, readings);
      const records = pack === undefined ? undefined : orReject('bad-senml', readings, () => recordsOf(pack));
      if (records === undefined) return;
      const sources = new Map<string, Fields>();
      const measurements = records.flatMap(
        ({ record, base }) => orReject('bad-senml', readings, () => resolve(record, base, sources)) ?? [],
      );
      if (records.length === 0) readings.idle();
      else if (measurements.length > 0 && !rows.add(measurements)) readings.reject(rows.noFields);
    },
  };
}

/** A list, a map or a tag in CBOR starts with a byte that no JSON does. */
function isCbor(frame: Frame): boolean {
  return typeof frame !== 'string' && frame[0] >= 0x80 && frame[0] < 0xe0;
}

/** Each record that has more than base fields, with those in force. A fault here would spoil later records too. */
function recordsOf(pack: unknown): { record: Fields; base: Base }[] {
  let base = NO_BASE;
  return (Array.isArray(pack) ? pack : [pack]).flatMap((item) => {
    if (!isRecord(item)) throw new Malformed('a pack is a list of records');
    const entries = Object.entries(item).map(([key, value]) => [LABEL_OF_KEY.get(key) ?? key, value] as const);
    const isBase = ([label]: (typeof entries)[number]): boolean => Object.hasOwn(NO_BASE, label);
    if (entries.some(([label]) => label.endsWith('_'))) throw new Malformed('it has a field that must be understood');
    for (const [label, value] of entries.filter(isBase))
      base = { ...base, [label]: like(NO_BASE[label as keyof Base], label, value) };
    if (base.bver > VERSION_MAX) throw new Malformed(`its version is above ${VERSION_MAX}`);
    return entries.length > 0 && entries.every(isBase) ? [] : [{ record: Object.fromEntries(entries), base }];
  });
}

/** The value of a field, which must be of the same type as its default. */
function like<Kind extends string | number>(fallback: Kind, label: string, value: unknown): Kind {
  if (value === undefined || value === null) return fallback;
  if (typeof value !== typeof fallback) throw new Malformed(`${label} is not a ${typeof fallback}`);
  return value as Kind;
}

function resolve(record: Fields, base: Base, sources: Map<string, Fields>): Measurement {
  const ownName = like<string>('', 'n', record.n);
  const name = base.bn + ownName;
  if (name === '' || name.length > TEXT_LENGTH_MAX) throw new Malformed('a record has no name, or too long a one');
  const labels = VALUE_LABELS.filter((label) => record[label] !== undefined);
  if (labels.length > 1) throw new Malformed('a record has more than one value');
  if (labels.length === 0 && record.s === undefined) throw new Malformed('a record has no value');

  const { vs, vb } = record;
  const [v, sum] = [plus(base.bv, record.v), plus(base.bs, record.s)];
  const vd = Buffer.isBuffer(record.vd) ? record.vd.toString('base64url') : record.vd;
  const unit = like(base.bu, 'u', record.u) || null;
  const seconds = base.bt + like<number>(0, 't', record.t);
  const timeMs = Math.round(seconds * SECOND_MS);
  const time = seconds < ABSOLUTE_SECONDS_MIN ? new SinceArrival(timeMs) : new Date(timeMs);

  const [device, metric] = partsOf(base.bn, ownName);
  const source = sources.get(device) ?? { device: device || null, name: device || null, bn: base.bn || null };
  sources.set(device, source);
  const details = { metric, unit, sum, n: name, u: unit, s: sum, t: time, v, vs, vb, vd };
  return { names: [name, metric], value: v ?? vs ?? vb ?? vd ?? sum ?? null, time, source, details };
}

/** With no base the value stays as it came, so that a large integer keeps its digits. */
function plus(base: number, value: unknown): unknown {
  if (base === 0 || value === undefined || value === null) return value;
  return typeof value === 'number' || typeof value === 'bigint' ? base + Number(value) : Number.NaN;
}

/** What measured, and what it measured: `fridge1` and `temp`, however `fridge1:temp` is shared between the two names. */
function partsOf(baseName: string, ownName: string): [device: string, metric: string] {
  const name = baseName + ownName;
  let cut = baseName.length;
  if (baseName === '') cut = name.lastIndexOf(':') + 1;
  else if (ownName === '') cut = Math.max(name.lastIndexOf(':'), name.lastIndexOf('/')) + 1;
  return [name.slice(0, cut).replace(/[:/.]$/, ''), name.slice(cut).replace(/^[:/.]/, '')];
}
