import { expect, test } from 'vitest';
import { Batch, compile, drawPlans, Engine, explain } from '../../../runtime/index.ts';
import { asBag, READINGS, refusalOf } from '../../support/engine.js';

const SITES = 'CREATE TABLE Sites (sensor INT PRIMARY KEY, region TEXT, gain REAL);';
const view = (select) => `${SITES} CREATE VIEW v AS ${select}`;

test('a plan is drawn with its filters pushed down, its unused columns dropped, and its store shared', () => {
  const program = compile(`${READINGS} ${SITES}
    CREATE VIEW east AS SELECT MAX(temp) AS peak FROM R [RANGE 1 HOUR] r, Sites s
      WHERE r.sensor = s.sensor AND region = 'east' AND temp > 0;
    CREATE STREAM recent AS SELECT temp FROM R [RANGE 1 MINUTE]`);
  expect(drawPlans(program)).toMatchInlineSnapshot(`
    "view east
      net #1: changes  [holds one instant's changes]
      group #2: MAX(r.temp)  [holds each group's operands]
      join #3: hashed on r.sensor = s.sensor  [holds each input's distinct rows; a queue for each input]
      ├─ project #4: sensor, temp
      │  filter #5: temp > 0
      │  window #6: last 1 h
      │  store #7  [holds rows, for the longest window on it]
      │  source #8: R  [holds a reorder queue]
      └─ project #9: sensor
         filter #10: region = 'east'
         table #11: Sites  [holds its rows]
      memory: not bounded, so it runs under the budget; window (last 1 h) has no bound: declare RATE n PER SECOND on R, or add a SLIDE so that an aggregate keeps summaries in place of rows

    stream recent
      stream #12
      net #13: rows gained  [holds one instant's changes]
      project #14: temp
      window #15: last 1 min
      store #7  (shared)
      memory: not bounded, so it runs under the budget; window (last 1 min) has no bound: declare RATE n PER SECOND on R, or add a SLIDE so that an aggregate keeps summaries in place of rows
    "
  `);
});

test('equal steps have one id, whatever their names', () => {
  const [first, second] = explain(
    compile(`${READINGS} CREATE VIEW a AS SELECT sensor, MAX(temp) AS x FROM R [ROWS 5] GROUP BY sensor;
      CREATE VIEW b AS SELECT q.Sensor, max(q.temp) AS y FROM r [SIZE 5 ADVANCE 1 TUPLES] q GROUP BY 1`),
  );
  expect(second.plan.id).toBe(first.plan.id);
});

test('a long chain of views that each read the last twice is planned, explained and run without blowing up', () => {
  const layers = Array.from(
    { length: 40 },
    (_, index) => `CREATE VIEW v${index + 1} AS SELECT a.x FROM v${index} a JOIN v${index} b ON a.x = b.x;`,
  );
  const program = compile(`${READINGS} CREATE VIEW v0 AS SELECT temp AS x FROM R [ROWS 1]; ${layers.join('')}`);
  const engine = new Engine(program, { onResult() {} });
  engine.insert('R', { temp: 4, time: 1 });
  engine.finish();
  expect(engine.ask('SELECT * FROM v40').results.map(({ row }) => row.x)).toEqual([4]);
  expect(drawPlans(program).split('\n').length).toBeLessThan(1000);
});

test('reordering filters and probes changes no result', () => {
  const program = compile(`${READINGS}
    CREATE VIEW v AS SELECT COUNT(*) FROM R [ROWS 20] a, R [ROWS 30] b, R [ROWS 40] c
    WHERE a.sensor = b.sensor AND a.temp = c.temp AND b.time < c.time AND a.sensor < 9 AND a.temp < 9`);
  const run = (isAdaptive) => {
    const results = [];
    const batch = new Batch(program.streams[0], 6000);
    for (let time = 0; time < 6000; time++)
      batch.append([...(time < 3000 ? [time % 2, time % 23] : [time % 23, time % 2]), null, time]);
    const engine = new Engine(program, { onResult: (result) => results.push(result), isAdaptive });
    engine.push(batch);
    engine.finish();
    return asBag(results);
  };
  expect(run(true).length).toBeGreaterThan(1000);
  expect(run(true)).toEqual(run(false));
});

test.each([
  ['SELECT sensor FROM R, Sites', 'ambiguous-name', 'R.sensor or Sites.sensor'],
  ['SELECT 1 FROM R, R', 'duplicate-name', 'AS'],
  ['SELECT 1 FROM Sites [ROWS 1]', 'wrong-type', 'ISTREAM'],
  ['SELECT 1 FROM R FULL JOIN Sites ON TRUE', 'unsupported', 'LEFT JOIN'],
  ['SELECT 1 FROM R WHERE sensor IN (SELECT * FROM Sites)', 'wrong-operands', 'EXISTS'],
  ['SELECT temp FROM R UNION SELECT * FROM Sites', 'wrong-operands', 'same columns'],
  ['SELECT temp FROM R UNION SELECT region FROM Sites', 'wrong-type', 'quotes'],
  ['SELECT NOW - time FROM R', 'unsupported', 'NOW - 1 HOUR'],
  ['SELECT temp FROM R WHERE NOW % 1000 = 0', 'unsupported', 'NOW - 1 HOUR'],
  ['SELECT 1 FROM Sites LEFT JOIN R ON time > NOW - gain', 'unsupported', 'WHERE'],
  ['SELECT (SELECT 1 FROM (SELECT 1 FROM Sites WHERE gain = temp)) FROM R', 'unsupported', 'move'],
  ['SELECT (SELECT MAX(temp) FROM Sites) FROM R', 'unsupported', 'FROM'],
  ['SELECT site FROM R GROUP BY site HAVING EXISTS (SELECT 1 FROM Sites WHERE gain = temp)', 'not-grouped', 'GROUP BY'],
  ['SELECT LAST(gain) FROM Sites', 'unsupported', 'stream'],
  ['SELECT INCREASE(temp) FROM R, Sites GROUP BY region', 'unsupported', 'PARTITION BY'],
  ['SELECT SUM(temp) OVER (PARTITION BY sensor) FROM R', 'unsupported', 'GROUP BY'],
  ['SELECT LAG(temp) OVER (ORDER BY temp) FROM R', 'unsupported', 'ORDER BY'],
  ['SELECT PERCENTILE(temp, 95) FROM R', 'wrong-operands', '0.95'],
  ['SELECT COUNT(*) FROM R [RANGE 1 HOUR] FILL NULL', 'unsupported', 'remove'],
  ["SELECT 1 FROM R [RANGE 1 HOUR SLIDE 1 HOUR ZONE 'UTC']", 'bad-duration', 'no zone'],
  ["SELECT 1 FROM R [TODAY ZONE 'Europe/Prag']", 'unknown-time-zone', 'Europe/Prague'],
  ["SELECT DATE_TRUNC('huor', time) FROM R", 'wrong-operands', 'hour'],
  ['ISTREAM (SELECT 1 FROM R)', 'syntax', 'CREATE STREAM'],
])('%s is refused with its reason', (select, code, mend) => {
  expect(refusalOf(view(select))).toMatchObject({ code, hint: expect.stringContaining(mend), span: expect.anything() });
});

test.each([
  ['nested subqueries', `${'SELECT ('.repeat(2000)}SELECT 1${')'.repeat(2000)}`],
  ['nested FROMs', `${'SELECT * FROM ('.repeat(2000)}SELECT 1${')'.repeat(2000)}`],
  ['brackets around a query', `SELECT ${'('.repeat(50_000)}SELECT 1${')'.repeat(50_000)}`],
  ['joins', `SELECT 1 FROM ${Array.from({ length: 5000 }, (_, index) => `R r${index}`)}`],
  ['unions', new Array(5000).fill('SELECT 1').join(' UNION ')],
  ['subqueries side by side', `SELECT 1 IN (${new Array(5000).fill('(SELECT 1)')})`],
])('too many %s are refused', (_, select) => {
  expect(refusalOf(view(select)).code).toBe('too-large');
});
