/**
 * Five real gateways: hub is the root over east and west, and east merges gate and roof with its own readings. Flink is
 * given what east writes to a file and west publishes, and must say what hub does.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, folderWith, freePort, launchWeir, mqttClient, parseLines } from '../support/process.js';
import { expectSame, flink, MODES } from './flink.js';

const STEP_MS = 2000;
const FROM = 'FROM R [RANGE 2 SECONDS SLIDE 2 SECONDS]';
/** EXACT, since a gateway that wakes from a pause with readings in hand would otherwise take itself to be overloaded, and sample. */
const QUERIES = `CREATE STREAM R (region TEXT, temp REAL);
  CREATE STREAM everyone EXACT AS SELECT COUNT(*) AS n ${FROM};
  CREATE STREAM by_region EXACT AS SELECT region, COUNT(*) AS n, SUM(temp) AS total, AVG(temp) AS mean, MIN(temp) AS low,
    MAX(temp) AS high, STDDEV(temp) AS spread, MEDIAN(temp) AS middle ${FROM} GROUP BY region HAVING COUNT(*) > 5`;
const NAMES = ['everyone', 'by_region'];

async function start(name, keys) {
  const config = { name, queries: 'q.sql', http: 0, inputs: [{ stream: 'R', http: { name: 'r' } }], ...keys };
  const folder = folderWith({ 'q.sql': QUERIES, 'weir.yaml': JSON.stringify(config) });
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/ready/);
  const post = async (seed) => {
    const [[url], [, route]] = [/http:\S+/, /POST (\/\S+?):? /].map((pattern) => pattern.exec(gateway.stderr));
    const readings = Array.from({ length: 40 }, (_, index) => ({
      region: index === 0 ? name : ['hill', 'vale', null][index % 3],
      temp: 1e6 + Math.sin(seed + index),
    }));
    expect((await fetch(new URL(route, url), { method: 'POST', body: JSON.stringify(readings) })).ok).toBe(true);
  };
  return Object.assign(gateway, { post, written: () => readFileSync(join(folder, 'out'), 'utf8') });
}

/** Of each window, the rows of its last revision. */
function latestIn(results) {
  const isRevised = ({ query, window, revision }) =>
    results.some((other) => other.query === query && other.window.end === window.end && other.revision > revision);
  return results.filter((result) => result.op === 'insert' && !isRevised(result));
}

test('Flink merges the regions as a root does', async () => {
  const broker = `127.0.0.1:${await freePort()}`;
  const url = `mqtt://${broker}`;
  const under = (to) => ({ uplink: { url, to, queries: NAMES } });
  const over = (...names) => ({ children: { url, names, wait: '500ms' } });
  const flat = { from: NAMES, partials: true };
  const hub = await start('hub', {
    broker,
    inputs: [],
    ...over('east', 'west'),
    outputs: [{ from: NAMES, file: 'out' }],
  });
  const { messages } = await mqttClient(url, 'flat/#');
  const [east, west, gate, roof] = await Promise.all([
    start('east', { ...under('hub'), ...over('gate', 'roof'), outputs: [{ ...flat, file: 'out' }] }),
    start('west', { ...under('hub'), outputs: [{ ...flat, mqtt: { url, topic: 'flat/{query}/{weir_origin}' } }] }),
    start('gate', under('east')),
    start('roof', under('east')),
  ]);

  const fromMs = Date.now();
  for (const [seed, gateway] of [east, west, gate, roof].entries()) await gateway.post(100 * seed);
  roof.child.kill('SIGSTOP');
  await gate.post(7);
  const untilMs = Math.ceil((Date.now() + 1) / STEP_MS) * STEP_MS;
  const isWatched = (endMs) => endMs > fromMs && endMs <= untilMs;
  const rowsOfEast = () => parseLines(east.written()).filter((row) => isWatched(row.weir_end));
  await eventually(() => expect(rowsOfEast().map((row) => row.weir_end)).toContain(untilMs));
  roof.child.kill('SIGCONT');
  const atHub = () => latestIn(parseLines(hub.written())).filter(({ window }) => isWatched(window.end));
  await eventually(() => {
    expect(new Set(atHub().map(({ query, coverage }) => `${query} ${coverage.heard}`))).toEqual(
      new Set(NAMES.map((name) => `${name} 4`)),
    );
    expect(atHub().reduce((count, { query, row }) => count + (query === 'everyone' ? row.n : 0), 0)).toBe(200);
    expect(messages.some(({ payload }) => JSON.parse(payload).weir_end > untilMs)).toBe(true);
  });
  await Promise.all([east, west, gate, roof].map((gateway) => gateway.stop()));
  await hub.stop();
  expect(rowsOfEast().some((row) => row.weir_revision > 1)).toBe(true);

  const published = messages.map(({ payload }) => `${payload}\n`).join('');
  const files = { east: east.written(), 'east-again': east.written(), west: published + published };
  for (const mode of MODES) {
    const merged = await flink(QUERIES, files, mode);
    for (const name of NAMES) {
      const rows = merged[name].filter((row) => isWatched(row.weir_end));
      expectSame(
        rows,
        atHub().filter(({ query }) => query === name),
      );
    }
  }
});
