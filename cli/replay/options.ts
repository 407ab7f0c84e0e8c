import { accessSync, constants, statSync } from 'node:fs';
import { type Decoding, plainDecoding } from '../../drivers/decoding.js';
import { bytesOfFile } from '../../drivers/files/text-file.js';
import { readOrRefuse } from '../../drivers/system-errors.js';
import type { Setup } from '../../gateway/config/setup.js';
import { type Problem, refuse } from '../../runtime/errors.js';
import { coerceNumber } from '../../runtime/input/coerce.js';
import type { DateOrder, StreamSchema } from '../../runtime/input/schema.js';
import { findByName, namesOf, suggest } from '../../runtime/names.js';
import type { Program } from '../../runtime/planning/compile.js';
import type { PrintFormat } from '../printer.js';
import type { RecordingFile } from './recording.js';

export interface ReplayOptions {
  readonly input?: readonly string[];
  readonly decode?: readonly string[];
  readonly with?: readonly string[];
  readonly until?: string;
  /** In bytes. */
  readonly memory?: number;
  readonly timezone?: string;
  readonly dates?: DateOrder;
  readonly format?: PrintFormat;
}

export interface SizedFile extends RecordingFile {
  /** Unknown for a pipe. */
  readonly byteCount: number | undefined;
}

type Input = [StreamSchema, string];

/** Checks every `--input`, `--decode` and `--with`, and adds a config's tables. No file is opened until it is read. */
export async function resolveFiles(
  options: ReplayOptions,
  program: Program,
  setup: Setup | undefined,
  warnings: Problem[],
): Promise<SizedFile[]> {
  const { input = [], decode = [] } = options;
  if (input.length === 0) {
    refuse(
      'bad-option',
      undefined,
      'there is nothing to replay',
      `add --input ${program.streams[0]?.name ?? 'NAME'}=FILE`,
    );
  }
  const formats = new Map(decode.map((option) => splitOption('--decode', option, program)));
  const inputs = input.map((option) => splitOption('--input', option, program));
  if (inputs.filter(([, name]) => name === '-').length > 1) {
    refuse('bad-option', undefined, 'standard input can feed only one input', 'give the others files');
  }
  const [repeated] = inputs.find(([stream], index) => inputs.findIndex(([other]) => other === stream) < index) ?? [];
  if (repeated !== undefined) {
    refuse(
      'bad-option',
      undefined,
      `${repeated.name} has two inputs`,
      `join them in time order: cat A B | weir replay … --input ${repeated.name}=-`,
    );
  }
  const pairs = (options.with ?? []).map((option) => splitPair(option, inputs, program));
  const decodingOf = async (declared: StreamSchema, file: string): Promise<Decoding> => {
    const configured = [...(setup?.tables ?? []), ...(setup?.inputs ?? [])].find(
      (entry) => entry.stream.name === declared.name,
    );
    const base = configured?.stream ?? declared;
    const stream = { ...base, dateOrder: options.dates ?? base.dateOrder ?? setup?.dateOrder };
    const own = {
      decode: formats.get(declared),
      pairs: pairs.flatMap(([owner, pair]) => (owner === declared ? [pair] : [])),
      configured,
    };
    if (own.decode !== undefined || own.pairs.length > 0)
      return (await import('./decodings.js')).decodingFromOptions(stream, file, own, warnings);
    if (configured === undefined) return plainDecoding(stream);
    // A config's plain JSON may well be recorded as CSV, so there the file decides.
    return { ...configured, stream, format: configured.format?.isImplied ? undefined : configured.format };
  };
  const unnamed = program.tables.flatMap((table): Input[] => {
    const { path } = setup?.tables.find(({ stream }) => stream.name === table.name) ?? {};
    return path === undefined || inputs.some(([named]) => named === table) ? [] : [[table, path]];
  });
  const all = [...inputs, ...unnamed];
  const [unfed] = [...formats, ...pairs].find(([owner]) => !all.some(([fed]) => fed === owner)) ?? [];
  if (unfed !== undefined)
    refuse('bad-option', undefined, `${unfed.name} has options but no file`, `add --input ${unfed.name}=FILE`);
  const files: SizedFile[] = [];
  for (const [stream, name] of all) files.push({ decoding: await decodingOf(stream, name), ...resolveFile(name) });
  return files;
}

/** `NAME.key=value`. The name may be left out where there is only one input. */
function splitPair(option: string, inputs: readonly Input[], { streams, tables }: Program): [StreamSchema, string] {
  const [, name = '', pair] = /^([^.=]+)\.(.*)$/s.exec(option) ?? [];
  const named = findByName([...streams, ...tables], name);
  if (named !== undefined) return [named, pair];
  if (inputs.length === 1) return [inputs[0][0], option];
  return refuse(
    'bad-option',
    undefined,
    `--with ${option} names no input`,
    `write --with ${inputs[0][0].name}.${option}`,
  );
}

export function resolveUntil({ until, dates }: ReplayOptions, program: Program): number | undefined {
  if (until === undefined) return undefined;
  const spelling = { zone: program.streams[0]?.zone, dateOrder: dates };
  const untilMs = coerceNumber(until, { name: 'until', type: 'TIMESTAMP', inSeconds: false }, spelling);
  if (typeof untilMs === 'number' && Number.isFinite(untilMs)) return untilMs;
  return refuse('bad-option', undefined, `--until ${until} is not a time`, 'write Unix time, or 2024-05-01T10:15:00Z');
}

/** `NAME=VALUE`. The name may be left out where there is only one stream. */
function splitOption(flag: string, option: string, { streams, tables }: Program): [StreamSchema, string] {
  const equals = option.indexOf('=');
  if (equals < 0 && streams.length === 1) return [streams[0], option];
  if (equals < 0) refuse('bad-option', undefined, `${flag} ${option} names no stream`, `write ${flag} NAME=${option}`);
  const name = option.slice(0, equals);
  const declared = [...streams, ...tables];
  const stream = findByName(declared, name);
  if (stream === undefined)
    refuse('bad-option', undefined, `the queries declare no stream or table ${name}`, suggest(name, namesOf(declared)));
  return [stream, option.slice(equals + 1)];
}

function resolveFile(name: string): Pick<SizedFile, 'name' | 'bytes' | 'byteCount'> {
  if (name === '-') return { name: 'standard input', bytes: process.stdin, byteCount: undefined };
  const byteCount = readOrRefuse(name, sizeOfReadable, 'the path is relative to the current folder');
  return { name, bytes: bytesOfFile(name), byteCount };
}

/** Undefined for a pipe or a device. */
function sizeOfReadable(path: string): number | undefined {
  accessSync(path, constants.R_OK);
  const status = statSync(path);
  if (status.isDirectory()) throw new Error('it is a folder');
  return status.isFile() ? status.size : undefined;
}
