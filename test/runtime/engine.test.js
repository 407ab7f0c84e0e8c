import { expect, test } from 'vitest';
import { Batch, compile, Engine } from '../../runtime/index.ts';
import { problemOf, READINGS, timeline } from '../support/engine.js';

function flood(engine, seconds, siteOf) {
  const batch = new Batch(engine.schema('R'), 1000);
  for (let second = 1; second <= seconds; second++) {
    for (let index = 0; index < 1000; index++) batch.append([index, 1, siteOf(second, index), second * 1000]);
    engine.push(batch);
    batch.clear();
  }
}

test('text that no state refers to is forgotten, and text that some does is not', () => {
  const story = timeline(`CREATE VIEW first AS SELECT MIN(site) FROM R;
    CREATE STREAM marked AS SELECT 'constant', site FROM R [RANGE 1 SECOND SLIDE 1 SECOND] WHERE sensor = 7 GROUP BY site`);
  flood(story.engine, 100, (second, index) => `site-${second + 100}-${index}`);
  expect(story.engine.stateBytes).toBeLessThan(1_000_000);
  story.at(101, { site: 'a' }).until(101);
  expect(story.lines.filter((line) => line.startsWith('101')).sort()).toEqual([
    '101 delete site-101-0',
    '101 insert a',
    '101 insert constant site-200-7',
  ]);
});

test('with no listener for it, a stopped query is thrown', () => {
  const story = timeline('CREATE VIEW v EXACT AS SELECT DISTINCT site FROM R', { memoryBytes: 100_000 });
  expect(problemOf(() => flood(story.engine, 5, (second, index) => `${second}-${index}`)).code).toBe('query-stopped');
});

test('queries share the steps that they have in common', () => {
  const stateOf = (count) => {
    const select = 'SELECT sensor, MAX(temp) FROM R [RANGE 1 HOUR] GROUP BY sensor';
    const story = timeline(Array.from({ length: count }, (_, index) => `CREATE VIEW v${index} AS ${select};`).join(''));
    flood(story.engine, 5, () => null);
    return [story.results.length / count, story.engine.stateBytes];
  };
  expect(stateOf(10)).toEqual(stateOf(1));
});

test('a listener that throws costs no result, and its error reaches the caller', () => {
  const heard = [];
  const onResult = ({ row }) => {
    if (heard.push(row.temp) === 1) throw new Error('mine');
  };
  const story = timeline('CREATE STREAM s AS SELECT temp FROM R', { onResult }).at(1, { temp: 1 }, { temp: 2 });
  expect(() => story.until(1)).toThrow('mine');
  story.at(2, { temp: 3 }).until(2);
  expect(heard).toEqual([1, 2, 3]);
});

test('wrong calls are refused', () => {
  const story = timeline('CREATE STREAM s AS SELECT temp FROM R', { onResult: () => story.until(9) }).at(1, {});
  expect(problemOf(() => story.until(1)).code).toBe('reentered');
  expect(problemOf(() => story.engine.insert('Q', {})).code).toBe('unknown-name');
  expect(problemOf(() => story.engine.advance(Infinity)).code).toBe('bad-time');
  expect(problemOf(() => story.engine.push(new Batch(compile(READINGS).streams[0]))).code).toBe('wrong-batch');
});

test('a reading with no time is rejected', () => {
  const engine = new Engine(`${READINGS} CREATE STREAM A (x INT)`, { onResult() {} });
  expect([engine.insert('R', { temp: 1 }), engine.insert('A', { x: 1 })].map(({ reason }) => reason)).toEqual([
    'no-time',
    'no-time',
  ]);
});
