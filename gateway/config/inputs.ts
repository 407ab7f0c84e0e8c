import { resolve } from 'node:path';
import { columnSources } from '../../drivers/column-sources.js';
import type { Device } from '../../drivers/devices/device.js';
import { DEVICES } from '../../drivers/devices/index.js';
import { TopicPattern } from '../../drivers/mqtt/topics.js';
import { refuse, type Span } from '../../runtime/errors.js';
import { coerceNumber, coerceText, Misfit } from '../../runtime/input/coerce.js';
import type { StreamColumn, StreamSchema } from '../../runtime/input/schema.js';
import { findByName, foldName, namesOf, suggest } from '../../runtime/names.js';
import { TimeZone } from '../../runtime/time-zone.js';
import { type ConfigContext, requireOneOf, resolveMqtt } from './context.js';
import type { Path, YamlDocument } from './document.js';
import type { InputConfig } from './schema.js';
import type { InputSetup, InputTransport } from './setup.js';

const DEFAULT_BAUD_RATE = 9600;

export function resolveInput(input: InputConfig, path: Path, context: ConfigContext): InputSetup {
  const { document } = context;
  const stream = findStream(input, path, context);
  if (input.device !== undefined && input.format !== undefined) {
    document.refuse([...path, 'format'], 'a device brings its own format', 'remove format, or remove device');
  }
  const device = input.device && DEVICES[input.device];
  const transport = resolveTransport(input, device, path, context);
  const captures = transport.kind === 'mqtt' ? transport.topic.captures : [];
  for (const name of captures) findColumn(stream, name, document.spanOf([...path, 'mqtt', 'topic']));
  for (const name of Object.keys(input.fields ?? {}))
    findColumn(stream, name, document.spanOfKey([...path, 'fields', name]));
  checkConstants(input, stream, path, document);
  const setup = {
    stream,
    transport,
    format: input.device ?? input.format ?? 'json',
    sources: columnSources(stream, { captures, set: input.set, fields: input.fields, device }),
  };
  if (device !== undefined) checkOffered(setup, device, [...path, 'device'], document);
  return setup;
}

function findStream(input: InputConfig, path: Path, { document, program }: ConfigContext): StreamSchema {
  const stream = findByName(program.streams, input.stream);
  if (stream === undefined) {
    const hint = findByName(program.queries, input.stream)
      ? 'that is a query; feed the stream that it reads'
      : (suggest(input.stream, namesOf(program.streams)) ?? `add CREATE STREAM ${input.stream} (…) to the queries`);
    return document.refuse([...path, 'stream'], `the queries declare no stream ${input.stream}`, hint);
  }
  const { timezone } = input;
  return timezone === undefined
    ? stream
    : { ...stream, zone: document.at([...path, 'timezone'], () => new TimeZone(timezone)) };
}

function resolveTransport(
  input: InputConfig,
  device: Device | undefined,
  path: Path,
  context: ConfigContext,
): InputTransport {
  const { document, folder } = context;
  const { mqtt, serial, format } = input;
  requireOneOf(input, ['mqtt', 'serial'], path, document);
  if (serial === undefined) {
    const settings = mqtt as NonNullable<typeof mqtt>;
    const topic = document.at([...path, 'mqtt', 'topic'], () => new TopicPattern(settings.topic));
    return { ...resolveMqtt(settings, [...path, 'mqtt'], context), topic };
  }
  if (format === 'cbor')
    document.refuse([...path, 'format'], 'a serial port is read as lines of text', 'use json or csv');
  return {
    kind: 'serial',
    path: /^COM\d+$/i.test(serial.path) ? serial.path : resolve(folder, serial.path),
    baudRate: serial.baud ?? device?.baudRate ?? DEFAULT_BAUD_RATE,
    distrustsFirstLine: format === 'csv',
  };
}

function findColumn(stream: StreamSchema, name: string, span: Span): StreamColumn {
  const column = findByName(stream.columns, name);
  return (
    column ?? refuse('bad-config', span, `${stream.name} has no column ${name}`, suggest(name, namesOf(stream.columns)))
  );
}

function checkConstants(input: InputConfig, stream: StreamSchema, path: Path, document: YamlDocument): void {
  for (const [name, raw] of Object.entries(input.set ?? {})) {
    const place = [...path, 'set', name];
    const column = findColumn(stream, name, document.spanOfKey(place));
    const value = column.type === 'TEXT' ? coerceText(raw) : coerceNumber(raw, column, stream.zone);
    if (value instanceof Misfit)
      document.refuse(place, `${raw} ${value.complaint}`, `${column.name} is declared ${column.type}`);
  }
}

function checkOffered(
  { stream, sources, format }: InputSetup,
  device: Device,
  path: Path,
  document: YamlDocument,
): void {
  const fields = sources.flatMap((source) => (source.kind === 'field' ? [source.name] : []));
  const absent = fields.filter((name) => !device.offers.includes(foldName(name)));
  if (absent.length === 0) return;
  const hint = `it offers ${device.offers.join(', ')}; map those with fields:, and fill other columns with set:`;
  if (absent.length === fields.length) document.refuse(path, `${format} fills no column of ${stream.name}`, hint);
  const message = `${format} has no ${absent.join(', ')}, so those values will be NULL`;
  document.warnings.push({ code: 'unfilled-column', span: document.spanOf(path), message, hint });
}
