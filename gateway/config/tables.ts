import { resolve } from 'node:path';
import { formatOfSettings } from '../../drivers/formats/guess.js';
import { refuse, type Span } from '../../runtime/errors.js';
import type { StreamSchema } from '../../runtime/input/schema.js';
import { findByName, namesOf, suggest } from '../../runtime/names.js';
import type { Program } from '../../runtime/planning/compile.js';
import type { ConfigContext } from './context.js';
import { resolveDecoding, resolveFormat } from './decoding.js';
import type { TableSetup } from './setup.js';

export function findTable(name: string, span: Span, { tables, streams }: Program): StreamSchema {
  const hint = findByName(streams, name)
    ? `that is a stream; feed it from an input with stream: ${name}`
    : (suggest(name, namesOf(tables)) ?? `add CREATE TABLE ${name} (…) to the queries`);
  return findByName(tables, name) ?? refuse('bad-config', span, `the queries declare no table ${name}`, hint);
}

export function resolveTables(context: ConfigContext): TableSetup[] {
  const { config, document, program, folder } = context;
  const setups: TableSetup[] = [];
  for (const [name, entry] of Object.entries(config.tables ?? {})) {
    const path = ['tables', name];
    const span = document.spanOfKey(path);
    const table = findTable(name, span, program);
    if (setups.some(({ stream }) => stream.name === table.name))
      refuse('bad-config', span, `${table.name} has two files`, 'remove one of the two');
    const format = resolveFormat(entry, formatOfSettings(entry.settings, entry.file), path, context);
    const decoding = resolveDecoding({ dates: config.dates, ...entry }, table, format, undefined, path, document);
    setups.push({ ...decoding, path: resolve(folder, entry.file), written: { keys: document.keysAt(path), folder } });
  }
  return setups;
}
