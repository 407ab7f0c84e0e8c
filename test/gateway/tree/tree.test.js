/** Whole gateways: who is expected where, and what is made of cards that are not what they were. */
import { describe, expect, test } from 'vitest';
import { describeTree } from '../../../gateway/tree/status.ts';
import { START_MS, startTree } from '../../support/tree.js';

const SQL = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE STREAM counts AS SELECT COUNT(*) AS n FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS];
  CREATE STREAM peaks AS SELECT MAX(temp) AS peak FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS];
  CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 30`;

const under = (to, more) => ({ uplink: { to, queries: ['counts'], ...more } });
const over = (...names) => ({ children: { names } });
const root = (...names) => ({ inputs: [], ...over(...names) });
const childOf = (node, name) => node.status.children.each.find((child) => child.name === name);
const reasonsOf = (node, name) => childOf(node, name).problems.map(({ reason }) => reason);
const alarms = ({ results }) => results.filter(({ query }) => query === 'hot').map(({ row }) => row.sensor);

async function restart(node, change = {}) {
  await node.stop();
  node.config = { ...node.config, ...change };
  await node.start();
  await node.tree.pass(1);
}

describe('membership', () => {
  const threeTiers = () =>
    startTree(SQL, {
      hub: root('mid', 'roof'),
      mid: { inputs: [], ...under('hub', { queries: ['counts', 'peaks'] }), ...over('gate', 'dock') },
      roof: under('hub'),
      gate: under('mid', { queries: ['counts', 'peaks'] }),
      dock: under('mid'),
    });

  test('the root expects each gateway with inputs that sends a query, and remembers them', async () => {
    const { at, network } = await threeTiers();
    expect(at.hub.status.expected).toEqual({ counts: 3, peaks: 1 });
    network.unplug('hub');
    await at.hub.crash();
    await at.hub.start();
    expect(at.hub.status.expected).toEqual({ counts: 3, peaks: 1 });
  });

  test('gateways join and leave at any depth', async () => {
    const tree = await threeTiers();
    const { hub, mid, dock } = tree.at;
    await dock.stop();
    await restart(mid, over('gate', 'yard', 'shed'));
    await tree.add('yard', under('mid')).start();
    await tree.pass(1);
    expect(childOf(hub, 'mid').members).toEqual(['gate', 'yard', 'shed']);
    await restart(hub, over('roof'));
    expect(hub.status.expected).toEqual({ counts: 1 });
    expect(hub.status.children.rejected).toEqual({});
    await tree.pass(40);
    expect(hub.status.children.rejected.unlisted).toBeGreaterThan(0);
  });

  test('the root gathers all that it might be sent, until every child has said what it sends', async () => {
    const tree = await startTree(SQL, { hub: over('gate') });
    expect(tree.at.hub.status.expected).toEqual({ counts: 2, peaks: 2 });
    await tree.add('gate', under('hub')).start();
    await tree.pass(1);
    expect(tree.at.hub.status.expected).toEqual({ counts: 2 });
  });

  test.each([
    ['its partials', ['total'], { total: [[3]], doubled: [[6]], last: [[1, 20]] }],
    [
      'its editions',
      ['last'],
      {
        total: [[1]],
        doubled: [[2]],
        last: [
          [1, 20],
          [2, 21],
        ],
      },
    ],
  ])("what a root has said of its views adds up, after a child's first word of %s", async (_, queries, expected) => {
    const sql = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time KEY sensor;
      CREATE VIEW total AS SELECT COUNT(*) AS n FROM R [RANGE 1 MINUTE SLIDE 10 SECONDS];
      CREATE VIEW doubled AS SELECT 2 * n AS n FROM total;
      CREATE VIEW last AS SELECT sensor, temp FROM R [PARTITION BY sensor ROWS 1]`;
    const tree = await startTree(sql, { hub: over('gate') });
    const { hub } = tree.at;
    await hub.send({ sensor: 1, temp: 20 });
    await tree.pass(19);
    expect(hub.results.findLast(({ query }) => query === 'total').coverage).toMatchObject({ heard: 1, expected: 2 });
    const gate = await tree.add('gate', under('hub', { queries })).start();
    await gate.send({ sensor: 2, temp: 22 }, { sensor: 2, temp: 21 });
    await tree.pass(20);
    const held = { total: [], doubled: [], last: [] };
    for (const { query, op, row } of hub.results) {
      const place = held[query].findIndex((values) => values.join() === Object.values(row).join());
      if (op === 'insert') held[query].push(Object.values(row));
      else expect(held[query].splice(place >>> 0, 1)).toHaveLength(1);
    }
    expect(held).toEqual(expected);
  });

  test('a fallback expects a child only while it is in use, and the root counts it once', async () => {
    const tree = await startTree(SQL, {
      hub: root('east', 'west'),
      east: { ...under('hub'), ...over('gate') },
      west: { ...under('hub'), ...over('gate') },
      gate: under('east', { fallback: { to: 'west', after: '2s' } }),
    });
    const counts = () => ['hub', 'west'].map((name) => tree.at[name].status.expected.counts);
    expect(counts()).toEqual([3, 1]);
    await tree.at.east.crash();
    await tree.pass(4);
    expect(counts()).toEqual([3, 2]);
    await tree.at.east.start();
    await tree.pass(5);
    expect(counts()).toEqual([3, 1]);
  });

  test('a standby root may be on another broker', async () => {
    const url = 'mqtt://standby';
    const tree = await startTree(SQL, {
      hub: root('gate'),
      spare: { inputs: [], children: { names: ['gate'], url } },
      gate: under('hub', { fallback: { to: 'spare', url, after: '1s' } }),
    });
    tree.network.unplug('mqtt://broker');
    await tree.at.gate.send({ sensor: 1, temp: 40 });
    await tree.pass(2);
    expect(alarms(tree.at.spare)).toEqual([1]);
  });

  test('a loop is reported, carries nothing, and falls quiet', async () => {
    const tree = await startTree(SQL, {
      a: { ...under('b'), ...over('c', 'leaf') },
      b: { ...under('c'), ...over('a') },
      c: { ...under('a'), ...over('b') },
      leaf: under('a'),
    });
    const { a, b } = tree.at;
    await tree.pass(5);
    expect(a.logs.join()).toMatch(/loop, from a to b to c to a/);
    await restart(a, over('c'));
    await tree.at.leaf.stop();
    await tree.pass(5);
    expect(childOf(b, 'a').members.sort()).toEqual(['a', 'b', 'c']);
    tree.network.receivedBytes.clear();
    await tree.pass(60);
    expect(tree.network.receivedBytes.get('b')).toBeLessThan(300);
  });

  test("two that are each other's fallback make no loop", async () => {
    const tree = await startTree(SQL, {
      hub: root('a', 'b'),
      a: { ...under('hub', { fallback: { to: 'b', after: '1s' } }), ...over('b') },
      b: { ...under('hub', { fallback: { to: 'a', after: '1s' } }), ...over('a') },
    });
    await tree.at.hub.crash();
    await tree.pass(5);
    await tree.at.a.send({ sensor: 1, temp: 40 });
    await tree.pass(5);
    await tree.at.hub.start();
    await tree.pass(10);
    expect(alarms(tree.at.hub)).toEqual([1]);
    for (const name of 'ab') expect(tree.at[name].status.uplink.parents[0].isInUse).toBe(true);
  });
});

describe('a query that does not fit', () => {
  test('is reported while its definitions differ', async () => {
    const sql = SQL.replace('COUNT(*) AS n FROM R [RANGE 10', 'COUNT(*) AS n FROM R [RANGE 20');
    const { at } = await startTree(SQL, { hub: root('gate'), gate: { ...under('hub'), sql } });
    expect(at.hub.logs.join()).toMatch(/gate sends counts, which hub defines otherwise/);
    expect([reasonsOf(at.hub, 'gate'), at.hub.status.expected]).toEqual([['mismatch'], { counts: 1 }]);
    await restart(at.gate, { sql: SQL });
    expect(reasonsOf(at.hub, 'gate')).toEqual([]);
  });

  test('is reported by a middle tier that does not pass it on', async () => {
    const { at } = await startTree(SQL, {
      mid: { ...under('hub'), ...over('gate') },
      gate: under('mid', { queries: ['peaks'] }),
    });
    expect(childOf(at.mid, 'gate').problems).toEqual([
      {
        reason: 'not-passed-on',
        message: 'gate sends peaks, which mid does not pass on; add it to uplink.queries on mid',
      },
    ]);
  });

  test('is no longer offered once the API has dropped it', async () => {
    const tree = await startTree(SQL, { hub: root('gate'), gate: under('hub') });
    tree.at.gate.desk.execute('DROP counts');
    await tree.pass(1);
    expect(childOf(tree.at.hub, 'gate').queries).toEqual([]);
  });
});

describe("a child's card", () => {
  const pair = (options) => startTree(SQL, { hub: root('gate'), gate: under('hub') }, options);

  test('is not doubted for restarts, though old hellos come after new ones', async () => {
    const tree = await pair({ weather: { delayMs: [1, 8000], duplication: 0.5 } });
    for (let round = 0; round < 8; round++) {
      await tree.at.gate.crash();
      await tree.at.gate.start();
      await tree.pass(round);
    }
    await tree.pass(60);
    expect(childOf(tree.at.hub, 'gate')).toMatchObject({ problems: [], isSilent: false });
    expect(tree.at.gate.status.epoch).toBe(tree.at.hub.status.epoch);
  });

  test.for([0, -86_400_000])(
    'is known to be wiped, and has a greater epoch, with its clock out by %i',
    async (skewMs) => {
      const tree = await pair();
      const { gate, hub } = tree.at;
      const { epoch } = gate.status;
      await gate.crash();
      Object.assign(gate, { skewMs }).wipe();
      await gate.start();
      await tree.pass(1);
      expect(reasonsOf(hub, 'gate')).toEqual(['wiped']);
      expect(hub.logs.join()).toMatch(/gate has a new store/);
      expect(gate.status.epoch).toBeGreaterThan(epoch);
    },
  );

  test('that is wiped does not undo a window that the root has in full', async () => {
    const tree = await pair();
    const { gate, hub } = tree.at;
    await tree.pass(11);
    await gate.send({ temp: 1 }, { temp: 2 }, { temp: 3 });
    await tree.pass(20);
    await gate.crash();
    // With no clock of its own, it lives through that window again.
    Object.assign(gate, { skewMs: -25_000 }).wipe();
    await gate.start();
    await tree.pass(40);
    const told = hub.results.filter(({ query, window }) => query === 'counts' && window.end === START_MS + 20_000);
    expect([reasonsOf(hub, 'gate'), told.at(-1).row]).toEqual([['wiped'], { n: 3 }]);
  });

  test('is not missed where there is none', async () => {
    const { at } = await startTree(SQL, { hub: root('gate'), gate: { ...under('hub'), data: false } });
    await restart(at.gate);
    expect(reasonsOf(at.hub, 'gate')).toEqual([]);
  });

  test.for([
    ['its count of starts', (gate) => restart(gate)],
    ['its parcels', (gate) => gate.tree.pass(30)],
  ])('is known to be an old copy by %s, and takes a new epoch', async ([, goOn]) => {
    const tree = await pair();
    const { gate, hub } = tree.at;
    const [copy, { epoch }] = [gate.copyCard(), gate.status];
    await goOn(gate);
    await gate.crash();
    await restart(hub);
    await Object.assign(gate, { folder: copy }).start();
    await gate.send({ sensor: 1, temp: 40 });
    await tree.pass(1);
    expect([reasonsOf(hub, 'gate'), alarms(hub)]).toEqual([['restored'], [1]]);
    expect(gate.status.epoch).toBeGreaterThan(epoch);
    await restart(gate);
    expect(childOf(hub, 'gate').rejected).toEqual({ restored: 1 });
  });

  test('is known to share its name with another card', async () => {
    const tree = await pair();
    await tree.add('twin', tree.at.gate.config).start();
    await tree.pass(40);
    expect(reasonsOf(tree.at.hub, 'gate')).toEqual(['clone']);
  });

  test('is known to be cloned while both run, and the alarms of both are heard', async () => {
    const tree = await pair();
    const { gate, hub } = tree.at;
    const twin = await gate.clone('twin').start();
    await tree.pass(40);
    await gate.send({ sensor: 1, temp: 40 });
    await twin.send({ sensor: 2, temp: 40 });
    await tree.pass(5);
    expect([reasonsOf(hub, 'gate'), alarms(hub)]).toEqual([['clone'], [1, 2]]);
    expect(twin.status.epoch).not.toBe(gate.status.epoch);
    await twin.stop();
    await tree.pass(180);
    expect(reasonsOf(hub, 'gate')).toEqual([]);
  });
});

test('a stop hands over what waits and leaves no timer, and does not wait long for a dead parent', async () => {
  const tree = await startTree(SQL, { hub: root('gate', 'roof'), gate: under('hub'), roof: under('hub') });
  const { hub, gate, roof } = tree.at;
  await gate.send({ sensor: 1, temp: 40 });
  await gate.stop();
  expect(alarms(hub)).toEqual([1]);
  await hub.stop();
  await roof.send({ sensor: 2, temp: 40 });
  const startMs = tree.clock.monotonicMs;
  await roof.stop();
  expect(tree.clock.monotonicMs - startMs).toBeLessThan(2500);
  expect(tree.clock.timerCount).toBe(0);
});

test('the status tells of the parents, the outbox and each child', async () => {
  const tree = await startTree(SQL, {
    mid: { ...under('hub', { fallback: 'spare' }), ...over('gate', 'roof') },
    gate: under('mid'),
  });
  await tree.pass(65);
  const lines = describeTree(tree.at.mid.status);
  expect(lines.slice(0, 8)).toEqual([
    'parent hub: in use, not heard yet',
    'fallback spare: not in use, not heard yet',
    expect.stringMatching(/^sends alerts, counts: /),
    expect.stringMatching(/^outbox: \d+ parcels waiting in .*, the oldest from 2023/),
    expect.stringMatching(/^children: .* received$/),
    expect.stringMatching(/^child gate: last heard 2023.*, sends alerts, counts for 1 gateway$/),
    'child roof: SILENT, not heard yet',
    'counts is expected from 3 gateways',
  ]);
  expect(lines).toContainEqual(expect.stringMatching(/^partials: [\d.]+ K?B of 102 MB in the store/));
  expect(describeTree({ expected: {}, lanes: { rows: { rowsPosted: 1200, rowsTaken: 0 }, views: {} } })).toEqual([
    'rows: 1,200 rows posted',
  ]);
});
