/** A step that gives way must really give memory back, or others pay for it. */
import { expect, test } from 'vitest';
import { compile, explain } from '../../../runtime/index.ts';
import { audit, KB, START_MS, standing, startEngine, streamR } from '../../support/load.js';

const BUDGET = 512 * KB;
const steady = (index) => [index % 3, 20 + (index % 7), `site ${index}`, index];
const manyKeys = (index) => [index % 10 === 0 ? 1 : 1000 + index, 20 + (index % 7), null, index];
const lossesOf = ({ events }) => events.filter((event) => /restarted|stopped/.test(event));

test.each([
  'SELECT sensor, COUNT(*) AS n, AVG(temp) FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor',
  'SELECT sensor, COUNT(*) AS n, AVG(temp) FROM R GROUP BY sensor',
  'SELECT sensor, MAX(temp) FROM R [RANGE 1 MINUTE] GROUP BY sensor',
])('the room of evicted keys goes to the query that needs it: %s', (query) => {
  const run = startEngine(
    `${streamR()} CREATE VIEW low AS ${query};
     CREATE VIEW high EXACT AS SELECT sensor, COUNT(*) FROM R WHERE temp < 0 GROUP BY sensor`,
    { memoryBytes: BUDGET },
  );
  run.feed(8000, manyKeys).feed(1500, (index) => [index, -1, null, 8000 + index]);
  const keys = standing(
    run
      .until(60_000)
      .of('low')
      .filter(({ time }) => time < START_MS + 60_000 || /SLIDE/.test(query)),
  );
  expect([lossesOf(run), run.of('high').length]).toEqual([[], 1500]);
  expect(keys.filter(({ overflow }) => overflow)).toHaveLength(1);
  expect(keys.length).toBeGreaterThan(400);
});

test('rows that cannot wait out a DELAY enter early, and the queries beside them lose nothing', () => {
  const sql = `${streamR()} CREATE VIEW before AS SELECT AVG(temp) AS mean FROM R [RANGE 5 SECONDS DELAY 10 SECONDS];
    CREATE VIEW peak AS SELECT MAX(temp) FROM R [RANGE 5 SECONDS]`;
  const [run, truth] = [BUDGET, Infinity].map((memoryBytes) =>
    startEngine(sql, { memoryBytes })
      .feed(20_000, steady)
      .feed(60, (index) => [1, 20, null, 20_000 + 1000 * index]),
  );
  expect(run.events).toEqual(['before panes', 'before truncated', 'before exact']);
  expect(run.of('peak')).toEqual(truth.of('peak'));
  expect(audit(run.of('before'), truth.of('before')).wrong.slice(0, 2)).toEqual([]);
  const [during] = standing(run.of('before').filter(({ time }) => time < START_MS + 19_000));
  expect(during).toMatchObject({ row: { mean: expect.closeTo(23, 1) }, partial: true });
});

test('a higher priority is asked to give way before memory is refused', () => {
  const run = startEngine(
    `${streamR()} CREATE VIEW high PRIORITY 9 AS SELECT AVG(temp) FROM R [RANGE 5 SECONDS DELAY 20 SECONDS];
     CREATE VIEW low AS SELECT COUNT(*) FROM (SELECT DISTINCT site FROM R [RANGE 20 SECONDS]) AS sites`,
    { memoryBytes: 2 * BUDGET },
  );
  expect(lossesOf(run.feed(10_000, steady))).toEqual([]);
});

test('room is kept to merge the panes of a group that has far more values than the rest', () => {
  const run = startEngine(
    `${streamR()} CREATE STREAM q AS SELECT sensor, MEDIAN(temp) FROM R [RANGE 20 SECONDS SLIDE 2 SECONDS] GROUP BY sensor`,
    { memoryBytes: BUDGET },
  );
  run.feed(30_000, (index) => [index % 100 === 0 ? 1 + ((index / 100) % 20) : 0, Math.sin(index), null, index]);
  expect(run.events).toEqual(['q synopses']);
});

test('a NULL is marked where the rows that are missing might have had a value', () => {
  const run = startEngine(
    `${streamR('KEY sensor LIMIT 1')} CREATE VIEW q AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 10 SECONDS] GROUP BY sensor`,
  );
  const readings = [
    [1, 20, null, 0],
    [2, 30, null, 9000],
    [2, null, null, 11_000],
  ];
  run.feed(3, (index) => readings[index]).until(12_000);
  expect(run.results.at(-1)).toMatchObject({
    row: { sensor: 2, mean: null },
    approx: { mean: { low: null, high: null, method: 'overflow' } },
  });
});

test('a name for the NULL key does not make the overflow pass for it', () => {
  const run = startEngine(
    `${streamR('KEY site LIMIT 2')} CREATE STREAM q AS SELECT COALESCE(site, 'none') AS place, COUNT(*) AS n
     FROM R [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY site`,
  );
  run.feed(4, (index) => [1, 20, ['north', null, 'south', 'east'][index], index]).until(1000);
  expect(run.results.map(({ row, overflow }) => [row.place, row.n, overflow])).toEqual([
    ['north', 1, undefined],
    ['none', 1, undefined],
    [null, 2, true],
  ]);
});

test('a key that one reading has raised keeps its place in a flood', () => {
  const run = startEngine(
    `${streamR()} CREATE ALERT hot BY sensor AS SELECT sensor, MAX(temp) AS peak
     FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS] GROUP BY sensor FIRE WHEN peak > 50`,
    { memoryBytes: BUDGET },
  );
  const ownReadings = { 0: 99, 19000: 20 };
  run.feed(20_000, (index) => [index in ownReadings ? 1 : 1000 + index, ownReadings[index] ?? 20, null, index]);
  const said = run.until(20_000).of('hot');
  expect([run.events[0], ...said.map(({ op, row }) => `${op} ${row.sensor}`)]).toEqual([
    'hot overflow',
    'fire 1',
    'clear 1',
  ]);
});

test('a SILENT alert stays blind between the readings of a key that it has no place for', () => {
  const run = startEngine(`${streamR('KEY sensor LIMIT 1')} CREATE ALERT quiet BY sensor ON R SILENT FOR 5 MINUTES`);
  for (let second = 0; second < 300; second++) run.feed(1, () => [second % 60 === 1 ? 2 : 1, 20, null, 1000 * second]);
  expect(run.of('weir_blind').map(({ op }) => op)).toEqual(['fire']);
});

test('an outer join of endless streams is told to take a window, and is not called exact after a restart', () => {
  const sql = `${streamR()} CREATE STREAM q AS SELECT a.sensor FROM R a LEFT JOIN R b ON a.sensor = b.sensor WITHIN 1 SECOND`;
  expect(explain(compile(sql))[0].reason).toContain('only an inner join');
  const { events } = startEngine(sql, { memoryBytes: BUDGET }).feed(12_000, (index) => [index, 20, null, index]);
  expect([events.includes('q restarted'), events.includes('q exact')]).toEqual([true, false]);
});
