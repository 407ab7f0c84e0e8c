import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { timeline } from '../../support/engine.js';

const ALL = 'COUNT(*), COUNT(temp), SUM(temp), AVG(temp), MIN(temp), MAX(temp), STDDEV(temp)';

test('aggregates skip NULL, and an empty window gives a count of 0 and NULL for the rest', () => {
  const story = timeline(`CREATE STREAM s AS SELECT ${ALL} FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS]`);
  story.at(1, { temp: 2 }, { temp: null }, { temp: 4 }).until(20);
  expect(story.lines).toEqual([`10 insert 3 2 6 3 2 4 ${Math.SQRT2}`, '20 insert 0 0 null null null null null']);
});

test('MIN and MAX order text', () => {
  const story = timeline('CREATE STREAM s AS SELECT MIN(site), MAX(site) FROM R [RANGE 5 SECONDS SLIDE 5 SECONDS]');
  story.at(1, { site: 'pear' }, { site: null }, { site: 'apple' }, { site: 'zest' }, { site: 'fig' }).until(5);
  expect(story.lines).toEqual(['5 insert apple zest']);
});

test('a spike leaves nothing behind in a sliding sum', () => {
  const story = timeline('CREATE STREAM s AS SELECT SUM(temp) FROM R [RANGE 3 SECONDS]').at(1, { temp: 1e17 });
  for (let second = 2; second <= 4; second++) story.at(second, { temp: 1 });
  expect(story.until(4).lines.at(-1)).toBe('4 insert 3');
});

test.each([30.1, 1e9 + 0.1])('a steady %d has exactly that mean and no spread, so a view of it stays quiet', (temp) => {
  const story = timeline('CREATE VIEW v AS SELECT AVG(temp), STDDEV(temp) FROM R [RANGE 50 SECONDS] GROUP BY sensor');
  for (let second = 1; second <= 200; second++) story.at(second, { temp });
  expect(story.until(200).lines).toEqual([`1 insert ${temp} null`, `2 delete ${temp} null`, `2 insert ${temp} 0`]);
});

test('a sum that overflows is NULL', () => {
  const story = timeline('CREATE VIEW v AS SELECT SUM(temp), COUNT(*) FROM R').at(1, { temp: 1e308 }, { temp: 1e308 });
  expect(story.until(1).lines).toEqual(['1 insert null 2']);
});

test('a sliding sum is the correctly rounded sum of what the window holds, whatever has passed through it', () => {
  const SCALE = 2 ** 200;
  const value = fc.tuple(fc.integer(), fc.integer({ min: -75, max: 20 })).map(([digits, power]) => digits * 2 ** power);
  const agrees = (temps) => {
    const story = timeline('CREATE STREAM s AS RSTREAM (SELECT SUM(temp) AS total FROM R [RANGE 2 SECONDS])');
    for (const [second, temp] of temps.entries()) story.at(second, { temp });
    const exact = temps.map(
      (temp, second) => Number(BigInt(temp * SCALE) + BigInt((temps[second - 1] ?? 0) * SCALE)) / SCALE,
    );
    expect(story.until(temps.length).results.map(({ row }) => row.total)).toEqual(exact);
  };
  fc.assert(fc.property(fc.array(value, { minLength: 1, maxLength: 20 }), agrees), { seed: 8, numRuns: 200 });
});

describe.each([
  ['panes', '[RANGE 20 SECONDS SLIDE 5 SECONDS]'],
  ['a sliding window', '[RANGE 20 SECONDS]'],
  ['no window', ''],
  ['rows that leave in any order', '[PARTITION BY sensor ROWS 9]'],
  ['a join', '[RANGE 20 SECONDS], (SELECT 1 AS one)'],
])('over %s', (_, from) => {
  test.each([
    ['FIRST(temp), LAST(temp)', [6, 2]],
    ['ARG_MAX(site, temp), ARG_MIN(time, temp), ARG_MAX(temp, site)', ['c', 9000, 2]],
    ['TIME_WEIGHTED_AVG(temp)', [(6 * 1 + 8 * 2 + 8 * 5) / 8]],
    ['MEDIAN(temp), PERCENTILE(temp, 0.25), MEDIAN(DISTINCT temp)', [6, 4, 5]],
    ['COUNT(DISTINCT temp), SUM(DISTINCT temp), VARIANCE(temp)', [4, 20, 6.8]],
    ['COUNT(*) FILTER (WHERE sensor = 1), LAST(temp) FILTER (WHERE temp > 5)', [3, 8]],
  ])('%s', (list, expected) => {
    const story = timeline(`CREATE VIEW v AS SELECT ${list} FROM R ${from}`);
    story
      .at(1, { sensor: 2, temp: 6, site: 'a' })
      .at(2, { temp: 8, site: 'b' })
      .at(4, { sensor: 3, temp: 8, site: 'c' });
    story.at(9, { sensor: 2, temp: 4, site: 'd' }, { temp: 2, site: 'e' }, { temp: null }).until(10);
    expect(Object.values(story.results.at(-1).row)).toEqual(expected);
  });
});

describe('INCREASE', () => {
  const WINDOW = '[RANGE 10 SECONDS SLIDE 10 SECONDS]';

  test('survives a reset and a NULL, and loses no step between windows', () => {
    const story = timeline(`CREATE STREAM s AS SELECT sensor, INCREASE(temp) FROM R ${WINDOW} GROUP BY sensor`);
    story.at(1, { temp: 100 }, { sensor: 2, temp: 7 }).at(9, { temp: 105 }).at(10, { temp: null });
    story.at(11, { temp: 110 }).at(12, { temp: 3 }).at(25, { sensor: 2, temp: 8 });
    expect(story.until(30).lines).toEqual(['10 insert 1 5', '10 insert 2 0', '20 insert 1 8', '30 insert 2 1']);
  });

  test('keeps counters apart within a group when told their key', () => {
    const story = timeline(`CREATE STREAM s AS SELECT INCREASE(temp) OVER (PARTITION BY sensor) FROM R ${WINDOW}`);
    story.at(1, { temp: 100 }, { sensor: 2, temp: 7 }).at(2, { temp: 101 }, { sensor: 2, temp: 9 });
    expect(story.until(10).lines).toEqual(['10 insert 3']);
  });
});

test('LAG looks back by key, over the readings that pass WHERE, and can be tested there', () => {
  const story = timeline(`CREATE STREAM s AS SELECT temp, LAG(temp, 2) OVER (PARTITION BY sensor ORDER BY time) FROM R
    WHERE temp < 90 AND temp > LAG(temp) OVER (PARTITION BY sensor)`);
  story
    .at(1, { temp: 1 }, { sensor: 2, temp: 50 })
    .at(2, { temp: 2 })
    .at(3, { temp: 99 })
    .at(4, { temp: 3 })
    .at(5, { temp: 0 });
  expect(story.until(5).lines).toEqual(['2 insert 2 null', '4 insert 3 1']);
});
