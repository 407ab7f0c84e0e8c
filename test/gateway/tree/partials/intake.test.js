/** What a parent makes of partials that repeat, disagree, overlap or do not fit. */
import { describe, expect, test } from 'vitest';
import { encodeCbor } from '../../../../drivers/results/cbor.ts';
import { decodePartial, encodeGroups, encodePartial } from '../../../../gateway/tree/partials/partial.ts';
import { HOUR_MS } from '../../../../runtime/time.ts';
import { START_MS } from '../../../support/tree.js';
import { COUNTS, linesOf, over, readings, rejectedOf, startTapped, under } from './support.js';

/** Its children have met the root and then fallen silent, so that the test can speak for them. */
async function startRoot(names = ['gate']) {
  const tree = await startTapped(COUNTS, {
    hub: over(names),
    ...Object.fromEntries(names.map((name) => [name, under('hub')])),
  });
  await tree.until(14);
  const model = decodePartial(tree.partials[0].body);
  for (const name of names) await tree.at[name].crash();
  await tree.until(100);
  tree.at.hub.results.length = 0;
  /** `counts` has the readings of each contributor. Returns what the root then says. */
  const report = async (child, [start, end], counts, change = {}) => {
    const contributors = Object.entries(counts).map(([name, count]) => ({ name, readings: count, check: count }));
    const total = Object.values(counts).reduce((sum, count) => sum + count);
    const groups = encodeGroups([{ key: [], states: [[total]] }]);
    const window = { start: START_MS + start * 1000, end: START_MS + end * 1000 };
    const partial = { ...model, origin: child, ...window, contributors, groups, ...change };
    await tree.sendAs(child, encodeCbor(encodePartial(partial)));
    await tree.pass(5);
    return linesOf({ results: tree.at.hub.results.splice(0) });
  };
  return { tree, hub: tree.at.hub, model, report };
}

describe('a second partial of the same gateways', () => {
  test('replaces the first if it is fuller, and changes nothing if it is a repeat or overtaken', async () => {
    const { hub, report } = await startRoot();
    expect(await report('gate', [20, 30], { gate: 2 })).toEqual(['20-30 n=2 1/1 r1']);
    expect(await report('gate', [20, 30], { gate: 2 })).toEqual([]);
    expect(await report('gate', [20, 30], { gate: 5 }, { revision: 3 })).toEqual(['20-30 n=5 1/1 r2']);
    expect(await report('gate', [20, 30], { gate: 3 }, { revision: 2 })).toEqual([]);
    expect(rejectedOf(hub, 'gate')).toEqual({});
  });

  test('from a wiped or cloned card is reported, and never overwrites fuller data', async () => {
    const { hub, model, report } = await startRoot();
    await report('gate', [20, 30], { gate: 5 });
    expect(await report('gate', [20, 30], { gate: 1 }, { epoch: model.epoch + 1 })).toEqual([]);
    expect(await report('gate', [20, 30], { gate: 2 })).toEqual([]);
    expect(rejectedOf(hub, 'gate')).toEqual({ wiped: 1, clone: 1 });
  });
});

test('a partial that does not fit is reported and not merged, and costs nothing else', async () => {
  const { tree, hub, report } = await startRoot();
  const misfits = [
    ['mismatch', { plan: '0123456789abcdef' }],
    ['unwanted', { query: 'other' }],
    ['misaligned', { start: START_MS + 21_000, end: START_MS + 31_000 }],
    ['misaligned', { start: START_MS }],
    ['future', { start: START_MS + 2 * HOUR_MS - 10_000, end: START_MS + 2 * HOUR_MS }],
    ['malformed', { contributors: [] }],
    ['malformed', { groups: [2 ** 40, [3, [3], [3, [3, 1]], false, 0]] }],
    ['malformed', { groups: encodeGroups([{ key: [], states: [[-1]] }]) }],
    ['malformed', { groups: encodeGroups([{ key: [7], states: [[1]] }]) }],
  ];
  const expected = {};
  for (const [reason, change] of misfits) {
    expected[reason] = (expected[reason] ?? 0) + 1;
    expect([await report('gate', [20, 30], { gate: 9 }, change), rejectedOf(hub, 'gate')]).toEqual([[], expected]);
  }
  await tree.sendAs('gate', encodeCbor('text'));
  expect(await report('gate', [20, 30], { gate: 2 })).toEqual(['20-30 n=2 1/1 r1']);
});

test('a child with other windows is left out, and the coverage shows it', async () => {
  const sql = COUNTS.replace('RANGE 10', 'RANGE 20');
  const tree = await startTapped(COUNTS, {
    hub: over(['gate', 'roof']),
    gate: under('hub'),
    roof: { ...under('hub'), sql },
  });
  for (const name of ['gate', 'roof']) await tree.at[name].send(...readings(1));
  await tree.until(18);
  expect(linesOf(tree.at.hub)).toEqual(['0-10 n=1 1/2 r1']);
  expect(tree.at.hub.logs.join()).toMatch(/roof sends stats, which hub defines otherwise/);
});

describe('a span', () => {
  test('takes its gateways out of the windows that it covers, whichever comes first', async () => {
    const { report } = await startRoot(['gate', 'roof']);
    await report('gate', [20, 30], { gate: 1 });
    expect(await report('roof', [20, 30], { roof: 10 })).toEqual(['20-30 n=11 2/2 r2']);
    await report('gate', [30, 40], { gate: 2 });
    expect(await report('gate', [20, 40], { gate: 3 })).toEqual([
      '20-30 n=10 1/2 r3',
      '30-40 delete n=2 0/2 r2',
      '20-40 n=3 1/2 r1',
    ]);
    expect(await report('gate', [60, 80], { gate: 7 })).toEqual(['60-80 n=7 1/2 r1']);
    expect(await report('gate', [60, 70], { gate: 4 })).toEqual([]);
  });

  test('never takes the place of more readings than it has', async () => {
    const { report } = await startRoot();
    await report('gate', [20, 30], { gate: 5 });
    expect(await report('gate', [20, 40], { gate: 3 })).toEqual([]);
  });

  test('is made by a full outbox, so that a long outage loses no reading', async () => {
    const tree = await startTapped(COUNTS, { hub: over(['gate']), gate: under('hub', { outbox: '4KB' }) });
    const { hub, gate } = tree.at;
    tree.network.unplug('gate');
    for (let round = 0; round < 50; round++) {
      await gate.send(...readings(2));
      await tree.pass(10);
    }
    tree.network.heal();
    await tree.pass(20);
    const stats = hub.results.filter(({ query }) => query === 'stats');
    expect(stats.reduce((total, { row }) => total + row.n, 0)).toBe(100);
    expect(stats.some(({ window }) => window.end - window.start > 10_000)).toBe(true);
  });
});

describe('an overlap', () => {
  test('lowers the coverage until the partials come apart', async () => {
    const { hub, report } = await startRoot(['east', 'west']);
    expect(await report('east', [20, 30], { east: 1, gate: 10 })).toEqual(['20-30 n=11 2/3 r1']);
    expect(await report('west', [20, 30], { gate: 10, west: 100 })).toEqual(['20-30 n=110 2/3 r2']);
    expect(hub.status.lanes.partials.overlapping).toBe(1);
    expect(await report('east', [20, 30], { east: 1 })).toEqual(['20-30 n=111 3/3 r3']);
  });

  test('that comes of a failover is undone by asking the parents', async () => {
    const tree = await startTapped(COUNTS, {
      hub: over(['east', 'west']),
      east: { ...under('hub'), children: { names: ['gate'], wait: '2s' } },
      west: { ...under('hub'), children: { names: ['gate'], wait: '2s' } },
      gate: under('east', { fallback: { to: 'west', after: '2s' } }),
    });
    const { hub, east, west, gate } = tree.at;
    for (const [index, node] of [east, west, gate].entries()) await node.send(...readings(10 ** index));
    tree.network.partition('east', 'hub');
    tree.network.partition('west', 'hub');
    await tree.until(15);
    tree.network.partition('gate', 'east');
    await tree.until(70);
    tree.network.heal();
    await tree.until(130);
    const lines = linesOf(hub).filter((line) => line.startsWith('0-10 '));
    expect(lines.at(-1)).toMatch(/n=111 3\/3/);
    expect(lines.filter((line) => !/n=(1|10) 1\/3|n=(11|101|110) 2\/3|n=111 3\/3/.test(line))).toEqual([]);
    const sets = tree.partials.map(({ body }) => decodePartial(body)).filter(({ end }) => end === START_MS + 10_000);
    const names = sets.map(({ contributors }) => contributors.map(({ name }) => name).join());
    expect(names).toEqual(expect.arrayContaining(['east,gate', 'gate,west']));
    expect(hub.status.lanes.partials.overlapping).toBe(0);
  });
});
