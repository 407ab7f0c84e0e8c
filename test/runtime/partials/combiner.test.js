import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineOf, paneOf } from '../../../gateway/outbox/entries.ts';
import { Combiner } from '../../../runtime/partials/combiner.ts';
import { PANE } from '../../../runtime/partials/pane.ts';
import { steppedShapeOf } from '../../../runtime/partials/shape.ts';
import { asBag, timeline } from '../../support/engine.js';

const COLUMNS = `COUNT(*) AS n, SUM(temp) AS total, AVG(temp) + 1 AS mean, STDDEV(temp) AS spread, MAX(temp) - MIN(temp) AS span,
  MAX(site) AS top, FIRST(site) AS opener, LAST(temp) AS closer, ARG_MAX(site, temp) AS hottest, ARG_MIN(temp, site) AS other,
  MEDIAN(temp) AS middle, PERCENTILE(temp, 0.9) AS p90, COUNT(DISTINCT site) AS sites, APPROX_TOP_K(site, 2) AS common,
  HISTOGRAM(temp, -8, 8, 4) AS bins, TIME_WEIGHTED_AVG(temp) AS held`;

function run(sql) {
  const story = timeline(sql, { wantsPanes: (name) => name === 'q' });
  const { queries, catalog } = story.engine.program;
  const query = queries.find(({ name }) => name === 'q');
  story.combiner = () => new Combiner(query, steppedShapeOf(query), catalog.functions);
  story.panes = () => story.results.flatMap((result) => (result[PANE] ? paneOf(lineOf(result, result[PANE])) : []));
  story.merged = () => story.combiner().resultOf(story.combiner().merge(story.panes()).pane);
  return story;
}

const reading = fc.record({
  second: fc.integer({ min: 0, max: 59 }),
  sensor: fc.integer({ min: 1, max: 3 }),
  temp: fc.option(fc.integer({ min: -40, max: 40 }).map((quarters) => quarters / 4)),
  site: fc.option(fc.constantFrom('a', 'b\t', '$bytes', 'Infinity')),
});

test.each([10, 30])(
  'windows of %i seconds every 10 merge, in any grouping, into what one wide window gives',
  (range) => {
    const select = (window) => `SELECT ${COLUMNS}, sensor FROM R [${window}] GROUP BY sensor`;
    const sql = `CREATE STREAM q AS ${select(`RANGE ${range} SECONDS SLIDE 10 SECONDS`)};
    CREATE STREAM wide AS ${select('RANGE 1 MINUTE SLIDE 1 MINUTE')}`;
    const property = fc.property(fc.array(reading, { minLength: 1, maxLength: 60 }), fc.nat(5), (readings, cut) => {
      const story = run(sql);
      for (const { second, ...fields } of readings.toSorted((a, b) => a.second - b.second)) story.at(second, fields);
      story.until(120);
      const combiner = story.combiner();
      for (const expected of story.results.filter(({ query }) => query === 'wide')) {
        const panes = story.panes().filter(({ key }) => key[0] === expected.row.sensor);
        const parts = [panes.slice(0, cut), panes.slice(cut)].filter((part) => part.length > 0);
        const merged = combiner.resultOf(combiner.merge(parts.map((part) => combiner.merge(part).pane)).pane);
        expect(asBag([{ row: merged.row }])).toEqual(asBag([{ row: expected.row }]));
        expect(merged.window).toEqual({ start: panes[0].start, end: panes.at(-1).end });
      }
    });
    fc.assert(property, { seed: 6, numRuns: 25 });
  },
);

test('many values become synopses, whose bounds hold the truth', () => {
  const story =
    run(`CREATE STREAM q AS SELECT MEDIAN(temp) AS middle, COUNT(DISTINCT sensor) AS sensors, MAX(temp) AS peak
    FROM R [RANGE 1 SECOND SLIDE 1 SECOND]`);
  for (let index = 0; index <= 3000; index++) story.at(index / 100, { sensor: index, temp: index });
  story.until(31);
  const combiner = story.combiner();
  const { pane } = combiner.merge(story.panes());
  const { row, approx } = combiner.resultOf(paneOf(lineOf({}, pane)));
  expect([row.peak, Object.keys(approx)]).toEqual([3000, ['middle', 'sensors']]);
  for (const [{ low, high }, truth] of [
    [approx.middle, 1500],
    [approx.sensors, 3001],
  ])
    expect([low <= truth, high >= truth, high < 1.1 * low]).toEqual([true, true, true]);
});

test('with HAVING, only the windows that gave results are merged', () => {
  const story = run(`CREATE STREAM q AS SELECT sensor, SUM(temp) AS total FROM R [RANGE 1 SECOND SLIDE 1 SECOND]
    GROUP BY sensor HAVING SUM(temp) BETWEEN 5 AND 9`);
  for (const [second, temp] of [5, 1, 7].entries()) story.at(second, { sensor: 2, temp: 0 }, { temp });
  story.until(9);
  expect([story.merged().row, story.combiner().merge(story.panes()).hasHoles]).toEqual([
    { sensor: 1, total: 12 },
    true,
  ]);
});

test('a roll-up of a derived stream merges too', () => {
  const story =
    run(`CREATE STREAM fine AS SELECT MAX(site) AS top, COUNT(*) AS n FROM R [RANGE 1 SECOND SLIDE 1 SECOND];
    CREATE STREAM coarse AS SELECT MIN(top) AS least, SUM(n) AS n FROM fine [RANGE 2 SECONDS SLIDE 2 SECONDS];
    CREATE STREAM q AS SELECT least, 2 * n AS twice FROM coarse`);
  for (const [second, site] of [...'dcbfe'].entries()) story.at(second, { site });
  expect(story.until(8).merged()).toMatchObject({ row: { least: 'b', twice: 10 }, window: { end: 8000 } });
});

test('the overflow group stays apart from the NULL key, and its doubts are kept', () => {
  const story = run(`CREATE STREAM K (sensor INT, time TIMESTAMP) TIME BY time KEY sensor LIMIT 1;
    CREATE STREAM q AS SELECT sensor, COUNT(*) AS n FROM K [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY sensor`);
  for (const time of [0, 1000]) for (const sensor of [null, 2, 3]) story.engine.insert('K', { sensor, time });
  const panes = story.until(9).panes();
  const combiner = story.combiner();
  const merged = combiner.resultOf(combiner.merge(panes.filter(({ overflow }) => overflow)).pane);
  expect([panes.length, merged.row, merged.overflow]).toEqual([4, { sensor: null, n: 4 }, true]);
  const sampled = combiner.resultOf({ ...panes[0], doubts: 32 });
  expect(sampled.approx.n).toMatchObject({ low: null, high: null, method: 'sampling' });
});

test('a pane that is malformed, repeated or of another plan is not merged', () => {
  const story = run('CREATE STREAM q AS SELECT MAX(site) AS top FROM R [RANGE 1 SECOND SLIDE 1 SECOND]');
  const [pane] = story.at(0, { site: 'a' }).until(1).panes();
  const wrongs = [[{ ...pane, states: [[1]] }], [{ ...pane, states: [] }], [{ ...pane, plan: 'x' }], [pane, pane]];
  expect(wrongs.map((panes) => story.combiner().merge(panes))).toEqual(wrongs.map(() => undefined));
});

test.each([
  'STREAM q EXACT AS SELECT COUNT(*) AS n FROM R [RANGE 1 SECOND SLIDE 1 SECOND]',
  'STREAM q AS SELECT COUNT(*) AS n FROM R [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY sensor',
  'STREAM q AS SELECT COUNT(*) AS n FROM R [RANGE 3 SECONDS SLIDE 2 SECONDS]',
  'STREAM q AS SELECT COUNT(*) AS n FROM R [RANGE 1 SECOND]',
  'VIEW q AS SELECT COUNT(*) AS n FROM R [RANGE 1 SECOND SLIDE 1 SECOND]',
])('the results of %s have no panes', (definition) => {
  const story = run(`CREATE ${definition}`).at(0, {}).until(5);
  expect([story.results.length > 0, story.panes()]).toEqual([true, []]);
});
