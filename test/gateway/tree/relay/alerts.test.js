import { expect, test } from 'vitest';
import { START_MS, startTree } from '../../../support/tree.js';
import { act, CHAIN, FORK, listed, news, WEATHER } from './support.js';

const SQL = `CREATE STREAM R (sensor INT, temp REAL);
  CREATE ALERT warm BY sensor AS SELECT * FROM R FIRE WHEN temp > 30;
  CREATE ALERT frozen BY sensor AS SELECT * FROM R FIRE WHEN temp < -30 CLEAR ON ACK`;
const [HOT, MILD, COLD] = [35, 20, -35].map((temp) => (sensor) => ({ sensor, temp }));

test('a notice reaches every tier at once, with its id, its time and its origin', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, mid, gate } = tree.at;
  await gate.send(HOT(1));
  await tree.pass(0.1);
  const [fire] = gate.results;
  expect(fire).not.toHaveProperty('origin');
  for (const node of [mid, hub]) expect(node.results).toEqual([{ ...fire, origin: 'gate' }]);
  expect(await listed(hub)).toMatchObject([{ id: fire.id, origin: 'gate', key: { sensor: 1 }, clearsOnAck: false }]);
  await gate.send(MILD(1));
  await tree.pass(0.1);
  expect(news(hub)).toEqual(['gate warm fire 1', 'gate warm clear 1']);
  expect(await listed(hub)).toEqual([]);
});

test('only the outputs that name an alert get it', async () => {
  const tree = await startTree(SQL, { ...CHAIN, mid: { ...CHAIN.mid, outputs: [{ from: 'frozen', terminal: true }] } });
  await tree.at.gate.send(HOT(1), COLD(2));
  await tree.pass(1);
  expect(news(tree.at.mid)).toEqual(['gate frozen fire 2']);
  expect(news(tree.at.hub)).toHaveLength(2);
});

test('one key raised on three gateways is three alerts, through a restart and what a person does to each', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, mid, gate } = tree.at;
  for (const node of [hub, mid, gate]) await node.send(COLD(1));
  await tree.pass(1);
  await hub.crash();
  await hub.start();
  await tree.pass(60);
  expect(news(hub)).toEqual(['frozen fire 1', 'mid frozen fire 1', 'gate frozen fire 1']);
  const [own] = await listed(hub);

  await act(hub, 'ack', { alert: 'frozen', origin: 'gate' });
  await act(hub, 'silence', { alert: own.id, for: 60_000 });
  await act(hub, 'forget', { origin: 'mid' });
  expect(news(hub)).toEqual(['mid frozen clear 1 forgotten']);
  expect(await listed(hub)).toMatchObject([
    { id: own.id, acknowledged: undefined, silencedUntil: expect.any(Number) },
    { origin: 'gate', acknowledged: { by: 'ann' }, silencedUntil: undefined },
  ]);

  for (const node of [mid, gate]) await act(node, 'ack', { alert: 'frozen' });
  await tree.pass(1);
  expect(news(hub)).toEqual(['gate frozen clear 1 acknowledged']);
  expect(await listed(hub)).toMatchObject([{ id: own.id }]);
});

test('a silence on the way holds nothing back from above', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, mid, gate } = tree.at;
  for (const node of [mid, gate]) await act(node, 'silence', { alert: 'warm', for: 60_000 });
  await gate.send(HOT(1));
  await tree.pass(1);
  expect([gate, mid, hub].map((node) => news(node))).toEqual([[], [], ['gate warm fire 1']]);
});

test('a backlog keeps its times', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, gate } = tree.at;
  tree.network.unplug('gate');
  await gate.send(HOT(1));
  await tree.pass(20);
  await gate.send(MILD(1));
  await tree.pass(20);
  tree.network.heal();
  await tree.pass(2);
  expect(hub.results.map(({ op, time }) => [op, time - START_MS])).toEqual([
    ['fire', 100],
    ['clear', 20_100],
  ]);
});

test.each([1, 2, 3])(
  'each notice is told once and in order through loss, repeats and crashes, seed %i',
  async (seed) => {
    const tree = await startTree(SQL, CHAIN, { seed, weather: WEATHER });
    const { hub, gate } = tree.at;
    const pick = (items) => items[Math.floor(tree.random.uniform() * items.length)];
    for (let round = 0; round < 60; round++) {
      await gate.send(pick([HOT, MILD])(pick([1, 2, 3])));
      await tree.pass(0.5);
      if (round % 10 < 9) continue;
      const node = pick(Object.values(tree.at));
      await node.crash();
      await node.start();
    }
    await tree.pass(120);
    const storiesOf = ({ results }) =>
      results
        .filter(({ query, reminder }) => query === 'warm' && !reminder)
        .map(({ id, op, time }) => [id, op, time])
        .sort(([one], [other]) => one.localeCompare(other));
    expect(storiesOf(gate).length).toBeGreaterThan(15);
    expect(storiesOf(hub)).toEqual(storiesOf(gate));
    const lastWords = ({ results }) => Object.fromEntries(results.map(({ row, op }) => [row.sensor, op]));
    expect(lastWords(hub)).toEqual(lastWords(gate));
    const idsAt = async (node) => (await listed(node)).map(({ id }) => id);
    expect(await idsAt(hub)).toEqual(await idsAt(gate));
  },
);

test('what a parent took and never passed on comes by the fallback, and what it did pass on is not told again', async () => {
  const tree = await startTree(SQL, FORK);
  const { hub, left, gate } = tree.at;
  await gate.send(HOT(1));
  await tree.pass(1);
  tree.network.partition('left', 'hub');
  await gate.send(HOT(2), HOT(3), MILD(3), MILD(1));
  await tree.pass(1);
  expect(gate.status.uplink.outbox.count).toBe(0);
  await left.crash();
  await tree.pass(50);
  expect(news(hub, 'warm')).toEqual([
    'gate warm fire 1',
    'gate warm fire 2',
    'gate warm fire 3',
    'gate warm clear 3',
    'gate warm clear 1',
  ]);
  tree.network.heal();
  await left.start();
  await tree.pass(300);
  expect(news(hub, 'warm')).toEqual([]);
  expect(await listed(hub)).toMatchObject([{ key: { sensor: 2 } }]);
});

test('a fire and a clear that went down with a wiped parent are mended by the statement', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, mid, gate } = tree.at;
  await gate.send(HOT(1));
  await tree.pass(1);
  tree.network.partition('mid', 'hub');
  await gate.send(HOT(2), MILD(1));
  await tree.pass(3);
  for (const node of [mid, gate]) await node.crash();
  mid.wipe();
  tree.network.heal();
  for (const node of [mid, gate]) await node.start();
  await tree.pass(40);
  expect(news(hub)).toEqual(['gate warm fire 1', 'gate warm fire 2', 'gate warm clear 1 lost']);
});

test.each([0, -3_600_000])('a wiped child, its clock off by %i ms, leaves nothing raised', async (skewMs) => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, gate } = tree.at;
  await gate.send(HOT(1), HOT(2));
  await tree.pass(1);
  await gate.crash();
  Object.assign(gate, { skewMs }).wipe();
  await gate.start();
  await gate.send(HOT(2));
  await tree.pass(40);
  const { id } = gate.results.at(-1);
  expect(await listed(hub)).toMatchObject([{ id }]);
  expect(hub.results.findLast(({ row }) => row.sensor === 2)).toMatchObject({ id, op: 'fire' });
  expect(news(hub).filter((line) => line.includes('clear'))).toEqual([
    'gate warm clear 1 lost',
    'gate warm clear 2 lost',
  ]);
});

test('a child that goes on from an old copy of its card is still heard', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, gate } = tree.at;
  await tree.pass(1);
  const copy = gate.copyCard();
  await gate.send(HOT(1));
  await tree.pass(1);
  await gate.crash();
  await Object.assign(gate, { folder: copy }).start();
  await gate.send(HOT(2));
  await tree.pass(40);
  expect(news(hub)).toEqual(['gate warm fire 1', 'gate warm fire 2', 'gate warm clear 1 lost']);
});

test('a wiped root learns what is raised', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, gate } = tree.at;
  await gate.send(HOT(1));
  await tree.pass(300);
  await hub.crash();
  hub.wipe();
  await hub.start();
  await tree.pass(3);
  expect(await listed(hub)).toMatchObject([{ origin: 'gate', since: gate.results[0].time }]);
});

test('what was raised before there was an uplink goes up too', async () => {
  const tree = await startTree(SQL, { ...CHAIN, gate: {} });
  const { hub, gate } = tree.at;
  await gate.send(HOT(1));
  await gate.stop();
  Object.assign(gate.config, CHAIN.gate);
  await gate.start();
  await tree.pass(2);
  expect(news(hub)).toEqual(['gate warm fire 1']);
});

test('the alerts of a silent gateway stay, those of a removed one clear, and they come back with it', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, mid, gate } = tree.at;
  const list = async (...names) => {
    await mid.stop();
    mid.config.children = { names };
    await mid.start();
  };
  await gate.send(HOT(1));
  await tree.pass(1);
  tree.network.unplug('gate');
  await tree.pass(300);
  expect(news(hub, 'warm')).toEqual(['gate warm fire 1']);
  await list('roof');
  await tree.pass(130);
  expect(news(hub, 'warm')).toEqual(['gate warm clear 1 left']);
  await list('gate');
  tree.network.heal();
  await tree.pass(5);
  expect(news(hub, 'warm')).toEqual(['gate warm fire 1']);
});

test('a statement of many pages clears none of them', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, mid, gate } = tree.at;
  await gate.send(...Array.from({ length: 500 }, (_, sensor) => HOT(sensor)));
  await tree.pass(5);
  await mid.stop();
  await mid.start();
  await tree.pass(45);
  expect(hub.results.map(({ op }) => op)).toEqual(Array(500).fill('fire'));
});
