/** The keys of an input that say how frames become rows. They mean the same in weir.yaml and after `--with`. */
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { columnSources, TIME_NAMES } from '../../drivers/column-sources.js';
import { type ChosenFormat, type Columns, chooseFormat, type Decoding } from '../../drivers/decoding.js';
import { type AnyDevice, formatOfDevice, framingOf, offersOf } from '../../drivers/devices/device.js';
import { FORMATS, type FormatName } from '../../drivers/formats/index.js';
import { TopicPattern } from '../../drivers/mqtt/topics.js';
import { EVENT_FIELDS, READ_COLUMNS } from '../../drivers/presence/stage.js';
import { NO_SETTINGS } from '../../drivers/settings.js';
import { explain } from '../../drivers/system-errors.js';
import { refuse, type Span } from '../../runtime/errors.js';
import { coerceNumber, coerceText, Misfit } from '../../runtime/input/coerce.js';
import type { StreamColumn, StreamSchema } from '../../runtime/input/schema.js';
import { findByName, foldName, namesOf, suggest } from '../../runtime/names.js';
import { TimeZone } from '../../runtime/time-zone.js';
import type { Path, YamlDocument } from './document.js';
import type { DecodingConfig } from './schema.js';

export interface DecodingContext {
  readonly document: YamlDocument;
  /** Paths are relative to this. */
  readonly folder: string;
  readonly devices: Readonly<Record<string, AnyDevice>>;
}

/** A topic filter, and where it is written. */
export interface WrittenTopic {
  readonly text: string;
  readonly path: Path;
}

/** Undefined if the input names neither a format nor a device, and there is no `fallback`. */
export function resolveFormat(
  config: DecodingConfig,
  fallback: FormatName | undefined,
  path: Path,
  context: DecodingContext,
): ChosenFormat | undefined {
  const { document } = context;
  const { device: name, format = fallback, settings = {} } = config;
  const settingsPath = [...path, 'settings'];
  if (name === undefined)
    return (
      format && chooseFormat(format, document.check(FORMATS[format].settings ?? NO_SETTINGS, settings, settingsPath))
    );
  if (config.format !== undefined)
    document.refuse([...path, 'format'], 'a device brings its own format', 'remove format, or remove device');
  const device = findDevice(name, [...path, 'device'], context);
  const made = document.check(device.settings ?? NO_SETTINGS, settings, settingsPath);
  const load = async () => formatOfDevice(device, made);
  return { name, device, offers: offersOf(device, made), framing: framingOf(device, made), topic: device.topic, load };
}

function findDevice(name: string, path: Path, { document, folder, devices }: DecodingContext): AnyDevice {
  if (Object.hasOwn(devices, name)) return devices[name];
  if (!/\.[cm]?js$/.test(name)) {
    const hint = Object.hasOwn(FORMATS, name) ? `write format: ${name}` : suggest(name, Object.keys(devices));
    return document.refuse(path, `there is no device ${name}`, hint);
  }
  let device: AnyDevice | undefined;
  try {
    const exported = createRequire(import.meta.url)(resolve(folder, name));
    device = exported?.default ?? exported;
  } catch (error) {
    document.refuse(path, `cannot load ${name}: ${explain(error).split('\n')[0]}`);
  }
  if (typeof device?.createDecoder === 'function' && device.offers && device.framing) return device;
  return document.refuse(path, `${name} exports no device`, 'export default { offers, framing, createDecoder }');
}

export function resolveDecoding(
  config: DecodingConfig,
  declared: StreamSchema,
  format: ChosenFormat | undefined,
  written: WrittenTopic | undefined,
  path: Path,
  document: YamlDocument,
): Decoding {
  const { timezone, dates, set = {}, fields = {} } = config;
  const stream: StreamSchema = {
    ...declared,
    ...(timezone && { zone: document.at([...path, 'timezone'], () => new TimeZone(timezone)) }),
    ...(dates && { dateOrder: dates }),
  };
  const { text = format?.topic, path: topicPath = path } = written ?? {};
  const topic = text === undefined ? undefined : document.at(topicPath, () => new TopicPattern(text));
  const captures = topic?.captures ?? [];
  const reads = config.presence && { ...stream, columns: READ_COLUMNS, timeColumn: undefined, key: [] };
  const known = { ...stream, columns: [...stream.columns, ...(reads?.columns ?? [])] };
  const isTimeOfRead = (name: string): boolean => reads !== undefined && TIME_NAMES.includes(foldName(name));

  for (const name of captures)
    findColumn(reads ? { ...reads, name: 'a read' } : stream, name, document.spanOf(topicPath));
  for (const name of Object.keys(fields))
    if (!isTimeOfRead(name)) findColumn(known, name, document.spanOfKey([...path, 'fields', name]));
  checkConstants(set, known, path, document);

  const { device, offers, clock, name = '' } = format ?? {};
  if (config.presence === undefined || reads === undefined) {
    const columns = { stream, sources: columnSources(stream, { captures, set, fields, offers, clock }) };
    if (offers && !device?.offersMore) checkOffered(columns, name, offers, [...path, 'device'], document);
    return { ...columns, format, topic };
  }

  if (stream.kind === 'table')
    document.refuse([...path, 'presence'], 'arrivals and departures are a stream', 'write stream:');
  const readSources = columnSources(reads, { captures, set, fields }).map((source, index) =>
    source.kind === 'field' && index > 0 && source.name === READ_COLUMNS[index].name
      ? { ...source, isOptional: true }
      : source,
  );
  if (offers && !device?.offersMore && !offers.includes('tag'))
    document.refuse([...path, 'presence'], `${name} reads no tags`, 'remove presence');
  const ofEvents = Object.entries(fields).filter(
    ([column]) => !findByName(READ_COLUMNS, column) && !isTimeOfRead(column),
  );
  const events = Object.keys(EVENT_FIELDS);
  const columns = {
    stream,
    sources: columnSources(stream, { set, fields: Object.fromEntries(ofEvents), offers: events }),
  };
  checkOffered(columns, 'presence', events, [...path, 'presence'], document);
  const timeField = Object.entries(fields).find(([column]) => isTimeOfRead(column))?.[1];
  const presence = { settings: config.presence, reads: { stream: reads, sources: readSources }, timeField };
  return { ...columns, format, topic, presence };
}

function findColumn({ name: owner, columns }: StreamSchema, name: string, span: Span): StreamColumn {
  return (
    findByName(columns, name) ??
    refuse('bad-config', span, `${owner} has no column ${name}`, suggest(name, namesOf(columns)))
  );
}

function checkConstants(
  set: NonNullable<DecodingConfig['set']>,
  stream: StreamSchema,
  path: Path,
  document: YamlDocument,
): void {
  for (const [name, raw] of Object.entries(set)) {
    const place = [...path, 'set', name];
    const column = findColumn(stream, name, document.spanOfKey(place));
    const value = column.type === 'TEXT' ? coerceText(raw) : coerceNumber(raw, column, stream);
    if (value instanceof Misfit)
      document.refuse(place, `${raw} ${value.complaint}`, `${column.name} is declared ${column.type}`);
  }
}

function checkOffered(
  { stream, sources }: Columns,
  giver: string,
  offers: readonly string[],
  path: Path,
  document: YamlDocument,
): void {
  const fields = sources.flatMap((source) => (source.kind === 'field' ? [source.name] : []));
  const absent = fields.filter((name) => !offers.some((offer) => foldName(offer) === foldName(name)));
  if (absent.length === 0) return;
  const mend =
    offers.includes('tag') && absent.some((name) => foldName(name) === 'event') && giver !== 'presence'
      ? 'add presence: to turn its reads into events'
      : 'map those with fields:, and fill other columns with set:';
  const hint = `it offers ${offers.join(', ')}; ${mend}`;
  if (absent.length === fields.length) document.refuse(path, `${giver} fills no column of ${stream.name}`, hint);
  const message = `${giver} has no ${absent.join(', ')}, so those values will be NULL`;
  document.warnings.push({ code: 'unfilled-column', span: document.spanOf(path), message, hint });
}
