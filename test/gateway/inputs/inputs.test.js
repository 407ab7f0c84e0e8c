/** What inputs remember through a restart. */
import { describe, expect, test } from 'vitest';
import { NBIRTH, NDATA, NDEATH } from '../../support/sparkplug.js';
import { startSite, subscription } from './site.js';

const ENDS = ['crash', 'restart'];

test('an input keeps its id when the list is reordered or its topic is edited, and a gateway of another name has others', async () => {
  const listing = (...topics) => `inputs: [${topics.map((topic) => subscription('R', topic))}]`;
  const idsOf = ({ inputs }) => inputs.map(({ memory }) => memory.id);
  const site = await startSite('CREATE STREAM R (n INT)', listing('a', 'b'));
  await site.clock.pass(2000);
  const [a, b] = idsOf(site);
  expect(idsOf(await site.crash(0, listing('b', 'a')))).toEqual([b, a]);
  expect(idsOf(await site.crash(0, listing('c', 'a')))).toEqual([b, a]);
  expect(new Set([a, b, ...idsOf(await site.crash(0, `name: twin\n${listing('a', 'b')}`))]).size).toBe(4);
});

describe('presence', () => {
  const QUERIES = `CREATE STREAM Moves (tag TEXT, zone TEXT, event TEXT, direction TEXT, reads INT);
    CREATE STREAM copy AS SELECT * FROM Moves`;
  const configOf = (more = '') =>
    `inputs: [${subscription('Moves', 'r/{reader}', `presence: { zones: { dock: [r1/1, r1/2] }, leaveAfter: 10s, ${more} }`)}]`;
  const moves = ({ sent }) => sent[0].map(({ row }) => Object.values(row).join(' '));
  const read = (site, tag, antenna = 1) => site.publish('r/r1', { tag, antenna });

  async function watching(starting) {
    const site = await starting;
    site.inputs[0].onStatus({ isUp: true });
    return site;
  }

  test.each(ENDS)(
    'after a %s a tag neither arrives again nor leaves for the downtime, and its visit goes on',
    async (end) => {
      const before = await watching(startSite(QUERIES, configOf()));
      for (const antenna of [1, 2]) {
        for (const tag of ['AA', 'BB']) read(before, tag, antenna);
        await before.clock.pass(500);
      }
      await before.clock.pass(3000);
      expect(moves(before)).toEqual(['AA dock arrive in 2', 'BB dock arrive in 2']);

      const after = await before[end](3_600_000);
      await after.clock.pass(20_000);
      await watching(after);
      await after.clock.pass(9000);
      read(after, 'AA', 2);
      await after.clock.pass(500);
      expect(moves(after)).toEqual([]);
      await after.clock.pass(12_000);
      expect(moves(after)).toEqual(['BB dock leave in 2', 'AA dock leave in 3']);

      const last = await watching(after[end]());
      await last.clock.pass(20_000);
      expect(moves(last)).toEqual([]);
    },
  );

  test('a read that was committed before it had settled still arrives', async () => {
    const before = await watching(startSite(QUERIES, configOf('settle: 5s')));
    read(before, 'AA');
    await before.clock.pass(2000);
    const after = await watching(before.crash(1000));
    await after.clock.pass(3000);
    expect([moves(before), moves(after)]).toEqual([[], ['AA dock arrive  1']]);
  });

  test('a reader with a heartbeat has to be heard again before its tags can leave', async () => {
    const before = await watching(startSite(QUERIES, configOf('heartbeat: 30s')));
    read(before, 'AA');
    await before.clock.pass(3000);
    const after = await watching(before.crash());
    await after.clock.pass(60_000);
    expect(moves(after)).toEqual([]);
  });
});

test.each(ENDS)('after a %s, Sparkplug data is read by the birth from before, until the death', async (end) => {
  const queries = 'CREATE STREAM R (temp REAL, rssi INT); CREATE STREAM copy AS SELECT * FROM R';
  const hear = async (site, type, payload) => {
    site.inputs[0].onFrame(payload, `spBv1.0/plant/${type}/edge`);
    await site.clock.pass(2500);
  };
  const first = await startSite(queries, `inputs: [${subscription('R', 'spBv1.0/#', 'format: sparkplug')}]`);
  await hear(first, 'NBIRTH', NBIRTH);
  const second = await first[end]();
  await hear(second, 'NDATA', NDATA);
  await hear(second, 'NDEATH', NDEATH);
  const third = await second[end]();
  await hear(third, 'NDATA', NDATA);
  expect(second.sent[0].map(({ row }) => row)).toEqual([{ temp: 22.25, rssi: -60 }]);
  expect([third.sent[0], third.inputs[0].rejected.counts]).toEqual([[], { 'no-birth': 1 }]);
});
