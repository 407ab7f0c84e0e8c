import { resolve } from 'node:path';
import { refuse, type Span } from '../../runtime/errors.js';
import type { StreamSchema } from '../../runtime/input/schema.js';
import { findByName, namesOf, suggest } from '../../runtime/names.js';
import type { Program } from '../../runtime/planning/compile.js';
import type { ConfigContext } from './context.js';
import type { TableSetup } from './setup.js';

export function findTable(name: string, span: Span, { tables, streams }: Program): StreamSchema {
  const hint = findByName(streams, name)
    ? `that is a stream; feed it from an input with stream: ${name}`
    : (suggest(name, namesOf(tables)) ?? `add CREATE TABLE ${name} (…) to the queries`);
  return findByName(tables, name) ?? refuse('bad-config', span, `the queries declare no table ${name}`, hint);
}

export function resolveTables({ config, document, program, folder }: ConfigContext): TableSetup[] {
  const setups: TableSetup[] = [];
  for (const [name, file] of Object.entries(config.tables ?? {})) {
    const span = document.spanOfKey(['tables', name]);
    const table = findTable(name, span, program);
    if (setups.some((setup) => setup.table === table))
      refuse('bad-config', span, `${table.name} has two files`, 'remove one of the two');
    setups.push({ table, path: resolve(folder, file) });
  }
  return setups;
}
