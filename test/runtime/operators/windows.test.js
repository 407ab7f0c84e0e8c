import { describe, expect, test } from 'vitest';
import { timeline } from '../../support/engine.js';

describe('a sliding window', () => {
  test('lets a reading go exactly its range after it came, with no further arrival', () => {
    const story = timeline('CREATE STREAM s AS SELECT COUNT(*) FROM R [RANGE 10 SECONDS]').at(1, {});
    expect(story.until(10.999).lines).toEqual(['1 insert 1']);
    expect(story.until(11).lines).toEqual(['1 insert 1', '11 insert 0']);
  });

  test('reports no change when a row is replaced by its equal', () => {
    const story = timeline('CREATE VIEW v AS SELECT temp FROM R [RANGE 5 SECONDS]')
      .at(1, { temp: 7 })
      .at(6, { temp: 7 });
    expect(story.until(20).lines).toEqual(['1 insert 7', '11 delete 7']);
  });

  test('is partial until it no longer reaches back before the start', () => {
    const story = timeline('CREATE STREAM s AS SELECT temp FROM R [RANGE 5 SECONDS]');
    story.at(1, { temp: 1 }).at(5.998, { temp: 2 }).at(5.999, { temp: 3 }).until(6);
    expect(story.results.map(({ partial }) => partial)).toEqual([true, true, undefined]);
  });
});

describe('a stepped window', () => {
  const counts = 'SELECT sensor, COUNT(*) AS n FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS] GROUP BY sensor';

  test('puts a reading on a boundary in the next window, and says which time it covers', () => {
    expect(timeline(`CREATE STREAM s AS ${counts}`).at(9.999, {}).at(10, {}).until(30).results).toEqual([
      {
        query: 's',
        time: 10_000,
        op: 'insert',
        row: { sensor: 1, n: 1 },
        window: { start: 0, end: 10_000 },
        partial: true,
      },
      { query: 's', time: 20_000, op: 'insert', row: { sensor: 1, n: 1 }, window: { start: 10_000, end: 20_000 } },
    ]);
  });

  test('as a view, reports only differences', () => {
    expect(timeline(`CREATE VIEW v AS ${counts}`).at(1, {}).at(11, {}).until(40).lines).toEqual([
      '10 insert 1 1',
      '30 delete 1 1',
    ]);
  });

  test('crosses a gap of years without visiting each boundary', () => {
    const story = timeline(
      'CREATE STREAM s AS SELECT sensor FROM R [RANGE 1 MILLISECOND SLIDE 1 MILLISECOND] GROUP BY 1',
    );
    expect(story.at(1, {}).at(900_000, {}).until(2e9).lines).toEqual(['1.001 insert 1', '900000.001 insert 1']);
  });

  test('keeps panes, so its state does not grow with the number of readings', () => {
    const stateAfter = (readingsPerSecond) => {
      const story = timeline(
        'CREATE STREAM s AS SELECT sensor, AVG(temp) FROM R [RANGE 100 SECONDS SLIDE 10 SECONDS] GROUP BY 1',
      );
      const readings = Array.from({ length: readingsPerSecond }, (_, index) => ({ sensor: index % 4, temp: index }));
      for (let second = 0; second < 100; second++) story.at(second, ...readings).until(second);
      return story.engine.stateBytes;
    };
    expect(stateAfter(64)).toBe(stateAfter(4));
  });

  test('rolls up into the right window, through a stream that only filters', () => {
    const story = timeline(`CREATE STREAM fine AS ${counts};
      CREATE STREAM kept AS SELECT n FROM fine WHERE n > 0;
      CREATE STREAM coarse AS SELECT SUM(n) AS total FROM kept [RANGE 1 MINUTE SLIDE 1 MINUTE]`);
    story.at(1, {}).at(59, {}).at(60, {}).engine.finish();
    const coarse = story.results.filter(({ query }) => query === 'coarse');
    expect(coarse.map(({ time, row }) => [time, row.total])).toEqual([
      [60_000, 2],
      [120_000, 1],
    ]);
  });
});

test("RSTREAM goes by a query's own SLIDE, and not also by that of a view which it reads", () => {
  const story = timeline(`CREATE VIEW v AS SELECT sensor FROM R [RANGE 5 SECONDS SLIDE 5 SECONDS];
    CREATE STREAM s AS SELECT r.sensor FROM R [RANGE 4 SECONDS SLIDE 2 SECONDS] r, v`);
  const times = story
    .at(3, {})
    .until(20)
    .results.flatMap(({ query, time }) => (query === 's' ? time : []));
  expect(times).toEqual([6000]);
});

test('a row that a stepped stream gives between boundaries is not counted early', () => {
  const story = timeline(`CREATE STREAM s AS ISTREAM (SELECT COUNT(*) AS n FROM R [RANGE 5 SECONDS SLIDE 5 SECONDS]);
    CREATE STREAM later AS SELECT n FROM s [RANGE 1 SECOND SLIDE 1 SECOND]`);
  expect(story.at(3, {}).until(6).lines.sort()).toEqual(['3 insert 0', '4 insert 0', '5 insert 1', '5 insert 1']);
});

test('GROUP BY takes expressions, aliases and positions, and HAVING takes aliases', () => {
  for (const key of ['sensor % 2', 'odd', '1']) {
    const story = timeline(
      `CREATE VIEW v AS SELECT sensor % 2 AS odd, SUM(temp) AS temp FROM R GROUP BY ${key} HAVING temp > 2`,
    );
    story.at(1, { sensor: 1, temp: 1 }, { sensor: 2, temp: 1 }, { sensor: 3, temp: 2 });
    expect(story.until(1).lines).toEqual(['1 insert 1 3']);
  }
});
