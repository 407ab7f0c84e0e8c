/** Whole gateways: which of them runs an alert, and what an outage does to those of the root. */
import { expect, test } from 'vitest';
import { startTree } from '../../support/tree.js';

const MEANS = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE STREAM means AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS] GROUP BY sensor;`;

const hub = (...names) => ({ inputs: [], children: { names } });
const leaf = (...queries) => ({ uplink: { to: 'hub', queries } });
const resultsOf = ({ results }, name) => results.filter(({ query }) => query === name);

test.each([[[]], [['means']]])('a hub with no inputs does not find them silent, when %j is sent', async (sent) => {
  const tree = await startTree(`${MEANS} CREATE ALERT dead ON R SILENT FOR 15 SECONDS`, {
    hub: hub('gate'),
    gate: leaf(...sent),
  });
  await tree.pass(20);
  await tree.at.hub.crash();
  await tree.at.hub.start();
  await tree.pass(20);
  expect(resultsOf(tree.at.hub, 'dead')).toMatchObject([{ op: 'fire', origin: 'gate' }]);
});

test("a backlog revises a stream and brings a leaf's alert, but does not fire one of the root", async () => {
  const alerts = `CREATE ALERT warm BY sensor AS SELECT * FROM means FIRE WHEN mean > 30;
    CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 30`;
  const tree = await startTree(MEANS + alerts, { hub: hub('gate', 'roof'), gate: leaf('means'), roof: leaf('means') });
  const { at, network } = tree;
  await at.roof.send({ sensor: 2, temp: 20 });
  network.unplug('gate');
  await at.gate.send({ sensor: 1, temp: 40 });
  await tree.pass(45);
  expect(resultsOf(at.gate, 'means')).toMatchObject([{ row: { sensor: 1, mean: 40 } }]);
  network.plugIn('gate');
  await tree.pass(30);
  expect(resultsOf(at.hub, 'means')).toContainEqual(
    expect.objectContaining({ row: { sensor: 1, mean: 40 }, revision: 2 }),
  );
  expect([resultsOf(at.hub, 'hot'), resultsOf(at.hub, 'warm')]).toMatchObject([[{ op: 'fire', origin: 'gate' }], []]);
});
