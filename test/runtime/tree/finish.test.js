import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canFinish, finish } from '../../../runtime/tree/finish.ts';
import { EVERY_MINUTE, leafOf, rootOf, stateOf } from '../../support/engines.js';

const BY_SITE = `FROM R ${EVERY_MINUTE} GROUP BY site`;
const declarations =
  'CREATE STREAM R (sensor INT, temp REAL, site TEXT, time TIMESTAMP) TIME BY time KEY site LIMIT 3;';

test.each([
  `SELECT site, AVG(temp) * 2 AS twice, NOW AS at ${BY_SITE} HAVING COUNT(*) > 1`,
  `SELECT site, MAX(temp) AS peak ${BY_SITE} ORDER BY peak DESC LIMIT 2`,
  `SELECT DISTINCT COUNT(*) AS n ${BY_SITE} ORDER BY n`,
  `SELECT site, SAMPLE(temp, 1) AS one, HISTOGRAM(temp, 0, 4, 200) AS bins ${BY_SITE}`,
  `SELECT COUNT(*) AS n, SUM(temp) AS total FROM R [RANGE 150 SECONDS SLIDE 1 MINUTE]`,
])('it gives what the engine does for %s', (select) => {
  const sql = `CREATE STREAM q AS ${select}`;
  const reading = fc.record({
    second: fc.integer({ min: 10, max: 239 }),
    temp: fc.nat(3),
    site: fc.constantFrom(...'abcde'),
  });
  const property = fc.property(fc.array(reading, { maxLength: 30 }), fc.boolean(), (readings, startsLate) => {
    const leaf = leafOf(sql, { declarations, startSeconds: startsLate ? 10 : 0 });
    const root = rootOf(sql, { declarations, startSeconds: 5 });
    for (const { second, ...fields } of readings.toSorted((a, b) => a.second - b.second)) leaf.at(second, fields);
    for (const state of leaf.until(300).windows) {
      root.deliver(state);
      expect(finish(root.engine.program, 'q', root.merged([state]))).toEqual(root.results.splice(0));
    }
  });
  fc.assert(property, { seed: 7, numRuns: 15 });
});

test.each([
  `CREATE VIEW q AS SELECT site, COUNT(*) ${BY_SITE}`,
  `CREATE ALERT q BY site AS SELECT site, COUNT(*) AS n ${BY_SITE} FIRE WHEN n > 1`,
  `CREATE STREAM q AS ISTREAM (SELECT site, COUNT(*) ${BY_SITE})`,
  `CREATE STREAM q AS SELECT site, COUNT(*) ${BY_SITE} FILL PREVIOUS`,
  `CREATE TABLE T (most INT); CREATE STREAM q AS SELECT site ${BY_SITE} HAVING COUNT(*) > (SELECT MAX(most) FROM T)`,
])('it needs more than one window for %s', (sql) => {
  const { engine } = rootOf(sql);
  expect([engine.gathers('q'), canFinish(engine.program, 'q')]).toEqual([true, false]);
  expect(finish(engine.program, 'q', stateOf(sql, 60, {}))).toBeUndefined();
});

test('it gives nothing for a query that is not gathered, or a malformed state', () => {
  const sql = `CREATE STREAM q AS SELECT site, COUNT(*) ${BY_SITE}`;
  const state = stateOf(sql, 60, {});
  expect(finish(leafOf(sql).engine.program, 'q', state)).toBeUndefined();
  expect(finish(rootOf(sql).engine.program, 'q', { ...state, groups: [{ key: [null], states: [] }] })).toBeUndefined();
});
