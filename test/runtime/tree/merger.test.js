import fc from 'fast-check';
import { expect, test } from 'vitest';
import { finish } from '../../../runtime/tree/finish.ts';
import { Merger } from '../../../runtime/tree/merger.ts';
import { asBag } from '../../support/engine.js';
import { EVERY_MINUTE, leafOf, Member, rootOf, stateOf } from '../../support/engines.js';

const bySensor = (columns, standing = '') =>
  `CREATE STREAM q ${standing} AS SELECT sensor, ${columns} FROM R ${EVERY_MINUTE} GROUP BY sensor`;
const MEANS = bySensor('AVG(temp) AS mean, COUNT(*) AS n');
const EVERYTHING =
  bySensor(`COUNT(*), SUM(temp), AVG(temp), STDDEV(temp), MIN(temp), MAX(site), MEDIAN(temp), LAST(site),
  COUNT(DISTINCT site), APPROX_TOP_K(site, 2), HISTOGRAM(temp, -8, 8, 4), SAMPLE(site, 100)`);
const times = (count, reading) => Array.from({ length: count }, (_, index) => reading(index));

function resultsOf(sql, states, bytesMax) {
  const root = rootOf(sql);
  return finish(root.engine.program, 'q', root.merged(states, bytesMax));
}

test('a mean of means is weighted', () => {
  const states = [stateOf(MEANS, 60, { temp: 100 }), stateOf(MEANS, 60, ...times(99, () => ({ temp: 0 })))];
  expect(rootOf(MEANS).merged(states).readings).toBe(100);
  expect(resultsOf(MEANS, states).map(({ row }) => row)).toEqual([{ sensor: 1, mean: 1, n: 100 }]);
});

test('gateways merged in any grouping give what one engine does on all their readings', () => {
  const reading = fc.record({
    gateway: fc.nat(3),
    sensor: fc.option(fc.nat(2)),
    temp: fc.option(fc.integer({ min: -40, max: 40 }).map((quarters) => quarters / 4)),
    site: fc.option(fc.constantFrom('a', 'b\t', '__proto__', 'Infinity')),
  });
  const property = fc.property(
    fc.array(reading, { maxLength: 50 }),
    fc.integer({ min: 1, max: 3 }),
    (readings, cut) => {
      const [whole, root, leaves] = [new Member(EVERYTHING), rootOf(EVERYTHING), times(4, () => leafOf(EVERYTHING))];
      for (const [second, { gateway, ...fields }] of readings.entries())
        for (const member of [whole, leaves[gateway]]) member.at(second, fields);
      const states = leaves.map((leaf) => leaf.until(60).windows[0]);
      const merged = resultsOf(EVERYTHING, [root.merged(states.slice(cut)), root.merged(states.slice(0, cut))]);
      expect(asBag(merged)).toEqual(asBag(whole.until(60).results));
    },
  );
  fc.assert(property, { seed: 7, numRuns: 25 });
});

function mergeOverTime(route, functions, states) {
  const merger = new Merger(route, functions);
  return states.length > 0 && states.every((state) => merger.extend(state)) ? merger.take() : undefined;
}

test('consecutive windows make a span, and overlapping ones do not', () => {
  const { route, functions, engine } = rootOf(MEANS);
  const [first, second] = [stateOf(MEANS, 60, { temp: 1 }), stateOf(MEANS, 120, { temp: 4 }, { temp: 4 })];
  expect(finish(engine.program, 'q', mergeOverTime(route, functions, [first, second]))).toEqual([
    { query: 'q', time: 120_000, op: 'insert', row: { sensor: 1, mean: 3, n: 3 }, window: { start: 0, end: 120_000 } },
  ]);
  for (const states of [[], [second, first], [first, first]])
    expect(mergeOverTime(route, functions, states)).toBeUndefined();
});

test('a state that is wrong in any part is refused, and spoils nothing', () => {
  const root = rootOf(MEANS);
  const good = stateOf(MEANS, 60, { temp: 1 }, { sensor: 2, temp: 2 });
  const withLast = (change) => ({ ...good, groups: [good.groups[0], { ...good.groups[1], ...change }] });
  const merger = new Merger(root.route, root.functions);
  merger.add(good);
  const wrong = [
    ...[null, 'state', { ...good, groups: {} }, { ...good, groups: [null] }, { ...good, readings: -1 }],
    ...[{ ...good, end: 59_000 }, { ...good, start: 1 }, stateOf(MEANS, 120, {})],
    ...[{ key: ['2'] }, { key: [2, 3] }, { key: [Number.NaN] }, { doubts: 2 ** 20 }, { overflow: 1 }].map(withLast),
    ...[[], [[1, 2, 0], [-1]], [[1.5, 2, 0], [1]], [[1, '2', 0], [1]], [[1, 2, 0], [1], {}]].map((states) =>
      withLast({ states }),
    ),
  ];
  expect(wrong.filter((state) => merger.add(state))).toEqual([]);
  expect(merger.take()).toEqual(good);
});

test('whatever takes the place of a part of a state, nothing throws, and what is taken can be finished', () => {
  const root = rootOf(EVERYTHING);
  const good = stateOf(EVERYTHING, 60, { temp: 1, site: 'a' }, { temp: 2, site: 'b' });
  const pathsIn = (value, path = []) =>
    Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([key, part]) => [
      [...path, key],
      ...pathsIn(part, [...path, key]),
    ]);
  const junk = fc.oneof(fc.double(), fc.anything({ withBigInt: true, withTypedArray: true, maxDepth: 1 }));
  const property = fc.property(fc.constantFrom(...pathsIn(good)), junk, (path, value) => {
    const state = structuredClone(good);
    path.slice(0, -1).reduce((part, key) => part[key], state)[path.at(-1)] = value;
    const merger = new Merger(root.route, root.functions);
    merger.add(good);
    const before = merger.take();
    if (merger.add(state)) expect(finish(root.engine.program, 'q', merger.take())).not.toEqual([]);
    else expect(merger.take()).toEqual(before);
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});

test('past its limit it condenses synopses, and then gathers new keys, and every reading is still counted', () => {
  const sql = bySensor('COUNT(*) AS n, MEDIAN(temp) AS middle');
  const keysFrom = (first, count, values) =>
    stateOf(
      sql,
      60,
      ...times(count * values, (index) => ({ sensor: first + (index % count), temp: 100 + index / 1000 })),
    );
  const bulky = resultsOf(sql, [keysFrom(0, 8, 500), keysFrom(0, 8, 500)], 48 * 1024);
  expect(bulky.map(({ row, approx }) => [row.n, approx.middle.method])).toEqual(times(8, () => [1000, 'ddsketch']));

  const { route, functions, engine } = rootOf(sql);
  const merger = new Merger(route, functions, 48 * 1024);
  for (const first of [0, 500, 1000]) merger.add(keysFrom(first, 1000, 1));
  const results = finish(engine.program, 'q', merger.take());
  expect(merger.bytes).toBeLessThan(48 * 1024);
  expect(results.at(-1)).toMatchObject({ overflow: true, row: { sensor: null } });
  expect(results.reduce((total, { row }) => total + row.n, 0)).toBe(3000);
});

test('a key that may be in the overflow of another gateway says so', () => {
  const declarations = 'CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time KEY sensor LIMIT 1;';
  const crowded = leafOf(MEANS, { declarations }).at(1, { sensor: 1 }, { sensor: 2 }).until(60).windows[0];
  const results = resultsOf(MEANS, [crowded, stateOf(MEANS, 60, { sensor: 1 }, { sensor: 2 })]);
  expect(results.map(({ row, approx, overflow }) => [row.sensor, row.n, approx?.n, overflow])).toEqual([
    [1, 2, undefined, undefined],
    [2, 1, { low: null, high: null, confidence: 1, method: 'overflow' }, undefined],
    [null, 1, undefined, true],
  ]);
});

test('an EXACT query refuses a state sooner than give anything up', () => {
  const sql = bySensor('COUNT(*) AS n', 'EXACT');
  const { route, functions } = rootOf(sql);
  const state = stateOf(sql, 60, ...times(500, (sensor) => ({ sensor })));
  const merger = new Merger(route, functions, 16 * 1024);
  expect(merger.add({ ...state, groups: [{ ...state.groups[0], doubts: 1 }] })).toBe(false);
  expect([merger.add(state), merger.add(state)]).toEqual([true, false]);
  expect(merger.take()).toEqual(state);
});

test('sampled gateways give finite bounds that hold, through any number of merges', () => {
  const sql = bySensor('COUNT(*) AS n, SUM(temp) AS total, AVG(temp) AS mean, MEDIAN(temp) AS middle');
  const [whole, root, leaves] = [new Member(sql), rootOf(sql), times(3, () => leafOf(sql))];
  leaves[0].engine.pace({ keepOneIn: 8, seed: 1 });
  leaves[1].engine.pace({ keepOneIn: 2, seed: 2 });
  for (let index = 0; index < 12_000; index++)
    for (const member of [whole, leaves[index % 3]])
      member.at(index / 400, { temp: ((index * 37) % 101) + 20 * (index % 3) });
  leaves[2].at(31, { sensor: 2, temp: 5 });
  const [first, second, third] = leaves.map((leaf) => leaf.until(60).windows[0]);
  const [sampled, quiet] = resultsOf(sql, [root.merged([first, third]), second]);
  const { row: truth } = whole.until(60).results[0];
  for (const column of ['n', 'total', 'mean', 'middle']) {
    const { low, high, method } = sampled.approx[column];
    expect([method, low <= truth[column], high >= truth[column]], column).toEqual(['sampling', true, true]);
    expect(high - low).toBeLessThan(truth[column] / 4);
  }
  expect(quiet.approx).toBeUndefined();
  expect(resultsOf(sql, [first])[0].approx).toEqual(leaves[0].results[0].approx);
});
