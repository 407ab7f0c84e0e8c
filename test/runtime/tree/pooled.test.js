/** However the sensors are dealt out between leaves, the root says what one engine says of all the readings. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asBag } from '../../support/engine.js';
import { deliver, editionOf, feed, gathering, member, sending } from '../../support/fleet.js';

const END_MS = 60_000;

/** No two readings have the same time, since between gateways nothing says which of two such came first. */
const fleet = fc.record({
  homes: fc.array(fc.nat(2), { minLength: 5, maxLength: 5 }),
  readings: fc
    .uniqueArray(
      fc.record({
        stream: fc.constantFrom('R', 'R', 'R', 'Other'),
        time: fc.oneof(
          fc.integer({ min: 1, max: 39_999 }),
          fc.nat(6).map((step) => 5000 * (step + 1)),
        ),
        sensor: fc.integer({ min: 1, max: 5 }),
        temp: fc.option(fc.integer({ min: -8, max: 8 }).map((quarters) => quarters / 4)),
        site: fc.option(fc.constantFrom('a', 'b', 'c')),
      }),
      { selector: ({ time }) => time, minLength: 20, maxLength: 50, size: 'max' },
    )
    .map((readings) => readings.toSorted((left, right) => left.time - right.time)),
});

function run(sql, sent, { homes, readings }) {
  const leaves = [0, 1, 2].map(() => member(sql, sending(...sent)));
  const [root, one] = [member(sql, gathering(...sent)), member(sql)];
  for (const [home, leaf] of leaves.entries())
    feed(
      leaf,
      readings.filter(({ sensor }) => homes[sensor - 1] === home),
    );
  feed(one, readings);
  for (const { engine } of [one, ...leaves]) engine.advance(END_MS);
  expect(root.engine.program.routes.map(({ name }) => name)).toEqual(sent);
  for (const { name, kind } of root.engine.program.routes) {
    const rows = leaves.flatMap(({ results }) => results.filter(({ query }) => query === name));
    if (kind === 'rows') root.engine.gather(name, { kind, rows });
  }
  for (const { name, state } of leaves[0].windows) deliver(root, name, state.end, leaves);
  root.engine.advance(END_MS);
  return { root, one, leaves };
}

/** Returns the results of the one engine. `local` names a query that is not sent, and so has no rows at the root. */
function expectPooled(sql, sent, given, local) {
  const { root, one } = run(sql, sent, given);
  // With a DELAY, one engine also tells of windows that ended before the start, for which no gateway has a state.
  const isEarly = ({ window }) => sql.includes('DELAY') && sql.includes('STREAM') && window.end <= 0;
  // Forwarded rows are published by the root's host, and its engine only reads them.
  const unpublished = [local, ...root.engine.program.routes.flatMap(({ kind, name }) => (kind === 'rows' ? name : []))];
  const isCompared = (result) => !unpublished.includes(result.query) && !isEarly(result);
  expect(asBag(root.results)).toEqual(asBag(one.results.filter(isCompared)));
  return one.results;
}

const AGGREGATES = [
  'COUNT(*)',
  'COUNT(temp)',
  'SUM(temp)',
  'AVG(temp * 2)',
  'MIN(temp)',
  'MAX(site)',
  'VARIANCE(temp)',
  'STDDEV(temp)',
  'APPROX_TOP_K(site, 2)',
  'SAMPLE(temp, 50)',
  'MEDIAN(temp)',
  'PERCENTILE(temp, 0.9)',
  'APPROX_PERCENTILE(temp, 0.25)',
  'COUNT(DISTINCT site)',
  'APPROX_COUNT_DISTINCT(temp)',
  'HISTOGRAM(temp, -2, 2, 4)',
  'FIRST(temp)',
  'LAST(site)',
  'ARG_MAX(time, temp)',
  'ARG_MIN(temp, site)',
  "COUNT(*) FILTER (WHERE site = 'a')",
  'SUM(temp) FILTER (WHERE temp > 0)',
  'INCREASE(temp)',
  'MAX(temp - LAG(temp))',
];

const generated = fc
  .record({
    kind: fc.constantFrom('STREAM q', 'STREAM q EXACT', 'VIEW q'),
    calls: fc.uniqueArray(fc.constantFrom(...AGGREGATES), { minLength: 1, maxLength: 4 }),
    window: fc.constantFrom(
      '10 SECONDS SLIDE 10 SECONDS',
      '15 SECONDS SLIDE 5 SECONDS',
      '7 SECONDS SLIDE 5 SECONDS',
      '3 SECONDS SLIDE 10 SECONDS',
      '10 SECONDS SLIDE 10 SECONDS DELAY 10 SECONDS',
    ),
    join: fc.constantFrom(
      '',
      'JOIN Sites s ON s.sensor = R.sensor',
      'LEFT JOIN Sites s ON s.sensor = R.sensor AND s.gain >= 1',
    ),
    where: fc.constantFrom(
      '',
      'WHERE temp > -1',
      "WHERE R.sensor IN (SELECT sensor FROM Sites WHERE region = 'north')",
      'WHERE NOT EXISTS (SELECT * FROM Sites x WHERE x.gain = R.temp)',
    ),
    keys: fc.subarray(['R.sensor', 'site', 'R.sensor % 2', 's.region'], { maxLength: 2 }),
    having: fc.constantFrom('', 'HAVING COUNT(*) > 1'),
  })
  .map(({ kind, calls, window, join, where, keys: wanted, having }) => {
    const keys = wanted.filter((key) => join !== '' || key !== 's.region');
    const items = [...keys, ...calls].map((item, place) => `${item} AS c${place}`);
    const grouping = keys.length > 0 ? `GROUP BY ${keys}` : '';
    return `CREATE ${kind} AS SELECT ${items} FROM R [RANGE ${window}] ${join} ${where} ${grouping} ${having}`;
  });

test('generated aggregates', () => {
  let resultCount = 0;
  const property = fc.property(generated, fleet, (sql, given) => {
    resultCount += expectPooled(sql, ['q'], given).length;
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.WEIR_FUZZ_RUNS ?? 80) });
  expect(resultCount).toBeGreaterThan(500);
});

const STEP = '[RANGE 5 SECONDS SLIDE 5 SECONDS]';

test('quantiles and distinct counts are exact while they are small, and then have bounds that hold', () => {
  const calls = 'MEDIAN(temp) AS median, PERCENTILE(temp, 0.95) AS p95, COUNT(DISTINCT temp) AS kinds';
  const resultsOf = (count, standing = '') => {
    const readings = Array.from({ length: count }, (_, index) => ({
      time: 1 + index,
      sensor: 1 + (index % 3),
      temp: 1 + ((index * 7919) % 10_007) / 100,
    }));
    const sql = `CREATE STREAM q ${standing} AS SELECT ${calls} FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE]`;
    const { root, one } = run(sql, ['q'], { homes: [0, 1, 2], readings });
    return [root.results.at(-1), one.results.at(-1).row];
  };
  for (const [{ row, approx }, truth] of [resultsOf(1024), resultsOf(6000, 'EXACT')])
    expect([row, approx]).toEqual([truth, undefined]);
  for (const [{ approx }, truth] of [resultsOf(1025), resultsOf(6000)]) {
    for (const [name, value] of Object.entries(truth)) {
      const { low, high } = approx[name];
      expect([low <= value && value <= high, high - low < 0.1 * value], name).toEqual([true, true]);
    }
  }
});

const MEANS = `CREATE STREAM q AS SELECT sensor, AVG(temp) AS mean, COUNT(*) AS n FROM R ${STEP} GROUP BY sensor;`;
const WARM = 'CREATE STREAM q AS SELECT sensor, temp FROM R WHERE temp > -1;';

test.each([
  ['a roll-up', `${MEANS} CREATE STREAM z AS SELECT SUM(n) AS n FROM q [RANGE 20 SECONDS SLIDE 20 SECONDS]`],
  [
    'a roll-up behind a filter',
    `${MEANS} CREATE STREAM f AS SELECT n FROM q WHERE mean > 0; CREATE STREAM z AS SELECT SUM(n) AS n FROM f [RANGE 10 SECONDS SLIDE 10 SECONDS]`,
  ],
  [
    'an alert on single results',
    `${MEANS} CREATE ALERT z BY sensor AS SELECT * FROM q FIRE WHEN mean > 0.5 FOR 5 SECONDS`,
  ],
  ['a SILENT alert', `${MEANS} CREATE ALERT z BY sensor ON q SILENT FOR 12 SECONDS EXPECT Sites`],
  [
    'a join of neighbours',
    `${MEANS} CREATE VIEW latest AS SELECT * FROM q [PARTITION BY sensor ROWS 1];
    CREATE ALERT z BY sensor AS SELECT a.sensor FROM latest a JOIN latest b ON b.sensor = a.sensor + 1 WHERE a.mean > 0 AND b.mean > 0`,
  ],
  [
    'ORDER BY and LIMIT',
    `CREATE STREAM q AS SELECT sensor, SUM(temp) AS t, WINDOW_END() AS e FROM R ${STEP} GROUP BY sensor ORDER BY t DESC, sensor LIMIT 2`,
  ],
  [
    'HAVING on a key',
    `CREATE STREAM q AS SELECT sensor, COUNT(*) AS n FROM R ${STEP} GROUP BY sensor HAVING sensor > 2`,
  ],
  ['FILL', `CREATE STREAM q AS SELECT sensor, MAX(temp) AS t FROM R ${STEP} GROUP BY sensor FILL PREVIOUS`],
  [
    'an aggregate of groups',
    `CREATE STREAM q AS SELECT MAX(n) AS most FROM (SELECT site, COUNT(*) AS n FROM R ${STEP} GROUP BY site)`,
  ],
  [
    'a table joined above',
    `CREATE VIEW q AS SELECT region, n FROM (SELECT sensor, COUNT(*) AS n FROM R ${STEP} GROUP BY sensor) c JOIN Sites s ON s.sensor = c.sensor`,
  ],
  [
    'a union below',
    `CREATE STREAM u AS SELECT sensor, temp FROM R UNION ALL SELECT sensor, -temp FROM Other; CREATE STREAM q AS SELECT SUM(temp) AS t FROM u ${STEP}`,
    ['q'],
    'u',
  ],
  [
    'a lookup below',
    `CREATE STREAM u AS RSTREAM (SELECT region, temp FROM R [NOW] JOIN Sites s ON s.sensor = R.sensor); CREATE STREAM q AS SELECT region, SUM(temp) AS t FROM u ${STEP} GROUP BY region`,
    ['q'],
    'u',
  ],
  [
    'an uplinked alert',
    `CREATE ALERT q BY site AS SELECT site, AVG(temp) AS mean FROM R ${STEP} GROUP BY site FIRE WHEN mean > 0`,
  ],
  [
    'changes of a view',
    `CREATE VIEW q AS SELECT COUNT(*) AS n FROM R ${STEP}; CREATE STREAM z AS RSTREAM (SELECT n FROM q)`,
  ],
  ['two like queries', `${MEANS} ${MEANS.replace(' q ', ' z ').replace(';', ' HAVING n > 1')}`, ['q', 'z']],
  ['a sliding window on forwarded rows', `${WARM} CREATE VIEW z AS SELECT AVG(temp) AS mean FROM q [RANGE 3 SECONDS]`],
  [
    'a stepped window on forwarded rows',
    `${WARM} CREATE STREAM z AS SELECT TIME_WEIGHTED_AVG(temp) AS mean FROM q ${STEP}`,
  ],
  [
    'alerts on forwarded rows',
    `${WARM} CREATE ALERT z BY sensor AS SELECT * FROM q FIRE WHEN temp > 1; CREATE ALERT quiet BY sensor ON q SILENT FOR 9 SECONDS`,
  ],
])('%s', (_, sql, sent = ['q'], local) => {
  const heard = new Set();
  const property = fc.property(fleet, (given) => {
    for (const { query } of expectPooled(sql, sent, given, local)) heard.add(query);
  });
  fc.assert(property, { seed: 7, numRuns: 5 });
  expect(heard.size).toBe(sql.match(/CREATE/g).length);
});

test.each([
  'SELECT sensor, MAX(temp) AS t FROM R [RANGE 50 SECONDS] GROUP BY sensor',
  'SELECT sensor, temp FROM R [PARTITION BY sensor ROWS 2]',
  'SELECT site FROM R [RANGE 50 SECONDS] WHERE temp > 0',
  'SELECT sensor, TIME_WEIGHTED_AVG(temp) AS t FROM R [RANGE 50 SECONDS SLIDE 10 SECONDS] GROUP BY sensor',
  'SELECT a.sensor, b.temp FROM R [PARTITION BY sensor ROWS 1] a JOIN Other [RANGE 1 MINUTE] b ON a.sensor = b.sensor',
])('the editions of %s are pooled', (select) => {
  const sql = `CREATE VIEW q AS ${select}; CREATE VIEW z AS SELECT COUNT(*) AS n FROM q`;
  const property = fc.property(fleet, (given) => {
    const { root, one, leaves } = run(sql, ['q'], given);
    for (const [place, { results }] of leaves.entries())
      root.engine.gather('q', { kind: 'edition', origin: `leaf${place}`, rows: editionOf(results, 'q', END_MS) });
    root.engine.advance(2 * END_MS);
    const rowsOf = ({ results }, name) =>
      editionOf(results, name, Infinity)
        .map(({ row }) => JSON.stringify(row))
        .sort();
    for (const name of ['q', 'z']) expect(rowsOf(root, name)).toEqual(rowsOf(one, name));
  });
  fc.assert(property, { seed: 7, numRuns: 5 });
});
