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
import { findTable } from './tables.js';

const DEFAULT_BAUD_RATE = 9600;

export function resolveInput(input: InputConfig, path: Path, context: ConfigContext): InputSetup {
  const { document } = context;
  const stream = findTarget(input, path, context);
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

function findTarget(input: InputConfig, path: Path, context: ConfigContext): StreamSchema {
  const { document } = context;
  const { stream, table, timezone } = input;
  requireOneOf(input, ['stream', 'table'], path, document);
  const target =
    table === undefined
      ? findStream(stream as string, [...path, 'stream'], context)
      : findKeyedTable(table, [...path, 'table'], context);
  return timezone === undefined
    ? target
    : { ...target, zone: document.at([...path, 'timezone'], () => new TimeZone(timezone)) };
}

function findStream(name: string, path: Path, { document, program }: ConfigContext): StreamSchema {
  let hint = suggest(name, namesOf(program.streams)) ?? `add CREATE STREAM ${name} (…) to the queries`;
  if (findByName(program.queries, name)) hint = 'that is a query; feed the stream that it reads';
  if (findByName(program.tables, name)) hint = `that is a table; write table: ${name}`;
  return findByName(program.streams, name) ?? document.refuse(path, `the queries declare no stream ${name}`, hint);
}

function findKeyedTable(name: string, path: Path, { document, program }: ConfigContext): StreamSchema {
  const table = findTable(name, document.spanOf(path), program);
  if (table.key.length > 0) return table;
  return document.refuse(path, `${table.name} has no key to match new rows by`, 'declare a PRIMARY KEY');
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
    return { ...resolveMqtt(settings, [...path, 'mqtt'], context), topic, takesRetained: input.table !== undefined };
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
