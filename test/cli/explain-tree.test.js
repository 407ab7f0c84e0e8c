/** What `weir explain` and `weir check` say of a tree of gateways. */
import { expect, test } from 'vitest';
import { folderWith, weir } from '../support/process.js';

const QUERIES = `CREATE STREAM R (sensor INT, temp REAL) KEY sensor LIMIT 1000 RATE 1000 PER SECOND;
CREATE STREAM means AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor HAVING mean > 0;
CREATE STREAM sliding AS SELECT AVG(temp) AS mean FROM R [RANGE 1 MINUTE];
CREATE ALERT warm BY sensor AS SELECT * FROM means FIRE WHEN mean > 30;
CREATE ALERT hot BY sensor AS SELECT * FROM R FIRE WHEN temp > 80;`;
const MIXED = '\nCREATE ALERT mixed AS SELECT mean FROM means [ROWS 1], R [ROWS 1] FIRE WHEN temp > mean';

function leafWith(queries, listed) {
  const config = `name: a\nqueries: q.sql\nuplink: { url: "mqtt://127.0.0.1:1883", to: hub, queries: [${listed}] }`;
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
