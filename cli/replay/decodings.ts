/** How each replayed file is read: as its input in a config says, if there is one, and then as the options say. */
import { Document, isMap, parse } from 'yaml';
import type { Decoding } from '../../drivers/decoding.js';
import { DEVICES } from '../../drivers/devices/index.js';
import { formatOfSettings } from '../../drivers/formats/guess.js';
import { FORMATS, type FormatName } from '../../drivers/formats/index.js';
import { NO_SETTINGS } from '../../drivers/settings.js';
import { resolveDecoding, resolveFormat } from '../../gateway/config/decoding.js';
import { YamlDocument } from '../../gateway/config/document.js';
import { fileDecodingSchema } from '../../gateway/config/schema.js';
import type { ConfiguredDecoding } from '../../gateway/config/setup.js';
import { messageOf, type Problem, refuse } from '../../runtime/errors.js';
import type { StreamSchema } from '../../runtime/input/schema.js';
import { foldName, suggest } from '../../runtime/names.js';

export interface DecodingOptions {
  /** The format or device after `--decode`. */
  readonly decode: string | undefined;
  /** Each `key.key=value` after `--with`. */
  readonly pairs: readonly string[];
  readonly configured?: ConfiguredDecoding | undefined;
}

interface Change {
  /** As it was given. */
  readonly option: string;
  readonly path: readonly string[];
  readonly value: string;
}

/** Under these, each key is the name of a column, in any letter case. */
const BY_COLUMN = ['fields', 'set'];

/**
 * Options become the YAML that they stand for, so that they are checked, and complained of, just as a config is. They
 * change only the keys that they name. `stream` brings the zone and the order of dates that hold unless they do.
 */
export function decodingFromOptions(
  stream: StreamSchema,
  file: string,
  { decode, pairs, configured }: DecodingOptions,
  warnings: Problem[],
): Decoding {
  const changes = pairs.map(changeOf);
  if (decode !== undefined) changes.unshift(changeOfDecode(decode === 'ndjson' ? 'json' : decode));
  const reader = changes.findLast(({ path }) => path[0] === 'format' || path[0] === 'device');
  const written = new Document(configured === undefined ? {} : keptKeys(configured, reader), {
    aliasDuplicateObjects: false,
  });
  for (const change of changes) apply(change, written);
  const document = new YamlDocument({ name: `the options for ${stream.name}`, text: written.toString() }, process.env);
  const config = document.read(fileDecodingSchema);
  const folder = reader === undefined && configured !== undefined ? configured.written.folder : '.';
  const format = resolveFormat(config, formatOfSettings(config.settings, file), [], {
    document,
    folder,
    devices: DEVICES,
  });
  const topic = config.topic === undefined ? undefined : { text: config.topic, path: ['topic'] };
  // A config may have it from its device, with no key.
  const heartbeatMs = config.presence?.heartbeatMs ?? (reader ? undefined : configured?.presence?.settings.heartbeatMs);
  const filled = { ...config, presence: config.presence && { ...config.presence, heartbeatMs } };
  const decoding = resolveDecoding(filled, stream, format, topic, [], document);
  warnings.push(...document.warnings);
  return decoding;
}

/** A new `reader` replaces the format and the device alike, and takes over those settings that it knows. */
function keptKeys({ written, format }: ConfiguredDecoding, reader: Change | undefined): object {
  const { device, settings, fields, set, presence, topic } = written.keys;
  const kept = { fields, set, presence, topic };
  if (reader !== undefined) return { ...kept, settings: settingsKnownTo(String(reader.value), settings) };
  const isNamed = device === undefined && !format?.isImplied;
  return { format: isNamed ? format?.name : undefined, device, settings, ...kept };
}

function settingsKnownTo(name: string, settings: unknown): unknown {
  const entry = Object.hasOwn(FORMATS, name) ? FORMATS[name as FormatName] : DEVICES[name];
  if (entry === undefined || settings === undefined) return settings;
  const issues = (entry.settings ?? NO_SETTINGS).safeParse(settings).error?.issues ?? [];
  const unknown = issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' && issue.path.length === 0 ? issue.keys : [],
  );
  return Object.fromEntries(Object.entries(settings as object).filter(([key]) => !unknown.includes(key)));
}

function changeOfDecode(name: string): Change {
  const option = `--decode ${name}`;
  if (Object.hasOwn(FORMATS, name)) return { option, path: ['format'], value: name };
  if (Object.hasOwn(DEVICES, name) || /\.[cm]?js$/.test(name)) return { option, path: ['device'], value: name };
  const known = [...Object.keys(FORMATS), ...Object.keys(DEVICES)];
  return refuse('bad-option', undefined, `cannot decode ${name}`, suggest(name, known));
}

function changeOf(pair: string): Change {
  const option = `--with ${pair}`;
  const [, keys, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (keys === undefined) refuse('bad-option', undefined, `${option} has no value`, 'write --with dates=DMY');
  const [first, ...rest] = keys.split('.');
  // The name of a column may hold dots.
  return {
    option,
    path: BY_COLUMN.includes(first) && rest.length > 0 ? [first, rest.join('.')] : [first, ...rest],
    value,
  };
}

function apply({ option, path, value }: Change, written: Document): void {
  const [first, column] = path;
  const columns = written.get(first);
  if (column !== undefined && BY_COLUMN.includes(first) && isMap(columns))
    columns.items = columns.items.filter(({ key }) => foldName(String(key)) !== foldName(column));
  // A pattern, a topic or the path of a field may start with a bracket too.
  const isText = BY_COLUMN.includes(first)
    ? column !== undefined
    : ['pattern', 'topic'].includes(path[path.length - 1]);
  const isStructure = !isText && /^[[{]/.test(value);
  try {
    written.setIn(path, written.createNode(isStructure ? parse(value, { schema: 'failsafe' }) : value));
  } catch (error) {
    refuse('bad-option', undefined, `${option} cannot be read: ${messageOf(error).split('\n')[0]}`);
  }
}
