/** Gateways of different releases must understand each other. A change that fails these needs a new version of the wire. */
import { readFileSync } from 'node:fs';
import { decode } from 'cbor-x';
import { expect, test } from 'vitest';
import { START_MS } from '../../../support/tree.js';
import { over, STREAM, startTapped, TENS, under } from './support.js';

const SQL = `${STREAM} CREATE STREAM stats AS
  SELECT sensor, COUNT(*) AS n, AVG(temp) AS mean, MIN(temp) AS low, STDDEV(temp) AS spread, LAST(temp) AS newest,
    MEDIAN(temp) AS middle, COUNT(DISTINCT temp) AS kinds
  ${TENS} GROUP BY sensor`;
const READINGS = [
  [1, 20.5],
  [1, 21.5],
  [1, 22.5],
  [2, 19],
  [2, 19],
  [3, null],
];

const sample = () => readFileSync(new URL('../../../fixtures/partial-1.cbor', import.meta.url));
const start = () => startTapped(SQL, { hub: over(['gate']), gate: under('hub') });

test('a gateway writes the stored sample', async () => {
  const tree = await start();
  await tree.until(5);
  await tree.at.gate.send(
    ...READINGS.map(([sensor, temp], index) => ({ sensor, temp, time: START_MS + 5000 + index })),
  );
  await tree.until(14);
  expect(tree.partials[0].bytes.toString('hex')).toBe(sample().toString('hex'));
});

test('a root reads the stored sample', async () => {
  const tree = await start();
  await tree.at.gate.crash();
  await tree.until(11);
  await tree.sendAs('gate', sample());
  expect(tree.at.hub.results.map(({ row }) => row)).toEqual([
    { sensor: 1, n: 3, mean: 21.5, low: 20.5, spread: 1, newest: 22.5, middle: 21.5, kinds: 3 },
    { sensor: 2, n: 2, mean: 19, low: 19, spread: 0, newest: 19, middle: 19, kinds: 1 },
    { sensor: 3, n: 1, mean: null, low: null, spread: null, newest: null, middle: null, kinds: 0 },
  ]);
});

test('a CBOR library reads the head that the manual gives', () => {
  const [query, plan, origin, epoch, revision, end, length, isPartial, contributors, [count]] = decode(sample());
  expect({ query, plan, origin, epoch, revision, end, length, isPartial, contributors, count }).toEqual({
    query: 'stats',
    plan: expect.stringMatching(/^[0-9a-f]{16}$/),
    origin: 'gate',
    epoch: expect.any(Number),
    revision: 1,
    end: START_MS + 10_000,
    length: 10_000,
    isPartial: false,
    contributors: ['gate', 6, expect.any(Number)],
    count: 3,
  });
});
