/** Runs what `weir export flink` writes on a real Flink, which install.js has found. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject } from 'vitest';
import { folderWith, launch, parseLines, ROOT, weir } from '../support/process.js';

export const MODES = ['batch', 'streaming'];

const HOSTS = ['jobmanager.rpc.address', 'jobmanager.bind-host', 'taskmanager.host', 'taskmanager.bind-host'];
const OPTIONS = {
  ...Object.fromEntries([...HOSTS, 'rest.address', 'rest.bind-address'].map((key) => [key, '127.0.0.1'])),
  'rest.bind-port': 0,
  'parallelism.default': 2,
  // Otherwise a batch chooses its own parallelism, which for so few rows is 1.
  'execution.batch.adaptive.auto-parallelism.enabled': false,
  'taskmanager.numberOfTaskSlots': 2,
  'taskmanager.memory.managed.size': '1g',
  'taskmanager.memory.network.min': '256m',
  'taskmanager.memory.network.max': '256m',
};

/** Resolves to each query's final rows. `files` hold the flat rows. */
export async function flink(queries, files, mode) {
  const folder = folderWith({ 'q.sql': queries });
  const source = ['connector=filesystem', `path=${folderWith(files)}`].flatMap((option) => ['--with', option]);
  const exported = await weir(['export', 'flink', 'q.sql', ...source], folder);
  expect(exported).toMatchObject({ status: 0, stderr: '' });
  writeFileSync(join(folder, 'flink.sql'), exported.stdout);

  const options = Object.entries({ ...OPTIONS, 'execution.runtime-mode': mode }).map((pair) => pair.join('='));
  const machine = ['-Xmx1g', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', `-Djava.io.tmpdir=${folder}`];
  const main = [
    '-cp',
    join(inject('flinkLibraries'), '*'),
    join(ROOT, 'test/flink/RunSql.java'),
    'flink.sql',
    join(folder, 'out'),
  ];
  const run = launch('java', [...machine, ...main, ...options], { cwd: folder });
  expect(await run.exited, run.stderr.replace(/^\s+at .*\n/gm, '')).toBe(0);
  return Object.fromEntries(readdirSync(join(folder, 'out')).map((name) => rowsIn(join(folder, 'out', name))));
}

/** A query's name, and the rows that its changes leave. */
function rowsIn(folder) {
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const parts = readdirSync(folder).filter((name) => name.startsWith('part'));
  const counts = new Map();
  for (const { before, after } of parts.flatMap((name) => parseLines(read(name)))) {
    const row = JSON.stringify(after ?? before);
    counts.set(row, (counts.get(row) ?? 0) + (after ? 1 : -1));
  }
  return [read('.query'), [...counts].flatMap(([row, count]) => new Array(count).fill(JSON.parse(row)))];
}

/** Expects Flink's rows to be Weir's results, to nine digits, or within 1% in the columns that are named. */
export function expectSame(rows, results, rough = []) {
  const close = ([name, value]) => {
    if (typeof value !== 'number' || (Number.isInteger(value) && !rough.includes(name))) return [name, value];
    const digits = -Math.log10(2 * Math.abs(value) * (rough.includes(name) ? 0.01 : 1e-9));
    return [name, expect.closeTo(value, digits)];
  };
  expect(results.length).toBeGreaterThan(0);
  for (const { window, row, coverage } of results) {
    const counts = coverage && { weir_heard: coverage.heard, weir_with_data: coverage.withData };
    const values = Object.fromEntries(Object.entries(row).map(close));
    const wanted = { weir_start: window.start, weir_end: window.end, ...counts, ...values };
    expect(rows).toContainEqual(expect.objectContaining(wanted));
  }
  expect(rows).toHaveLength(results.length);
}
