/** A query that has to keep every reading for ever can be replayed, but not left to run. */
import { expect, test } from 'vitest';
import { siteFolder, startSite } from '../support/gateway.js';
import { eventually, parseLines, weir } from '../support/process.js';

const PAIRS = `CREATE STREAM pairs AS SELECT a.sensor FROM R a JOIN R b ON a.temp = b.temp AND a.sensor < b.sensor`;
const STREAM = 'CREATE STREAM R (sensor INT, temp REAL); CREATE TABLE Sites (sensor INT, region TEXT, high REAL)';
const FILES = { 'q.sql': `${STREAM};\n${PAIRS}`, 'r.csv': 'sensor,temp\n1,20\n2,20\n' };

test.each(['run', 'check'])('%s refuses it, and says where it is and what to write', async (command) => {
  expect(await weir([command], siteFolder(FILES))).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/q\.sql:2:15: error: pairs .*keep every reading.*hint: .*WITHIN/s),
  });
});

test.each(['q.sql', 'weir.yaml'])('a replay of %s runs it with a warning', async (source) => {
  const { status, stdout, stderr } = await weir(['replay', source, '--input', 'R=r.csv'], siteFolder(FILES));
  expect([status, parseLines(stdout)]).toMatchObject([0, [{ query: 'pairs', row: { sensor: 1 } }]]);
  expect(stderr).toMatch(/warning: pairs .*keep every reading/);
});

test('a running gateway refuses it, and takes it with WITHIN though nothing is declared', async () => {
  const gateway = await startSite({ 'q.sql': STREAM });
  expect(await gateway.query([PAIRS])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('keep every reading'),
  });
  expect((await gateway.query([`${PAIRS} WITHIN 10 MINUTES`])).status).toBe(0);
  for (const sensor of [1, 2]) await gateway.send(sensor, 20);
  await eventually(() => expect(parseLines(gateway.stdout)).toMatchObject([{ query: 'pairs', row: { sensor: 1 } }]));
});

test('a gateway only warns of one whose readings are kept for a table', async () => {
  const gateway = await startSite({
    'q.sql': `${STREAM}; CREATE STREAM placed AS SELECT region FROM R JOIN Sites ON R.sensor = Sites.sensor`,
  });
  expect(gateway.stderr).toMatch(/placed .*keep every reading/);
});
