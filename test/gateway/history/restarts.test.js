import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { loadSetup } from '../../../gateway/config/load.ts';
import { Database } from '../../../gateway/store/database.ts';
import { problemOf } from '../../support/engine.js';
import { eventually, folderWith, launchWeir, parseLines } from '../../support/process.js';

const QUERIES = `CREATE STREAM R (n INT) RETAIN 1 DAY;
  CREATE STREAM copy RETAIN 1 MILLISECOND AS SELECT n FROM R;`;
const CONFIG = `queries: q.sql
http: 127.0.0.1:0
disk: 2MB
commit: 20ms
history: { archive: [copy] }
inputs: [{ stream: R, http: true }]
outputs: [{ sqlite: out.db }]
`;
const POSTED = 1500;

async function start(folder) {
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/ready/);
  const [url] = /http:\S+/.exec(gateway.stderr);
  const post = async (route, body) => {
    const headers = { 'content-type': 'application/json' };
    return (await fetch(`${url}/api/${route}`, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  };
  return Object.assign(gateway, { post, ask: async (sql) => (await post('query', { sql })).results[0].row });
}

test('through kill -9, each reading is in history, the archive and a SQLite output once, and warms a new query', async () => {
  const folder = folderWith({ 'weir.yaml': CONFIG, 'q.sql': QUERIES });
  let count = 0;
  for (let round = 0; round < 3; round++) {
    const gateway = await start(folder);
    for (let posts = 0; posts < 3; posts++)
      await gateway.post(
        'inputs/R',
        Array.from({ length: POSTED }, () => ({ n: count++ })),
      );
    await gateway.stop('SIGKILL');
  }
  writeFileSync(join(folder, 'q.sql'), `${QUERIES} CREATE VIEW total AS SELECT COUNT(*) AS n FROM R [RANGE 1 HOUR];`);
  const gateway = await start(folder);
  const COUNTS = 'SELECT COUNT(*) AS n, COUNT(DISTINCT n) AS different FROM';
  expect(await gateway.ask(`${COUNTS} R`)).toEqual({ n: count, different: count });
  expect(await gateway.ask('SELECT n FROM total')).toEqual({ n: count });
  await gateway.stop();

  const output = new Database(join(folder, 'out.db'));
  onTestFinished(() => output.close());
  expect(output.get(`${COUNTS} copy`)).toEqual({ n: count, different: count });
  await start(folder);
  const archive = join(folder, 'data/archive/copy');
  await eventually(() => {
    const bytes = Buffer.concat(readdirSync(archive).map((file) => readFileSync(join(archive, file))));
    expect(parseLines(gunzipSync(bytes).toString()).map(({ n }) => n)).toEqual([...Array(count).keys()]);
  });
});

test.each([
  ['history: { archive: [Plain] }', /Plain has no history/],
  ['data: false\nhistory: { archive: true }', /kept in the data folder/],
  ['outputs: [{ sqlite: data/weir.db }]', /own store/],
])('%s is refused', (lines, complaint) => {
  const files = { 'weir.yaml': `queries: q.sql\n${lines}`, 'q.sql': 'CREATE STREAM Plain (n INT)' };
  expect(problemOf(() => loadSetup('weir.yaml', { readFile: (path) => files[path] })).message).toMatch(complaint);
});
