/** Too little time. */
import { expect, test } from 'vitest';
import { Random } from '../../../sim/random.ts';
import { audit, missesAllowed, startEngine, streamR } from '../../support/load.js';

const STREAM = streamR('KEY sensor');
const TUMBLING = 'FROM R [RANGE 2 SECONDS SLIDE 2 SECONDS] GROUP BY sensor';
const loud = (index) => [1, index % 7, null, index];

function sampled(sql, keepOneIn, seed = 0) {
  const run = startEngine(STREAM + sql);
  run.engine.pace({ keepOneIn, seed });
  return run;
}

test.each([
  ['normal', (random) => random.normal(20, 5)],
  ['skewed', (random) => Math.exp(random.normal(0, 1))],
])('over 200 seeded runs on %s values, the bounds hold as often as they say', (_, draw) => {
  const sql = `CREATE STREAM q AS SELECT sensor, COUNT(*) AS n, SUM(temp) AS s, AVG(temp) AS a, MEDIAN(temp) AS m, MAX(temp) AS hi ${TUMBLING}`;
  // Each window is a run of its own, with its own values and its own sample.
  const [run, truth] = [10, 1].map((keepOneIn) => {
    const random = new Random(1);
    return sampled(sql, keepOneIn)
      .feed(400_000, (index) => [1, draw(random), null, index])
      .until(400_000);
  });
  const { wrong } = audit(run.results, truth.results, { isStream: true });
  expect(run.results.length).toBe(200);
  for (const [column, { confidence }] of Object.entries(run.results[0].approx))
    expect(wrong.filter((miss) => miss.column === column).length, column).toBeLessThanOrEqual(
      missesAllowed(200, confidence),
    );
  expect(run.results[0].approx).toMatchObject({
    n: { confidence: 0.99, method: 'sampling' },
    hi: { low: run.results[0].row.hi, high: null, confidence: 1 },
  });
});

test('quiet sensors survive beside a loud one, and every reading is accounted for', () => {
  const run = sampled(`CREATE STREAM q AS SELECT sensor, COUNT(*) AS n ${TUMBLING}`, 32);
  run.feed(2000, (index) => [index % 20 === 0 ? 2 + index : 1, 20, null, index]).until(2000);
  expect(run.results.filter(({ row }) => row.sensor > 1).map(({ row }) => row.n)).toEqual(new Array(100).fill(1));
  const { received, shed, ...rest } = run.engine.counts('R');
  expect([shed > 1750, rest.processed + rest.waiting + rest.late + rest.future + rest.duplicate + shed]).toEqual([
    true,
    received,
  ]);
});

test('alerts, EXACT queries and higher priorities are spared, and exactness returns', () => {
  const run = sampled(
    `CREATE STREAM low AS SELECT sensor, COUNT(*) AS n ${TUMBLING}; CREATE STREAM high PRIORITY 1 AS SELECT sensor, COUNT(*) AS n ${TUMBLING};
     CREATE STREAM audit EXACT AS SELECT sensor, COUNT(*) AS n ${TUMBLING};
     CREATE ALERT odd BY sensor AS SELECT sensor, COUNT(*) AS n ${TUMBLING} FIRE WHEN n <> 2000`,
    8,
  );
  run.feed(4000, loud).until(3999).engine.pace({ keepOneIn: 1 });
  run.feed(4000, (index) => loud(4000 + index)).until(8000);
  expect(run.results.filter(({ approx, row }) => approx || row.n !== 2000).map(({ query }) => query)).toEqual([
    'low',
    'low',
  ]);
  expect(run.events).toEqual(['low sampled', 'low exact']);
});

test('a plain stream says how many readings each of its rows stands for, and those that read it lose none', () => {
  const run = sampled(
    'CREATE STREAM copy AS SELECT sensor, temp FROM R; CREATE VIEW n EXACT AS SELECT COUNT(*) AS n FROM copy',
    10,
  );
  run.feed(10_000, loud).until(10_000);
  const weights = run.of('copy').map(({ weight = 1 }) => weight);
  expect([weights.length < 1200, Math.abs(weights.reduce((sum, weight) => sum + weight) - 10_000) < 900]).toEqual([
    true,
    true,
  ]);
  expect(run.of('n').at(-1).row).toEqual({ n: 10_000 });
});

test('a sliding window is folded so that it can be sampled', () => {
  const sql = 'CREATE VIEW q AS SELECT sensor, AVG(temp) AS a, COUNT(*) AS n FROM R [RANGE 5 SECONDS] GROUP BY sensor';
  const [run, truth] = [8, 1].map((keepOneIn) => {
    const each = startEngine(STREAM + sql).feed(3000, loud);
    each.engine.pace({ keepOneIn });
    return each.feed(7000, (index) => loud(3000 + index));
  });
  const { estimateCount, wrong } = audit(run.results, truth.results);
  expect([wrong.length / estimateCount < 0.02, run.results.length < truth.results.length / 2]).toEqual([true, true]);
  expect(run.results.at(-1).approx.a.method).toBe('panes+sampling');
});

test('with a pace, a push tests the alerts at once and leaves the rest to ticks', () => {
  const run = startEngine(
    `${STREAM} CREATE STREAM copy AS SELECT temp FROM R; CREATE ALERT hot AS SELECT temp FROM R FIRE WHEN temp > 30`,
  );
  run.engine.pace({ rowsMax: 100 });
  run.feed(1000, (index) => [1, index === 999 ? 31 : 20, null, index]);
  expect([run.results.map(({ query }) => query), run.engine.isBehind]).toEqual([['hot'], true]);
  run.engine.tick({ wallMs: 0, monotonicMs: 0 });
  expect(run.of('copy').length).toBe(100);
});
