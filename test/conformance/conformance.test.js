/** Each folder holds queries, their input, and the results got by evaluating every instant from scratch in SQLite. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { asBag } from '../support/engine.js';
import { parseLines, weir } from '../support/process.js';

const cases = readdirSync(import.meta.dirname, { withFileTypes: true }).filter((entry) => entry.isDirectory());

test.each(cases.map(({ name }) => name))('%s', async (name) => {
  const folder = join(import.meta.dirname, name);
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  const inputs = readdirSync(folder)
    .filter((file) => file.endsWith('.csv'))
    .flatMap((file) => ['--input', `${file.slice(0, -4)}=${file}`]);
  const run = await weir(
    ['replay', 'queries.sql', ...inputs, '--until', read('until.txt').trim(), '--format', 'ndjson'],
    folder,
  );
  expect(run.status, run.stderr).toBe(0);
  expect(asBag(parseLines(run.stdout))).toEqual(asBag(parseLines(read('expected.ndjson'))));
});
