import { expect, test } from 'vitest';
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
