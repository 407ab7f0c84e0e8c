import { expect, test } from 'vitest';
import { loadSetup } from '../../../../gateway/config/load.ts';
import { startTree } from '../../../support/tree.js';
import { act, CHAIN, FORK, listed, news } from './support.js';

const SQL = `CREATE STREAM R (sensor INT, temp REAL);
  CREATE STREAM hot AS SELECT * FROM R WHERE temp > 30;
  CREATE ALERT warm BY sensor AS SELECT * FROM R FIRE WHEN temp > 30`;
const PAIR = { hub: { children: { names: ['gate'] } }, gate: { uplink: { to: 'hub', queries: ['hot'] } } };

test('a silent child raises one alert, which passes up, outlives a restart and clears when it is back', async () => {
  const tree = await startTree(SQL, CHAIN);
  const { hub, mid } = tree.at;
  await tree.pass(200);
  tree.network.unplug('gate');
  await tree.pass(62);
  expect(hub.results).toMatchObject([{ severity: 'critical', row: { child: 'gate', heard: expect.any(Number) } }]);
  await mid.crash();
  await mid.start();
  await tree.pass(100);
  expect(news(hub)).toEqual(['mid weir_silent fire gate']);
  expect(await listed(mid)).toMatchObject([{ key: { child: 'gate' }, clearsOnAck: false }]);
  tree.network.heal();
  await tree.pass(3);
  expect(news(hub)).toEqual(['mid weir_silent clear gate']);
});

test('one that never spoke is silent too, until it is forgotten or no longer listed', async () => {
  const tree = await startTree(SQL, { hub: { children: { names: ['gate', 'roof'], silence: '10s' } } });
  const { hub } = tree.at;
  await tree.pass(11);
  expect(hub.results[0].row).toEqual({ child: 'gate', heard: null });
  await act(hub, 'forget', { key: { child: 'gate' } });
  await hub.stop();
  hub.config.children.names = ['gate'];
  await hub.start();
  await tree.pass(30);
  expect(news(hub)).toEqual([
    'weir_silent fire gate',
    'weir_silent fire roof',
    'weir_silent clear gate forgotten',
    'weir_silent clear roof dropped',
  ]);
});

test("neither the parent's downtime, nor a step of its clock, nor reporting to the other parent is silence", async () => {
  const tree = await startTree(SQL, FORK);
  const { hub } = tree.at;
  await tree.pass(100);
  await hub.stop();
  await tree.pass(200);
  await hub.start();
  await tree.pass(20);
  hub.skewMs = 3_600_000;
  await tree.pass(100);
  expect(Object.values(tree.at).flatMap((node) => news(node))).toEqual([]);
});

test('a child whose query differs raises an alert if that lasts', async () => {
  const tree = await startTree(SQL, { ...PAIR, gate: { ...PAIR.gate, sql: SQL.replace('temp > 30', 'temp > 20') } });
  const { hub, gate } = tree.at;
  await gate.send({ sensor: 1, temp: 25 });
  await tree.pass(20);
  expect(news(hub)).toEqual(['gate hot gap']);
  await tree.pass(20);
  expect(hub.results).toMatchObject([{ row: { reason: 'mismatch', detail: expect.stringContaining('sends hot') } }]);
  await gate.stop();
  gate.config.sql = SQL;
  await gate.start();
  await tree.pass(2);
  expect(news(hub)).toEqual(['weir_uncounted fire gate', 'weir_uncounted clear gate']);
});

test('the log tells once that a child has joined, and when its silence begins and ends', async () => {
  const tree = await startTree(SQL, PAIR);
  const { hub, gate } = tree.at;
  await gate.stop();
  await tree.pass(70);
  await gate.start();
  await tree.pass(5);
  expect(hub.logs.filter((line) => line.includes('gate '))).toEqual([
    'gate has joined',
    expect.stringMatching(/^weir_silent: gate has not been heard since/),
    'weir_silent: gate is no longer silent',
  ]);
});

test('a clone raises one, and the alerts of both are heard', async () => {
  const tree = await startTree(SQL, PAIR);
  const { hub, gate } = tree.at;
  await tree.pass(2);
  const twin = await gate.clone('twin').start();
  await tree.pass(70);
  expect(hub.results).toMatchObject([{ query: 'weir_uncounted', row: { child: 'gate', reason: 'clone' } }]);
  await gate.send({ sensor: 1, temp: 35 });
  await twin.send({ sensor: 2, temp: 35 });
  await tree.pass(10);
  expect(news(hub, 'warm').sort()).toEqual(['gate warm fire 1', 'gate warm fire 2']);
});

test.each([
  ['warm', 1],
  ['weir_silent', 1],
  ['hot', 0],
])('an output from %s gets %i of it, and there is a warning if none does', async (from, count) => {
  const config = { outputs: [{ from, terminal: true }], children: { url: 'mqtt://broker', names: ['gate'] } };
  const tree = await startTree(SQL, { hub: config });
  await tree.pass(62);
  expect(tree.at.hub.results).toHaveLength(count);
  expect(tree.at.hub.logs).toContain('weir_silent: gate has never been heard');
  const files = { 'weir.yaml': JSON.stringify({ name: 'hub', queries: 'q.sql', ...config }), 'q.sql': SQL };
  const { warnings } = loadSetup('weir.yaml', { readFile: (path) => files[path] });
  expect(warnings.filter(({ hint }) => hint.includes('weir_silent'))).toHaveLength(1 - count);
});
