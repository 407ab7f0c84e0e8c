import { expect, test } from 'vitest';
import { compile } from '../../../runtime/index.ts';
import { flatQueryOf } from '../../../runtime/tree/flat-layout.ts';
import { problemOf, READINGS } from '../../support/engine.js';
import { flatRun } from '../../support/flat-rows.js';

const streamOf = (items, rest = '') =>
  `${READINGS} CREATE STREAM q AS SELECT ${items} FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] ${rest}`;
const readingsOf = (temps, more) => temps.map((temp, index) => ({ sensor: 1, temp, time: 1 + index, ...more }));
const layoutOf = (sql) => flatQueryOf(compile(sql), 'q').layout;

test('a row has its group’s key and named states, which calls on one operand share', () => {
  const sql = streamOf('site, COUNT(*), AVG(temp), SUM(temp), MAX(temp), STDDEV(temp), MEDIAN(temp)', 'GROUP BY site');
  const { rows } = flatRun(sql, readingsOf([10, 12, 12, null], { site: 'a' }), 120_000);
  expect(rows).toHaveLength(2);
  expect(rows[0]).toMatchObject({
    weir_origin: 'north',
    weir_start: 0,
    weir_end: 60_000,
    weir_rows: 1,
    weir_readings: 4,
  });
  expect(Object.fromEntries(Object.entries(rows[0]).filter(([name]) => !name.startsWith('weir_')))).toEqual({
    site: 'a',
    count: 4,
    count_temp: 3,
    sum_temp: 34,
    max_temp: 12,
    pivot_temp: 10,
    distances_temp: 4,
    squares_temp: 8,
    bins_temp: [
      [10, 1],
      [12, 2],
    ],
    error_temp: 0,
  });
  expect(rows[1]).toMatchObject({ weir_end: 120_000, weir_rows: 1, weir_key: null, weir_heard: 1, weir_with_data: 0 });
});

test('each of a sketch’s values is within the stated error of those that it stands for', () => {
  const temps = Array.from({ length: 3000 }, (_, index) => (index - 1000) * 1.37);
  const [{ bins_temp: bins, error_temp: error }] = flatRun(streamOf('MEDIAN(temp)'), readingsOf(temps), 60_000).rows;
  const values = bins.flatMap(([value, count]) => new Array(count).fill(value));
  expect([bins.length < 1000, values.length, error]).toEqual([true, 3000, expect.closeTo(0.005, 4)]);
  expect(temps.filter((temp, rank) => Math.abs(values[rank] - temp) > error * Math.abs(temp))).toEqual([]);
});

test('a sum that has overflowed is spelt out, and an operand that LAG gave is read like any other', () => {
  const [huge] = flatRun(streamOf('SUM(temp)'), readingsOf([1e308, 1e308]), 60_000).rows;
  expect(huge.sum_temp).toBe('NaN');
  const sql = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time KEY sensor;
    CREATE STREAM steps AS SELECT temp - LAG(temp) AS rise FROM R;
    CREATE STREAM q AS SELECT SUM(rise) FROM steps [RANGE 1 MINUTE SLIDE 1 MINUTE]`;
  expect(flatRun(sql, readingsOf([1, 4, 9]), 60_000).rows).toMatchObject([
    { count_rise: 2, sum_rise: 8, weir_exact: true },
  ]);
});

test('names are plain and distinct, and a plan’s mark covers them', () => {
  const { keys, states } = layoutOf(
    streamOf('sensor % 2, sensor % 3, MIN(temp * 2), MIN(temp * 3)', 'GROUP BY sensor % 2, sensor % 3'),
  );
  const names = [...keys, ...states].map(({ name }) => name);
  expect([new Set(names).size, names.join('')]).toEqual([4, expect.stringMatching(/^\w+$/)]);
  const [plain, filtered, other] = [['MAX(temp)'], ['MAX(temp) + 1', 'HAVING MAX(temp) > 3'], ['MIN(temp)']].map(
    (parts) => layoutOf(streamOf(...parts)).plan,
  );
  expect([filtered === plain, other === plain]).toEqual([true, false]);
});

test.each([
  [streamOf('COUNT(DISTINCT site)'), 'not-flat'],
  [streamOf('HISTOGRAM(temp, 0, 10, 2)'), 'not-flat'],
  [`${READINGS} CREATE STREAM q AS SELECT * FROM R`, 'not-flat'],
  [`${READINGS} CREATE STREAM q AS SELECT MAX(temp) FROM R [ROWS 5]`, 'cannot-split'],
])('%s is refused', (sql, code) => {
  expect(problemOf(() => layoutOf(sql))).toMatchObject({ code, span: expect.anything() });
});
