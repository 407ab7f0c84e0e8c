import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '../../../../gateway/store/database.ts';
import { DATABASE_FILE } from '../../../../gateway/store/folder.ts';
import { startTree } from '../../../support/tree.js';
import { chainOf, forkOf, news, WEATHER } from './support.js';

const SQL = `CREATE STREAM R (station TEXT, rate REAL) KEY station;
  CREATE TABLE Neighbours (one TEXT, other TEXT);
  INSERT INTO Neighbours VALUES ('east', 'west');
  CREATE VIEW latest AS SELECT station, rate FROM R [PARTITION BY station ROWS 1];
  CREATE ALERT agree BY one, other AS
    SELECT one, other, a.rate AS first, b.rate AS second
    FROM Neighbours JOIN latest a ON a.station = one JOIN latest b ON b.station = other
    FIRE WHEN first > 1 AND second > 1`;
const LEAF = { uplink: { to: 'hub', queries: ['latest'] } };
const STAR = { hub: { inputs: [], children: { names: ['east', 'west'] } }, east: LEAF, west: LEAF };

/** The view as the root's output has been told it. */
function ratesAt({ results }) {
  const rows = [];
  for (const { op, row } of results.filter(({ query }) => query === 'latest')) {
    const text = `${row.station} ${row.rate}`;
    if (op === 'insert') rows.push(text);
    else rows.splice(rows.indexOf(text) >>> 0, 1);
  }
  return rows.sort();
}

test('two neighbouring stations agree at the root, and a silent one makes that stale, not clear', async () => {
  const tree = await startTree(SQL, STAR);
  const { hub, east, west } = tree.at;
  const read = async (node, rate) => {
    await node.send({ station: node.key, rate });
    await tree.pass(2);
    return news(hub, 'agree');
  };
  expect(await read(west, 0.1)).toEqual([]);
  expect(await read(east, 2)).toEqual([]);
  expect(await read(west, 3)).toEqual(['agree fire east']);
  tree.network.unplug('west');
  await tree.pass(65);
  expect(news(hub, 'agree')).toEqual(['agree stale east']);
  tree.network.heal();
  await tree.pass(15);
  expect(news(hub, 'agree')).toEqual(['agree fire east']);
  expect(await read(east, 0.2)).toEqual(['agree clear east']);
  expect([...news(east, 'agree'), ...news(west, 'agree')]).toEqual([]);
});

test('a restart on either side changes nothing, and a wiped root has the rows again', async () => {
  const tree = await startTree(SQL, STAR);
  const { hub, east, west } = tree.at;
  for (const node of [east, west]) await node.send({ station: node.key, rate: 2 });
  await tree.pass(5);
  hub.results.length = 0;
  for (const node of [hub, east]) {
    await node.crash();
    await node.start();
    await tree.pass(20);
  }
  expect(hub.results).toEqual([]);
  await hub.crash();
  hub.wipe();
  await hub.start();
  await tree.pass(10);
  expect(ratesAt(hub)).toEqual(['east 2', 'west 2']);
});

test('rows are withdrawn when a gateway further down falls silent, or leaves', async () => {
  const tree = await startTree(SQL, chainOf('latest'));
  const { hub, mid, gate } = tree.at;
  for (const node of [hub, mid, gate]) await node.send({ station: node.key, rate: 1 });
  await tree.pass(3);
  expect(ratesAt(hub)).toEqual(['gate 1', 'hub 1', 'mid 1']);
  tree.network.unplug('gate');
  await tree.pass(65);
  expect(ratesAt(hub)).toEqual(['hub 1', 'mid 1']);
  await mid.crash();
  await mid.start();
  await tree.pass(30);
  expect(ratesAt(hub)).toEqual(['hub 1', 'mid 1']);
  tree.network.heal();
  await tree.pass(15);
  expect(ratesAt(hub)).toEqual(['gate 1', 'hub 1', 'mid 1']);
  await mid.stop();
  mid.config.children.names = ['roof'];
  await mid.start();
  await tree.pass(15);
  expect(ratesAt(hub)).toEqual(['hub 1', 'mid 1']);
});

test('a view that changes ten times a second is sent every five, and a still one not at all', async () => {
  const tree = await startTree(SQL, STAR);
  const { hub, east } = tree.at;
  for (let rate = 1; rate <= 600; rate++) {
    await east.send({ station: 'east', rate });
    await tree.pass(0.1);
  }
  await tree.pass(7);
  expect(ratesAt(hub)).toEqual(['east 600']);
  const { editionsPosted } = east.status.lanes.views;
  expect(editionsPosted).toBeLessThanOrEqual(18);
  await tree.pass(300);
  expect(east.status.lanes.views).toMatchObject({ editionsPosted });
});

test.each([1, 2])(
  'the root never goes back to an older edition, through bad weather and a failover, seed %i',
  async (seed) => {
    const tree = await startTree(SQL, forkOf('latest'), { seed, weather: WEATHER });
    const { hub, left, gate } = tree.at;
    for (let rate = 1; rate <= 40; rate++) {
      await gate.send({ station: 'gate', rate });
      await tree.pass(3);
      if (rate % 9 === 0) await gate.stop().then(() => gate.start());
      if (rate === 20) tree.network.partition('left', 'hub');
      if (rate === 22) await left.crash();
    }
    await tree.pass(60);
    tree.network.heal();
    await left.start();
    await tree.pass(90);
    const rates = hub.results.flatMap(({ query, op, row }) => (query === 'latest' && op === 'insert' ? row.rate : []));
    expect(rates).toEqual(rates.toSorted((one, other) => one - other));
    expect(ratesAt(hub)).toEqual(['gate 40']);
  },
);

test('a wiped gateway whose clock is behind replaces its rows', async () => {
  const tree = await startTree(SQL, STAR);
  const { hub, east } = tree.at;
  await east.send({ station: 'east', rate: 1 });
  await tree.pass(3);
  await east.crash();
  Object.assign(east, { skewMs: -3_600_000 }).wipe();
  await east.start();
  await east.send({ station: 'east', rate: 2 });
  await tree.pass(30);
  expect(ratesAt(hub)).toEqual(['east 2']);
});

test('a view past the limit is withdrawn, and both ends say why', async () => {
  const tree = await startTree(SQL, STAR);
  const { hub, east } = tree.at;
  await east.send({ station: 'east', rate: 1 });
  await tree.pass(3);
  await east.send(...Array.from({ length: 2000 }, (_, rate) => ({ station: String(rate).padEnd(150, '.'), rate })));
  await tree.pass(10);
  expect(ratesAt(hub)).toEqual([]);
  for (const { logs } of [east, hub])
    expect(logs).toContainEqual(
      expect.stringMatching(/latest .*its 2,001 rows take \d+ KiB, and the limit is 256 KiB/),
    );
});

const gathering = (...names) => ({ children: { names, queries: ['latest'] } });

async function chainWithRows(hub = gathering('mid')) {
  const tree = await startTree(SQL, { ...chainOf('latest'), hub });
  for (const node of Object.values(tree.at)) await node.send({ station: node.key, rate: 1 });
  await tree.pass(15);
  expect(ratesAt(tree.at.hub)).toEqual(['gate 1', 'hub 1', 'mid 1']);
  return tree;
}

test.each([
  ['no longer sends the view', 'gate', { uplink: { to: 'mid' } }, ['hub 1', 'mid 1']],
  ['has no inputs any more', 'gate', { inputs: [] }, ['hub 1', 'mid 1']],
  ['defines the view otherwise', 'gate', { sql: SQL.replace('ROWS 1', 'ROWS 2') }, ['hub 1', 'mid 1']],
  ['is below one that no longer passes the view on', 'mid', { uplink: { to: 'hub' } }, ['hub 1']],
  ['is below one that defines the view otherwise', 'mid', { sql: SQL.replace('ROWS 1', 'ROWS 2') }, ['hub 1']],
  ['is below one that is no longer listed', 'hub', gathering('roof'), ['hub 1']],
])('the rows of a gateway that %s go, and come back when that is undone', async (_, name, change, rest) => {
  const tree = await chainWithRows();
  const node = tree.at[name];
  const before = node.config;
  const restartWith = async (config) => {
    await node.stop();
    await Object.assign(node, { config }).start();
    await tree.pass(25);
    return ratesAt(tree.at.hub);
  };
  expect(await restartWith({ ...before, ...change })).toEqual(rest);
  await restartWith(before);
  await tree.at.gate.send({ station: 'gate', rate: 2 });
  await tree.pass(3);
  expect(ratesAt(tree.at.hub)).toContain('gate 2');
});

test('a view that no child sends any more starts again with the rows of the root alone', async () => {
  const tree = await chainWithRows({ children: { names: ['mid'] } });
  const { hub } = tree.at;
  await hub.stop();
  [hub.config.children.names, hub.results.length] = [['roof'], 0];
  await hub.start();
  await tree.pass(25);
  expect(ratesAt(hub)).toEqual(['hub 1']);
});

test.each([0, 15])('a view that was paused at the root for %i s has its rows again, unchanged', async (seconds) => {
  const tree = await chainWithRows();
  const { hub } = tree.at;
  hub.desk.execute('PAUSE agree; PAUSE latest');
  if (seconds > 0) await tree.pass(seconds);
  hub.results.length = 0;
  hub.desk.execute('RESUME latest');
  await tree.pass(15);
  expect(ratesAt(hub)).toEqual(expect.arrayContaining(['gate 1', 'mid 1']));
});

test('the rows of a gateway that has left go, even if the record of its edition was lost', async () => {
  const tree = await chainWithRows();
  const { hub, mid } = tree.at;
  for (const node of [hub, mid]) await node.stop();
  const database = new Database(join(hub.folder, DATABASE_FILE));
  database.run("UPDATE items SET item = x'00' WHERE kind = 'edition'");
  database.close();
  mid.config.children.names = ['roof'];
  for (const node of [mid, hub]) await node.start();
  await tree.pass(25);
  expect(hub.logs).toContain('a stored edition was damaged, and is lost');
  expect(ratesAt(hub)).toEqual(['hub 1', 'mid 1']);
});
