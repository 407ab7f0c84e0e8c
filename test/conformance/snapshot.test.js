/** The same cases through the library, with the engine replaced by one made from its snapshot at instants picked by a seed. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { compile, Engine } from '../../runtime/index.ts';
import { Random } from '../../sim/random.ts';
import { asBag } from '../support/engine.js';
import { parseLines } from '../support/process.js';

const cases = readdirSync(import.meta.dirname, { withFileTypes: true }).filter((entry) => entry.isDirectory());

test.each(cases.map(({ name }) => name))('%s', (name) => {
  const read = (file) => readFileSync(join(import.meta.dirname, name, file), 'utf8');
  const program = compile(read('queries.sql'));
  const recordsOf = (schema) => Papa.parse(read(`${schema.name}.csv`), { header: true, skipEmptyLines: true }).data;
  const readings = program.streams.flatMap((schema) => {
    let newestMs = -Infinity;
    // Streams are merged by the newest time so far, which leaves each in the order of its file.
    return recordsOf(schema).map((record) => {
      newestMs = Math.max(newestMs, Number(record[schema.columns[schema.timeColumn].name]));
      return { stream: schema.name, record, newestMs };
    });
  });
  readings.sort((first, second) => first.newestMs - second.newestMs);

  function run(restoresAfter) {
    const results = [];
    const options = { onResult: (result) => results.push(result) };
    let engine = new Engine(program, options);
    for (const table of program.tables) for (const record of recordsOf(table)) engine.insert(table.name, record);
    for (const { stream, record } of readings) {
      engine.insert(stream, record);
      if (restoresAfter()) engine = new Engine(program, { ...options, snapshot: engine.snapshot() });
    }
    engine.advance(Number(read('until.txt')));
    return results;
  }

  const random = new Random(1);
  const results = run(() => random.uniform() < 20 / readings.length);
  expect(results).toEqual(run(() => false));
  expect(asBag(results)).toEqual(asBag(parseLines(read('expected.ndjson'))));
});
