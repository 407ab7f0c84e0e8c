import { describe, expect, test } from 'vitest';
import { Engine } from '../../../runtime/index.ts';
import { problemOf } from '../../support/engine.js';
import { feed, retained, withHistory } from '../../support/history.js';

const QUERIES = `${retained('1 DAY')}
  CREATE STREAM minutes RETAIN 1 DAY AS SELECT sensor, MAX(temp) AS peak FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor;
  CREATE VIEW latest AS SELECT sensor, temp FROM R [PARTITION BY sensor ROWS 1];
  CREATE VIEW cold AS SELECT sensor, time FROM R WHERE temp = 0;`;

function unordered(answer) {
  return { ...answer, results: answer.results.map((result) => JSON.stringify(result)).sort() };
}

test('a question of history has the answer that it would have from memory', () => {
  const { engine } = withHistory(QUERIES).feed(0, 4000);
  const twin = new Engine(QUERIES, { onResult() {} });
  feed(twin, 0, 4000);
  for (const question of [
    'SELECT COUNT(*), SUM(temp), MIN(time), MAX(site) FROM R',
    'SELECT sensor, SUM(temp), MEDIAN(temp), COUNT(DISTINCT site) FROM R [RANGE 1 HOUR] GROUP BY sensor',
    'SELECT site, MIN(temp), MAX(temp) FROM R [RANGE 10 SECONDS DELAY 30 MINUTES] GROUP BY site',
    'SELECT sensor, FIRST(temp), LAST(temp) FROM R [RANGE 7 MINUTES SLIDE 3 MINUTES] GROUP BY sensor',
    'SELECT COUNT(*) FROM R [TODAY]',
    'SELECT COUNT(*) FROM R [RANGE 1 MILLISECOND]',
    'SELECT * FROM R [RANGE 3 SECONDS]',
    'SELECT * FROM R [ROWS 4]',
    'SELECT site, temp FROM R [PARTITION BY site ROWS 2]',
    'SELECT DISTINCT site FROM R [RANGE 1 HOUR]',
    'SELECT temp, time FROM R [RANGE 1 HOUR] ORDER BY temp DESC, time LIMIT 5',
    'SELECT sensor, temp - LAG(temp) OVER (PARTITION BY sensor) FROM R [RANGE 2 SECONDS]',
    'SELECT region, SUM(temp) FROM R [RANGE 1 HOUR] r JOIN Sites s ON r.sensor = s.sensor GROUP BY region',
    'SELECT region, COUNT(*) FROM R r LEFT JOIN Sites s ON r.sensor = s.sensor + 1 GROUP BY region',
    'SELECT s.sensor, COUNT(temp) FROM Sites s LEFT JOIN R [RANGE 1 MINUTE] r ON r.sensor = s.sensor + 1 GROUP BY s.sensor',
    'SELECT COUNT(*) FROM R [RANGE 1 HOUR] WHERE temp > (SELECT AVG(temp) FROM R [RANGE 1 MINUTE])',
    'SELECT COUNT(*) FROM R [RANGE 1 HOUR] r JOIN latest l ON r.temp = l.temp',
    'SELECT COUNT(*) FROM R [RANGE 5 MINUTES] r JOIN minutes [RANGE 1 HOUR] m ON r.temp = m.peak',
    'SELECT sensor FROM Sites WHERE sensor NOT IN (SELECT sensor FROM R [RANGE 1 MINUTE] WHERE sensor > 0)',
    'SELECT site FROM R [RANGE 1 HOUR] EXCEPT SELECT site FROM R [RANGE 1 SECOND]',
    'SELECT sensor, COUNT(*) FROM cold WHERE time > NOW - 10 MINUTES GROUP BY sensor',
    'SELECT sensor, SUM(peak) FROM minutes [RANGE 1 HOUR SLIDE 1 HOUR] GROUP BY sensor',
  ])
    expect(unordered(engine.ask(question)), question).toEqual(unordered(twin.ask(question)));
});

describe('in far less memory than its readings take', () => {
  const SMALL = { bytesMax: 1024 * 1024 };

  test('it aggregates, joins a table and finds the top few', () => {
    const { engine } = withHistory(retained('1 DAY')).feed(0, 1000, 100);
    const firstOf = (question) => Object.values(engine.ask(question, SMALL).results[0].row);
    expect(engine.stateBytes).toBeLessThan(200_000);
    expect(firstOf('SELECT COUNT(*), MAX(time) FROM R [RANGE 1 DAY]')).toEqual([100_000, 999_000]);
    expect(firstOf('SELECT MIN(time) FROM R [RANGE 1 DAY]')).toEqual([0]);
    expect(
      firstOf('SELECT COUNT(*), MAX(r.time) FROM R [RANGE 1 DAY] r, Sites s WHERE r.sensor % 3 = s.sensor')[0],
    ).toBe(100_000);
    expect(firstOf('SELECT time FROM R [RANGE 1 DAY] ORDER BY time DESC LIMIT 1')).toEqual([999_000]);
    expect(problemOf(() => engine.ask('SELECT * FROM R', SMALL)).code).toBe('too-large');
  });

  test('a median has bounds', () => {
    const { engine } = withHistory(retained('1 DAY')).feed(0, 1000, 100);
    const question = 'SELECT MEDIAN(time / 10 + sensor) AS middle FROM R [RANGE 1 DAY]';
    const [{ approx }] = engine.ask(question, { bytesMax: 4 * 1024 * 1024 }).results;
    expect(approx.middle.low).toBeLessThanOrEqual(49_999.5);
    expect(approx.middle.high).toBeGreaterThanOrEqual(49_999.5);
  });
});

test('a window that spans downtime is partial', () => {
  const rig = withHistory(retained('1 DAY')).feed(0, 100);
  rig.engine.skip(100_000, { wallMs: 200_000, monotonicMs: 0 });
  rig.feed(200, 300);
  expect(rig.engine.ask('SELECT COUNT(*) FROM R [RANGE 250 SECONDS]').partial).toBe(true);
  expect(rig.engine.ask('SELECT COUNT(*) FROM R [RANGE 50 SECONDS]').partial).toBe(false);
});

test('a derived stream says RETAIN before AS or at its end, and a view cannot', () => {
  const retainMsOf = (sql) => new Engine(`${retained('1 DAY')} ${sql}`, { onResult() {} }).program.queries[0].retainMs;
  expect(retainMsOf('CREATE STREAM d EXACT RETAIN 1 HOUR AS SELECT * FROM R')).toBe(3_600_000);
  expect(retainMsOf('CREATE STREAM d AS SELECT * FROM R RETAIN 1 SECOND')).toBe(1000);
  expect(problemOf(() => retainMsOf('CREATE VIEW d RETAIN 1 HOUR AS SELECT * FROM R')).code).toBe('syntax');
});
