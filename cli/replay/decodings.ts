/** How each replayed file is read: as its input in a config says, if there is one, and then as the options say. */
import { Document, parse } from 'yaml';
import { type Decoding, plainDecoding } from '../../drivers/decoding.js';
import { DEVICES } from '../../drivers/devices/index.js';
import { guessFormat } from '../../drivers/formats/guess.js';
import { FORMATS } from '../../drivers/formats/index.js';
import { resolveDecoding, resolveFormat } from '../../gateway/config/decoding.js';
import { YamlDocument } from '../../gateway/config/document.js';
import { fileDecodingSchema } from '../../gateway/config/schema.js';
import { messageOf, type Problem, refuse } from '../../runtime/errors.js';
import type { StreamSchema } from '../../runtime/input/schema.js';
import { suggest } from '../../runtime/names.js';

export interface DecodingOptions {
  /** The format or device after `--decode`. */
  readonly decode: string | undefined;
  /** Each `key.key=value` after `--with`. */
  readonly pairs: readonly string[];
}

/** Options become the YAML that they stand for, so that they are checked, and complained of, just as a config is. */
export function decodingFromOptions(
  stream: StreamSchema,
  file: string,
  { decode, pairs }: DecodingOptions,
  warnings: Problem[],
): Decoding {
  if (decode === undefined && pairs.length === 0) return plainDecoding(stream);
  const written = new Document(decode === undefined ? {} : keyOfDecode(decode === 'ndjson' ? 'json' : decode));
  for (const pair of pairs) setPair(written, pair);
  const document = new YamlDocument({ name: `the options for ${stream.name}`, text: written.toString() }, process.env);
  const config = document.read(fileDecodingSchema);
  const fallback = config.settings && guessFormat(file);
  const format = resolveFormat(config, fallback, [], { document, folder: '.', devices: DEVICES });
  const topic = config.topic === undefined ? undefined : { text: config.topic, path: ['topic'] };
  const decoding = resolveDecoding(config, stream, format, topic, [], document);
  warnings.push(...document.warnings);
  return decoding;
}

function keyOfDecode(name: string): object {
  if (Object.hasOwn(FORMATS, name)) return { format: name };
  if (Object.hasOwn(DEVICES, name) || /\.[cm]?js$/.test(name)) return { device: name };
  const known = [...Object.keys(FORMATS), ...Object.keys(DEVICES)];
  return refuse('bad-option', undefined, `cannot decode ${name}`, suggest(name, known));
}

function setPair(written: Document, pair: string): void {
  const [, keys, text] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (keys === undefined) refuse('bad-option', undefined, `--with ${pair} has no value`, 'write --with dates=DMY');
  // A pattern or a topic may start with a bracket too.
  const isStructure = /^[[{]/.test(text) && !/(?:^|\.)(?:pattern|topic)$/.test(keys);
  try {
    written.setIn(keys.split('.'), written.createNode(isStructure ? parse(text, { schema: 'failsafe' }) : text));
  } catch (error) {
    refuse('bad-option', undefined, `--with ${pair} cannot be read: ${messageOf(error).split('\n')[0]}`);
  }
}
