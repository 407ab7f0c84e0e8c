/** What `weir explain` and `weir check` say of a tree of gateways. */
import { expect, test } from 'vitest';
import { folderWith, weir } from '../support/process.js';

const QUERIES = `CREATE STREAM R (sensor INT, temp REAL) KEY sensor LIMIT 1000 RATE 1000 PER SECOND;
CREATE STREAM means AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor HAVING mean > 0;
CREATE STREAM sliding AS SELECT AVG(temp) AS mean FROM R [RANGE 1 MINUTE];
CREATE ALERT warm BY sensor AS SELECT * FROM means FIRE WHEN mean > 30;
CREATE ALERT hot BY sensor AS SELECT * FROM R FIRE WHEN temp > 80;`;
const MIXED = '\nCREATE ALERT mixed AS SELECT mean, temp FROM means [ROWS 1], R [ROWS 1] FIRE WHEN temp > mean';

function leafWith(queries, listed, more = '') {
  const config = `name: a
queries: q.sql
inputs: [{ stream: R, stdin: true }]
uplink: { url: "mqtt://127.0.0.1:1883", to: hub, queries: [${listed}] }
${more}`;
  return folderWith({ 'q.sql': queries, 'weir.yaml': config });
}

test('of a queries file alone, explain tells which queries could be split, and why the others could not', async () => {
  const { stdout } = await weir(['explain', 'q.sql', '--format', 'json'], leafWith(QUERIES, 'means'));
  expect(JSON.parse(stdout).slice(0, 2)).toMatchObject([
    {
      query: 'means',
      bounded: true,
      tree: { tier: null, whyNot: null, split: { route: 'partials', bytesPerHour: expect.any(Number) } },
    },
    { query: 'sliding', tree: { split: null, whyNot: expect.stringContaining('SLIDE') } },
  ]);
});

test('a config, or --uplink, gives each query its tier and shows the split', async () => {
  const folder = leafWith(QUERIES, 'means');
  const calls = [['explain', 'weir.yaml'], ['explain', 'q.sql', '--uplink', 'means'], ['check']];
  const [fromConfig, fromOption, checked] = await Promise.all(calls.map((call) => weir(call, folder)));
  expect(fromOption.stdout).toBe(fromConfig.stdout);
  expect(fromConfig.stdout).toMatch(
    /leaves: .*AVG\(temp\) by sensor.*\n +root: .*AVG\(temp\) > 0.*\n +uplink: about .* an hour, against .* as raw JSON/,
  );
  expect(
    [...checked.stdout.matchAll(/^tier +(\w+): (at the root|on each gateway)/gm)].map((found) =>
      found.slice(1).join(' '),
    ),
  ).toEqual(['means at the root', 'sliding on each gateway', 'warm at the root', 'hot on each gateway']);
});

test.each([
  [QUERIES, 'sliding', /q\.sql:3:15: error: sliding cannot be split.*hint: .*only filters/s],
  [QUERIES + MIXED, 'means', /q\.sql:6:14: error: no one gateway has all that mixed reads/],
])('check refuses what the tree cannot run', async (queries, listed, error) => {
  const folder = leafWith(queries, listed);
  for (const call of [['check'], ['check', 'q.sql', '--uplink', listed]])
    expect(await weir(call, folder)).toMatchObject({ status: 2, stderr: expect.stringMatching(error) });
});

test('explain tells which queries a late partial can revise in any window', async () => {
  const step = 'FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor';
  const queries = `${QUERIES} CREATE STREAM filled AS SELECT sensor, MAX(temp) AS peak ${step} FILL PREVIOUS;
    CREATE VIEW peaks AS SELECT sensor, MAX(temp) AS peak ${step}; CREATE STREAM copy AS SELECT * FROM R`;
  const folder = leafWith(queries, 'means, filled, peaks, copy');
  const calls = ['explain weir.yaml --format json', 'explain weir.yaml', 'check'];
  const [json, ...texts] = await Promise.all(calls.map((call) => weir(call.split(' '), folder)));
  const sent = JSON.parse(json.stdout).filter(({ tree }) => tree.isSent);
  expect(sent.map(({ tree }) => tree.split.revises)).toEqual(['any', 'newest', 'newest', null]);
  for (const { stdout } of texts) expect(stdout.match(/at most the newest window/g)).toHaveLength(2);
});

test("on a leaf, check counts no memory for the root's alerts, and warns of an output that names one", async () => {
  const folder = leafWith(QUERIES, 'means', 'outputs: [{ from: [warm, hot], file: named }, { file: all }]');
  const { stdout, stderr } = await weir(['check'], folder);
  expect(stdout).toMatch(/^parent +hub, through mqtt:/m);
  expect([...stdout.matchAll(/^memory +(\w+):/gm)].map(([, name]) => name)).toEqual(['means', 'sliding', 'hot']);
  expect(stderr.match(/warning: .*/g)).toEqual([expect.stringMatching(/warm runs at the root.*named$/)]);
});

test('a leaf that sends only notices has tiers, and is told what EXPECT means there', async () => {
  const queries = `${QUERIES} CREATE TABLE Sites (sensor INT); CREATE ALERT quiet BY sensor ON R SILENT FOR 1 HOUR EXPECT Sites`;
  const { stdout } = await weir(['check'], leafWith(queries, ''));
  expect(stdout).toMatch(/^tier +warm: on each gateway.*pass up$/m);
  expect(stdout).toMatch(/^tier +quiet: on each gateway.*every key of its own Sites$/m);
});

test('a root has tiers once it lists what it gathers', async () => {
  const rootWith = (more) =>
    folderWith({
      'q.sql': QUERIES,
      'weir.yaml': `name: hub\nqueries: q.sql\nchildren: { url: "mqtt://127.0.0.1:1883", names: [a, b]${more} }`,
    });
  const [untold, told] = await Promise.all(['', ', queries: [means]'].map((more) => weir(['check'], rootWith(more))));
  expect(untold.stdout.match(/^tier .*/gm)).toEqual([expect.stringContaining('children.queries')]);
  expect(told.stdout).toMatch(/^child +a, b, through.*^tier +warm: at the root.*^tier +hot: .*not on this one/ms);
});
