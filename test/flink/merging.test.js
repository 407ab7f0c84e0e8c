/** What the SQL makes of every kind of column, and of partials that have gone wrong in every way. One engine is the judge. */
import { expect, test } from 'vitest';
import { flatRun } from '../support/flat-rows.js';
import { expectSame, flink, MODES } from './flink.js';

const MINUTE = '[RANGE 1 MINUTE SLIDE 1 MINUTE]';
const QUERIES = `CREATE STREAM R (sensor INT, site TEXT, temp REAL, ok BOOLEAN, time TIMESTAMP) TIME BY time;
  CREATE STREAM "by \`site'" AS SELECT site AS "it's \`*/\\", COUNT(*) AS n, COUNT(temp), SUM(sensor) AS ids, AVG(temp) AS mean,
      MIN(temp) AS low, MAX(ok) AS any_ok, MIN(site) AS word, MAX(time) AS latest, STDDEV(temp) AS spread,
      VARIANCE(temp + 1e9) AS far, MEDIAN(sensor) AS middle, PERCENTILE(sensor, 0.9) AS high
    FROM R ${MINUTE} GROUP BY site HAVING COUNT(*) > 1 OR site = 'none';
  CREATE STREAM worked AS SELECT sensor % 3 AS "select", ok, WINDOW_START AS since, NOW - WINDOW_END AS lag,
      ROUND(MAX(temp) * 1.8 + 32, 1) AS f, COUNT(*) / (COUNT(*) - COUNT(temp)) AS ratio, -COUNT(*) % 4 AS rest,
      SQRT(MIN(temp) - 100) AS never, CAST(MIN(temp) AS INT) AS cut, GREATEST(NULL, MIN(temp), -1e-7) AS floor,
      CASE WHEN ok THEN 'a ''b'' \\u0041 "č"\t--;' WHEN COUNT(*) IN (1, 2) THEN NULL ELSE UPPER(MAX(site)) || '!' END AS note,
      ROUND(MAX(temp) * 1e200 * 1e200 + 1) AS overflowed, ROUND(MAX(temp) / 1e-320) AS divided,
      CASE sensor % 3 WHEN 0 THEN TRUE ELSE NOT ok END AS flag, COALESCE(NULLIF(sensor % 3, 1), ok + 7) AS pick
    FROM R [RANGE 2 MINUTES SLIDE 1 MINUTE] GROUP BY sensor % 3, ok
    HAVING MAX(temp) BETWEEN -50 AND 1000 AND MIN(temp) IS NOT NULL ORDER BY f;
  CREATE STREAM overall AS SELECT COUNT(*) AS n, SUM(temp) AS total, APPROX_PERCENTILE(temp, 0.75) AS rough FROM R ${MINUTE};
  CREATE STREAM paired AS SELECT pair, c, MEDIAN(p) AS p, STDDEV(p) AS spread FROM
    (SELECT ok AS pair, site AS c, sensor AS p FROM R ${MINUTE}) GROUP BY pair, c`;
const SITES = ['north', 'o\'"\\\n čaj', null];
const UNTIL_MS = 240_000;

/** They fill the first two minutes. Temperatures are binary fractions, so that adding 1e9 loses nothing. */
function readingsOf(seed, count) {
  return Array.from({ length: count }, (_, index) => {
    const mixed = (seed * 7919 + index * 104_729) % 4093;
    const temp = index % 11 === 0 ? null : mixed / 32 - 20;
    return {
      sensor: mixed % 10,
      site: SITES[mixed % 3],
      temp,
      ok: mixed % 5 < 2,
      time: 1 + Math.floor((index * 120_000) / count),
    };
  });
}

test.for(MODES)('in %s mode, each reading counts once', async (mode) => {
  const lone = [1, 2].map((time) => ({ sensor: 1, site: 'empty', temp: null, ok: null, time }));
  const [many, some, few] = [readingsOf(1, 1400), [...readingsOf(2, 60), ...lone], readingsOf(3, 30).slice(0, 10)];
  const ghosts = readingsOf(4, 40).map((reading) => ({ ...reading, site: 'ghost', time: reading.time * 1.5 }));
  const rowsOf = (readings, origin, marks) => flatRun(QUERIES, readings, UNTIL_MS, { origin, ...marks }).rows;
  const rows = [
    ...rowsOf(many, 'a'),
    // Its card was wiped, and then copied.
    ...rowsOf(
      many.filter((_, index) => index % 50 === 0),
      'a',
      { epoch: 2, revision: 9 },
    ),
    ...rowsOf(
      many.filter((_, index) => index % 70 === 0),
      'a',
    ),
    // The second revision has fewer groups, and none in the third minute.
    ...rowsOf([...some, ...ghosts], 'b'),
    ...rowsOf(some, 'b', { revision: 2 }),
    // Only some of the second revision has come.
    ...rowsOf(few, 'c'),
    ...rowsOf([...few, ...ghosts, ...some], 'c', { revision: 2 })
      .filter((row, index, all) => all[index + 1]?.weir_id === row.weir_id)
      .flatMap((row) => [row, row]),
    ...flatRun(QUERIES.replaceAll('sensor INT', 'sensor INT, more TEXT'), ghosts, UNTIL_MS, { origin: 'd' }).rows,
  ];
  const lines = rows.map((row) => `${JSON.stringify(row)}\n`);
  // The first few come only as a list, which is what `batch: true` sends.
  const again = `${lines.slice(5, -5).toReversed().join('')}{"weir_plan":"torn`;
  const files = { list: `${JSON.stringify(rows.slice(0, 5))}\n`, rest: lines.slice(5).join(''), again };

  const merged = await flink(QUERIES, files, mode);
  const { results } = flatRun(QUERIES, [...many, ...some, ...few], UNTIL_MS);
  expect(Object.keys(merged)).toHaveLength(4);
  for (const [name, found] of Object.entries(merged))
    expectSame(
      found,
      results.filter(({ query, time }) => query === name && time > 0),
      ['rough'],
    );
  const counts = merged.overall.map((row) => [
    row.weir_end / 60_000,
    row.weir_heard,
    row.weir_with_data,
    row.weir_exact,
  ]);
  expect(counts.sort()).toEqual([
    [1, 3, 3, false],
    [2, 3, 2, false],
    [3, 3, 0, true],
    [4, 3, 0, true],
  ]);
});

test('no row is exact in a window where some origin had more keys than it could keep', async () => {
  const queries = `CREATE STREAM R (sensor INT, time TIMESTAMP) TIME BY time KEY sensor LIMIT 2;
    CREATE STREAM q AS SELECT sensor, COUNT(*) AS n FROM R ${MINUTE} GROUP BY sensor`;
  const linesOf = (origin, sensors) => {
    const readings = [...sensors.map((sensor, index) => ({ sensor, time: 1 + index })), { sensor: 1, time: 60_001 }];
    return flatRun(queries, readings, 120_000, { origin }).rows.map((row) => `${JSON.stringify(row)}\n`);
  };
  const { q } = await flink(
    queries,
    { a: linesOf('a', [1, 2, 3]).join(''), b: linesOf('b', [3]).join('') },
    'streaming',
  );
  expect(q.map((row) => [row.weir_end / 60_000, row.sensor, row.n, row.weir_overflow, row.weir_exact]).sort()).toEqual([
    [1, null, 1, true, false],
    [1, 1, 1, false, false],
    [1, 2, 1, false, false],
    [1, 3, 1, false, false],
    [2, 1, 2, false, true],
  ]);
});
