import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../drivers/mqtt/broker.ts';
import { SITES, siteFolder, startSite } from '../support/gateway.js';
import { eventually, folderWith, mqttClient, parseLines, weir } from '../support/process.js';

const READINGS = 'time,sensor,temp\n1000,1,35\n2000,2,35\n3000,9,99\n4000,9,99\n';

function replay(sites) {
  const folder = siteFolder({ sites, readings: READINGS });
  return weir(['replay', 'q.sql', '--input', 'R=readings', '--input', 'Sites=sites'], folder);
}

const alertsOf = ({ stdout }) =>
  parseLines(stdout).flatMap(({ query, op, row }) => (query === 'hot' ? `${op} ${row.sensor}` : []));

test.each([
  ['CSV', SITES],
  ['NDJSON', '{"sensor":1,"high":30}\n{"sensor":2,"high":40}'],
])('a replay reads a table from %s, and tells of readings that match no row', async (_, sites) => {
  const run = await replay(sites);
  expect([run.status, alertsOf(run)]).toEqual([0, ['fire 1']]);
  expect(run.stderr.match(/Sites has no row for .*/g)).toEqual([expect.stringContaining('sensor=9')]);
  expect(run.stderr).toContain('Sites: 2 rows\nhot: 2 readings matched no row of Sites (2 with sensor=9)');
});

test('a table that pairs a view with itself need not have each key on both sides', async () => {
  const folder = folderWith({
    'q.sql': `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
      CREATE TABLE Pairs (one INT, other INT);
      CREATE VIEW latest AS SELECT sensor, temp FROM R [PARTITION BY sensor ROWS 1];
      CREATE ALERT hot BY sensor AS SELECT a.sensor, b.temp
        FROM Pairs JOIN latest a ON a.sensor = one JOIN latest b ON b.sensor = other FIRE WHEN temp > 30`,
    readings: READINGS,
    pairs: 'one,other\n1,2\n',
  });
  const run = await weir(['replay', 'q.sql', '--input', 'R=readings', '--input', 'Pairs=pairs'], folder);
  expect(alertsOf(run)).toEqual(['fire 1']);
  expect(run.stderr).not.toContain('no row');
});

const MANY = Array.from({ length: 5000 }, (_, index) => `${index + 3},x,1\n`).join('');

test.each([
  ['a bad value', `${SITES}3,east,lots\n`, /sites:4: .*"lots"/],
  ['a short row', `${SITES}3\n`, /sites:4: it has 1 cells/],
  ['no key', `${SITES},east,1\n`, /sites:4: .*sensor/],
  ['a duplicate key', `${SITES}${MANY}01,east,1\n`, /sites:5004: duplicate key: line 2 /],
  ['too much text', gzipSync('# '.repeat(512).concat('\n').repeat(17_000)), /16 MiB/],
])('a table with %s fails the replay', async (_, sites, message) => {
  expect(await replay(sites)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
});

test('check lists a table and its rows, and a bad file stops both check and run', async () => {
  expect((await weir(['check'], siteFolder())).stdout).toMatch(
    /table +Sites \(sensor INT[\s\S]*sites.csv, with 2 rows/,
  );
  for (const command of ['check', 'run']) {
    const run = await weir([command], siteFolder({ 'sites.csv': `${SITES}1,again,5\n` }));
    expect(run).toMatchObject({ status: 2, stderr: expect.stringMatching(/^error: .*sites.csv:4: duplicate key/m) });
  }
});

test('a changed file corrects results at once, and a bad one leaves the table as it was', async () => {
  const gateway = await startSite();
  const path = join(gateway.folder, 'sites.csv');
  await gateway.send(1, 25);
  await gateway.send(7, 25);
  await gateway.logged(/hot: Sites has no row for sensor=7/);
  writeFileSync(`${path}.new`, SITES.replace('30', '20'));
  renameSync(`${path}.new`, path);
  await eventually(() => expect(alertsOf(gateway)).toEqual(['fire 1']));

  for (const [change, message] of [
    [() => writeFileSync(path, ''), /old rows: .*has no rows/],
    [() => writeFileSync(path, `${SITES}3,ea`), /old rows: .*csv:4: it has 2 cells/],
    [() => writeFileSync(path, `${SITES}2,west,1\n`), /old rows: .*duplicate key/],
    [() => rmSync(path), /old rows: .*no such file/],
  ]) {
    change();
    await gateway.logged(message);
  }
  expect(alertsOf(gateway)).toEqual(['fire 1']);
  writeFileSync(path, SITES);
  await eventually(() => expect(alertsOf(gateway)).toEqual(['fire 1', 'clear 1']));
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).toContain('hot: 1 reading matched no row of Sites (1 with sensor=7)');
});

test('a table that is fed live takes retained rows, and upserts by key', async () => {
  const { url, close } = await startBroker({ host: '127.0.0.1', port: 0 });
  onTestFinished(close);
  const { publish } = await mqttClient(url);
  await publish('sites/1', '{"high": 30}', { retain: true });
  const gateway = await startSite({
    'weir.yaml': `queries: q.sql\nhttp: 0\nbroker: 0\ninputs:
  - { stream: R, mqtt: { topic: "s/{sensor}" } }
  - { table: Sites, mqtt: { url: "${url}", topic: "sites/{sensor}" } }`,
  });
  await gateway.send(1, 35);
  await eventually(() => expect(alertsOf(gateway)).toEqual(['fire 1']));
  await publish('sites/x', '{"high": 1}');
  await publish('sites/1', '{"high": 50}');
  await eventually(() => expect(alertsOf(gateway)).toEqual(['fire 1', 'clear 1']));
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).toContain('Sites: 2 accepted, 1 rejected (1 bad-value)');
});
