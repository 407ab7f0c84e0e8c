import { expect, onTestFinished, test, vi } from 'vitest';
import { Parents } from '../../../../gateway/tree/links/parents.ts';
import { startTree } from '../../../support/tree.js';

const SQL = `CREATE STREAM R (sensor INT, temp REAL) KEY sensor;
  CREATE STREAM hot AS SELECT * FROM R WHERE temp > 30;
  CREATE VIEW latest AS SELECT * FROM R [PARTITION BY sensor ROWS 1];
  CREATE ALERT warm BY sensor AS SELECT * FROM R FIRE WHEN temp > 30`;
const QUERY_IN = { rows: 'hot', views: 'latest', alerts: 'warm' };
const PAIR = {
  hub: { inputs: [], children: { names: ['gate', 'roof'] } },
  gate: { uplink: { to: 'hub', queries: ['hot', 'latest'] } },
};

/** Until it is undone, each body that is posted in the lane has these fields in place of its own. */
function spoil(lane, fields) {
  const { post } = Parents.prototype;
  const spy = vi.spyOn(Parents.prototype, 'post').mockImplementation(function (parcel) {
    post.call(this, parcel.lane === lane ? { ...parcel, body: { ...parcel.body, ...fields } } : parcel);
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

test.each([
  ['alerts', 'malformed', { alerts: [{ id: 7 }] }],
  ['alerts', 'stranger', { origin: 'roof' }],
  ['rows', 'stranger', { origin: 'hub' }],
  ['rows', 'stranger', { by: 'roof', gap: { start: 0, end: 1, dropped: 1 } }],
  ['rows', 'malformed', { rows: [[0, 1]] }],
  ['rows', 'malformed', { rows: [[0, 1, 'warm']] }],
  ['rows', 'malformed', { rows: [['noon', 1, 35]], plan: 'another' }],
  ['views', 'stranger', { origin: 'cellar' }],
  ['views', 'malformed', { rows: [[0, {}, 35]] }],
  ['views', 'mismatch', { query: 'hot' }],
])('a body in %s that is counted as %s costs nothing else: %j', async (lane, reason, fields) => {
  const tree = await startTree(SQL, PAIR);
  const { hub, gate } = tree.at;
  const told = () => hub.results.filter(({ query }) => query === QUERY_IN[lane]).map(({ row }) => row.sensor);
  await tree.pass(2);
  const undo = spoil(lane, fields);
  await gate.send({ sensor: 1, temp: 35 });
  await tree.pass(3);
  expect(hub.status.children.each[0].rejected).toEqual({ [reason]: 1 });
  expect(told()).toEqual([]);
  undo();
  await gate.send({ sensor: 2, temp: 35 });
  await tree.pass(3);
  expect(told()).toContain(2);
});
