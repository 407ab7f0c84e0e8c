/** Too many rows. */
import { expect, test } from 'vitest';
import { Random } from '../../../sim/random.ts';
import { audit, KB, START_MS, standing, startEngine, streamR } from '../../support/load.js';

const BUDGET = 512 * KB;

/** Three sensors, at 10 readings a second but for a burst of 2,000 a second from 20 s to 40 s. */
function burst(seed = 1) {
  const random = new Random(seed);
  const timeOf = (index) =>
    index < 200 ? index * 100 : index < 40_200 ? 20_000 + ((index - 200) >> 1) : 40_000 + (index - 40_200) * 100;
  return (index) => [index % 3, random.normal(2, 10), `site ${index % 50}`, timeOf(index)];
}

function both(sql, count = 41_400, make = burst) {
  return [BUDGET, Infinity].map((memoryBytes) =>
    startEngine(streamR() + sql, { memoryBytes })
      .feed(count, make())
      .until(159_900),
  );
}

test.each([
  [
    '[RANGE 15 SECONDS]',
    'COUNT(*) AS n, SUM(temp) AS s, AVG(temp) AS a, MIN(temp) AS lo, MAX(temp) AS hi, STDDEV(temp) AS d',
  ],
  ['[RANGE 15001 MILLISECONDS DELAY 1 SECOND]', 'ROUND(SUM(temp) / COUNT(*), 2) AS a, COUNT(*) > 5000 AS busy'],
  ['[RANGE 15 SECONDS]', 'MEDIAN(temp) AS m, PERCENTILE(temp, 0.9) AS p, COUNT(DISTINCT site) AS sites'],
])('a sliding window folds, holds its bounds at every instant, and comes back: %s %s', (window, aggregates) => {
  const [run, truth] = both(`CREATE VIEW q AS SELECT sensor, ${aggregates} FROM R ${window} GROUP BY sensor`);
  const { estimateCount, wrong } = audit(run.results, truth.results);
  expect([wrong.slice(0, 2), estimateCount > 1000]).toEqual([[], true]);
  expect([run.events[0], run.events.filter((event) => /exact|overflow|re|stop/.test(event))]).toEqual([
    'q panes',
    ['q exact'],
  ]);
  expect(
    standing(run.results)
      .map(({ row, approx }) => [row.sensor, approx])
      .sort(),
  ).toEqual([0, 1, 2].map((sensor) => [sensor, undefined]));
  expect(run.engine.status().memory.peakBytes).toBeLessThanOrEqual(BUDGET);
});

test('a folded result is exact for the time that it says it covers', () => {
  const [run] = both('CREATE VIEW q AS SELECT COUNT(*) AS n FROM R [RANGE 15 SECONDS]');
  const make = burst();
  const times = Array.from({ length: 41_400 }, (_, index) => START_MS + make(index)[3]);
  const folded = run.results.filter(({ op, approx }, index) => op === 'insert' && approx && index % 199 === 0);
  expect(folded.length).toBeGreaterThan(20);
  for (const { row, window, approx } of folded) {
    expect(row.n).toBe(times.filter((time) => time >= window.start && time < window.end).length);
    expect(approx.n).toMatchObject({ high: row.n, confidence: 1, method: 'panes' });
  }
});

test.each([
  ['STREAM', '[RANGE 20 SECONDS SLIDE 20 SECONDS]'],
  ['STREAM', '[RANGE 20 SECONDS SLIDE 5 SECONDS]'],
  ['VIEW', ''],
])('MEDIAN and COUNT DISTINCT become synopses in a %s over R %s', (kind, window) => {
  const [run, truth] = both(
    `CREATE ${kind} q AS SELECT sensor, COUNT(*) AS n, MEDIAN(temp) AS m, COUNT(DISTINCT temp) AS d FROM R ${window} GROUP BY sensor`,
  );
  const { estimateCount, wrong } = audit(run.results, truth.results, { isStream: kind === 'STREAM' });
  expect([wrong.filter(({ column }) => column !== 'd').slice(0, 2), estimateCount > 0]).toEqual([[], true]);
  expect(wrong.length / estimateCount).toBeLessThan(0.02);
  expect(run.events).toEqual(kind === 'VIEW' ? ['q synopses'] : ['q synopses', 'q exact']);
  expect(
    new Set(
      run.results.flatMap(({ approx = {} }) =>
        Object.entries(approx).map(([column, { method }]) => `${column} ${method}`),
      ),
    ),
  ).toEqual(new Set(['m ddsketch', 'd hyperloglog']));
});

test('a window with too many panes has wider ones', () => {
  const select =
    'SELECT sensor, COUNT(*) AS n, AVG(temp) AS a FROM R [RANGE 10 SECONDS SLIDE 2 MILLISECONDS] GROUP BY sensor';
  const [run, truth] = [BUDGET, Infinity].map((memoryBytes) =>
    startEngine(`${streamR()} CREATE STREAM q AS ${select}`, { memoryBytes }).feed(30_000, burst()),
  );
  const { estimateCount, wrong } = audit(run.results, truth.results, { isStream: true });
  expect([wrong.slice(0, 2), estimateCount > 1000, run.events]).toEqual([[], true, ['q panes']]);
});

test('sliding MIN and MAX hold only the readings that may yet matter', () => {
  const run = startEngine(
    `${streamR()} CREATE VIEW q EXACT AS SELECT sensor, MIN(temp), MAX(temp) FROM R [RANGE 1 HOUR] GROUP BY sensor`,
  ).feed(41_400, burst());
  expect(run.engine.status().memory.peakBytes).toBeLessThan(100 * KB);
});

test('a steady slope, on which every reading may matter, gets bounds', () => {
  const slope = () => (index) => [index % 3, -index, null, index];
  const [run, truth] = both(
    'CREATE VIEW q AS SELECT sensor, MAX(temp) AS hi, MIN(temp) AS lo FROM R [RANGE 20 SECONDS] GROUP BY sensor',
    40_000,
    slope,
  );
  const { estimateCount, wrong } = audit(run.results, truth.results);
  expect([wrong.slice(0, 2), estimateCount > 100, run.events]).toEqual([[], true, ['q panes', 'q exact']]);
});

test('bounds carry through a view, a roll-up and a stream', () => {
  const [run, truth] = both(`
    CREATE STREAM medians AS SELECT sensor, MEDIAN(temp) AS m FROM R [RANGE 20 SECONDS SLIDE 20 SECONDS] GROUP BY sensor;
    CREATE VIEW top AS SELECT sensor, MAX(m) AS hi, SUM(m) AS s, MEDIAN(m) AS mm FROM medians [RANGE 1 MINUTE] GROUP BY sensor;
    CREATE VIEW q AS SELECT sensor, hi * 1.8 + 32 AS f, s, mm FROM top`);
  const { estimateCount, wrong } = audit(run.of('q'), truth.of('q'));
  expect([wrong, estimateCount > 0]).toEqual([[], true]);
  const { low, high } = run.of('q').find(({ approx }) => approx?.f).approx.f;
  expect(high - low).toBeLessThan(0.1);
});

test.each([
  'SELECT sensor, COUNT(*) AS n FROM R [RANGE 15 SECONDS] JOIN (SELECT 1 AS one) ON sensor < one + 2 GROUP BY sensor',
  'SELECT sensor, SUM(DISTINCT temp) AS n FROM R [RANGE 15 SECONDS SLIDE 5 SECONDS] GROUP BY sensor',
  'SELECT sensor, AVG(temp) AS n FROM R [ROWS 20000] GROUP BY sensor',
])(
  'where nothing can stand in for the rows the oldest leave early, and every result that this touches says so: %s',
  (select) => {
    const [run, truth] = both(`CREATE VIEW q AS ${select}`);
    expect(audit(run.results, truth.results).wrong.slice(0, 2)).toEqual([]);
    expect([run.events[0], run.events.join()]).toEqual(['q truncated', expect.not.stringMatching(/restarted|stopped/)]);
    expect(run.results.find(({ approx }) => approx)).toMatchObject({
      partial: true,
      approx: { n: { low: null, high: null, method: 'truncation' } },
    });
    expect(run.engine.status().memory.peakBytes).toBeLessThanOrEqual(BUDGET);
  },
);

test('a RATE is enforced though the budget has room, and what passes it is counted', () => {
  const run = startEngine(`${streamR('KEY sensor LIMIT 3 RATE 20 PER SECOND')}
    CREATE VIEW q AS SELECT sensor, AVG(temp) FROM R [RANGE 15 SECONDS] GROUP BY sensor`).feed(41_400, burst());
  const { streams } = run.engine.status();
  expect([run.events, streams[0].observed.overRate, streams[0].suggestions]).toEqual([
    ['q panes', 'q exact'],
    39_600,
    ['RATE 5000 PER SECOND'],
  ]);
});
