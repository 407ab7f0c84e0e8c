import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MessagePacker } from '../../drivers/mqtt/messages.ts';
import { loadSetup } from '../../gateway/config/load.ts';
import { describeProblem } from '../../runtime/errors.ts';
import { problemOf } from '../support/engine.js';
import { startSite } from '../support/gateway.js';
import { eventually, parseLines } from '../support/process.js';
import { START_MS, startTree } from '../support/tree.js';

const SQL = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE STREAM q AS SELECT sensor, SUM(temp) AS total FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor;
  CREATE ALERT high BY sensor AS SELECT * FROM q FIRE WHEN total > 100`;
const FLAT = { from: 'q', file: 'partials.ndjson', partials: true };

const toldBy = ({ results }) =>
  results.flatMap(({ row }) =>
    row.weir_end === START_MS + 60_000
      ? `${row.weir_origin} ${row.weir_revision} ${row.weir_heard}: ${row.sensor} ${row.sum_temp}`
      : [],
  );

test('a gateway in no tree writes each window once through a crash, and runs its queries as before', async () => {
  const tree = await startTree(SQL, { north: { outputs: [FLAT, { from: 'high', terminal: true }] } });
  const { north } = tree.at;
  await north.send({ sensor: 1, temp: 70 });
  await tree.pass(20);
  await north.crash();
  await north.start();
  await north.send({ sensor: 1, temp: 40 });
  await tree.pass(50);
  await north.crash();
  await north.start();
  await tree.pass(60);
  expect(toldBy(north)).toEqual(['north 1 1: 1 110']);
  expect(north.results.filter(({ op }) => op === 'fire')).toHaveLength(1);
  const epochs = north.results.flatMap(({ row }) => row.weir_epoch ?? []);
  expect(epochs).toEqual([epochs[0], epochs[0]]);
});

test('a root and a middle gateway write what they have merged, and again as stragglers come', async () => {
  const under = (to) => ({ uplink: { to, queries: ['q'] } });
  const tree = await startTree(SQL, {
    hub: { inputs: [], children: { names: ['east'] }, outputs: [FLAT] },
    east: { ...under('hub'), children: { names: ['roof'], wait: '1s' }, outputs: [FLAT] },
    roof: under('east'),
  });
  const { hub, east, roof } = tree.at;
  await east.send({ sensor: 1, temp: 1 });
  await roof.send({ sensor: 1, temp: 2 }, { sensor: 2, temp: 4 });
  await tree.pass(50);
  await roof.stop();
  await tree.pass(30);
  await roof.start();
  await tree.pass(30);
  for (const node of [hub, east])
    expect(toldBy(node)).toEqual(['1 1: 1 1', '2 2: 1 3', '2 2: 2 4'].map((told) => `${node.key} ${told}`));
});

test('a file has the rows alone, and a query that is replaced by one with no flat form costs nothing else', async () => {
  const select = (call) => `STREAM q AS SELECT ${call} FROM R [RANGE 1 SECOND SLIDE 1 SECOND]`;
  const config = { name: 'north', queries: 'q.sql', broker: 0, http: 0, outputs: [FLAT] };
  const gateway = await startSite({
    'q.sql': `CREATE STREAM R (sensor INT, temp REAL); CREATE ${select('MAX(temp)')}`,
    'weir.yaml': JSON.stringify({ ...config, inputs: [{ stream: 'R', mqtt: { topic: 's/{sensor}' } }] }),
  });
  await gateway.send(1, 21.5);
  const written = () => parseLines(readFileSync(join(gateway.folder, FLAT.file), 'utf8'));
  await eventually(() =>
    expect(written()).toContainEqual(expect.objectContaining({ weir_query: 'q', max_temp: 21.5 })),
  );
  await gateway.query([`CREATE OR REPLACE ${select('COUNT(DISTINCT temp)')}`]);
  await gateway.logged(/has no flat form/);
  expect(await gateway.stop()).toBe(0);
});

test('on MQTT a gap is a flat row too, and no row is cut into parts', () => {
  const packer = new MessagePacker({
    topic: { fill: () => 't' },
    packing: 'each',
    encode: JSON.stringify,
    isFlat: true,
  });
  const results = [
    { query: 'q', op: 'insert', row: { count: 1 } },
    { query: 'q', op: 'part', row: {} },
    { query: 'q', op: 'gap', row: {}, gap: { start: 1, end: 2, dropped: 3 } },
  ];
  expect(packer.pack(results).map(({ payload }) => JSON.parse(payload))).toEqual([
    { count: 1 },
    { weir_query: 'q', weir_start: 1, weir_end: 2, weir_dropped: 3 },
  ]);
});

test.each([
  [{ name: undefined }, {}, 'name: north'],
  [{}, { from: undefined }, 'needs from'],
  [{}, { from: 'high' }, 'partials'],
  [{}, { file: undefined, sqlite: 'a.db' }, 'only for mqtt and file'],
  [{}, { file: undefined, mqtt: { url: 'mqtt://h', topic: 't' }, latest: true }, 'remove latest'],
  [{}, { file: undefined, mqtt: { url: 'mqtt://h', topic: '{total}' } }, 'no column total'],
])('a config with %j and %j is refused', (keys, output, told) => {
  const config = { name: 'north', queries: 'q.sql', outputs: [{ ...FLAT, ...output }], ...keys };
  const readFile = (path) => (path === 'q.sql' ? SQL : JSON.stringify(config));
  expect(describeProblem(problemOf(() => loadSetup('weir.yaml', { readFile })))).toContain(told);
});
