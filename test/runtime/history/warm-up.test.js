import { describe, expect, test } from 'vitest';
import { Engine } from '../../../runtime/index.ts';
import { feed, readingOf, retained, withHistory } from '../../support/history.js';
import { folderWith } from '../../support/process.js';

const BASE = `${retained('1 DAY')}
  CREATE STREAM tens AS SELECT sensor, SUM(temp) AS total FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS] GROUP BY sensor;
  CREATE STREAM kept RETAIN 1 DAY AS SELECT sensor, MAX(temp) AS peak FROM R [RANGE 5 SECONDS SLIDE 5 SECONDS] GROUP BY sensor;
  CREATE STREAM hot AS SELECT sensor, temp FROM R WHERE temp > 10;
  CREATE VIEW short AS SELECT COUNT(*) AS n FROM R [RANGE 3 SECONDS];`;

const ofQuery = (results, afterMs = -Infinity) =>
  results
    .filter(({ query, time }) => query === 'q' && time > afterMs)
    .map((result) => JSON.stringify(result))
    .sort();

describe.each([
  'STREAM q AS SELECT sensor, SUM(temp) FROM R [RANGE 2 MINUTES SLIDE 1 MINUTE] GROUP BY sensor',
  'STREAM q AS SELECT COUNT(*) FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE DELAY 2 MINUTES]',
  'VIEW q AS SELECT site, COUNT(*), SUM(temp) FROM R [RANGE 100 SECONDS] GROUP BY site',
  'VIEW q AS SELECT sensor, MIN(time) FROM R [RANGE 100 SECONDS] GROUP BY sensor',
  'VIEW q AS SELECT COUNT(*) FROM R [TODAY]',
  'VIEW q AS SELECT COUNT(*) FROM R',
  'VIEW q AS SELECT sensor, SUM(temp) FROM R [PARTITION BY sensor ROWS 50] GROUP BY sensor',
  'STREAM q AS SELECT sensor, LAG(temp, 20) OVER (PARTITION BY sensor) AS before FROM R',
  'STREAM q AS SELECT sensor, SUM(total) FROM tens [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor',
  'STREAM q AS SELECT SUM(peak) FROM kept [RANGE 1 MINUTE SLIDE 1 MINUTE]',
  'VIEW q AS SELECT COUNT(*) FROM hot [RANGE 1 MINUTE]',
  'VIEW q AS SELECT region, COUNT(*) FROM R [RANGE 1 MINUTE] r JOIN Sites s ON r.sensor = s.sensor GROUP BY region',
  'VIEW q AS SELECT COUNT(*) FROM R [RANGE 1 MINUTE] WHERE sensor NOT IN (SELECT MAX(sensor) FROM Sites)',
  'VIEW q AS SELECT n, COUNT(*) FROM R [RANGE 1 MINUTE], short GROUP BY n',
])('%s', (definition) => {
  const sql = `CREATE ${definition};`;
  const allAlong = () => {
    const results = [];
    feed(new Engine(BASE + sql, { onResult: (result) => results.push(result) }), 0, 500);
    return ofQuery(results, 335_000);
  };

  test('added in the middle of an instant, it goes on as if it had been there all along', () => {
    const rig = withHistory(BASE).feed(0, 335);
    rig.engine.insert('R', readingOf(335, 0));
    rig.engine.execute(sql);
    for (const sensor of [1, 2]) rig.engine.insert('R', readingOf(335, sensor));
    rig.feed(336, 500);
    expect(ofQuery(rig.results, 335_000)).toEqual(allAlong());
    expect(ofQuery(rig.results, 334_999)).toEqual(ofQuery(rig.results));
  });

  test('so it does when it is new at a restart, and through the next', async () => {
    const folder = folderWith();
    await withHistory(BASE, { folder }).feed(0, 335).stop();
    const second = withHistory(BASE + sql, { folder }).feed(335, 350);
    await second.stop();
    const third = withHistory(BASE + sql, { folder }).feed(350, 500);
    expect(ofQuery([...second.results, ...third.results], 335_000)).toEqual(allAlong());
    expect(ofQuery(second.results, 334_999)).toEqual(ofQuery(second.results));
  });
});

describe('a new alert', () => {
  /** Sensor 1 is hot from 20 to 40 and from 90 on, and sensor 2 is last heard at 30. It is added at 100. */
  function alerted(rule) {
    const rig = withHistory(retained('1 DAY'));
    for (let second = 0; second < 150; second++) {
      if (second === 100) {
        rig.engine.advance(99_999);
        rig.engine.execute(`CREATE ALERT q BY sensor ${rule}`);
      }
      const temp = (second >= 20 && second < 40) || second >= 90 ? 50 : 0;
      for (const sensor of second <= 30 ? [1, 2] : [1])
        rig.engine.insert('R', { sensor, temp: sensor === 1 ? temp : 0, time: second * 1000 });
    }
    return rig.results.map(({ time, op, row }) => `${time / 1000} ${op} ${row.sensor}`);
  }
  const LOWEST = 'AS SELECT sensor, MIN(temp) AS low FROM R [RANGE 5 SECONDS] GROUP BY sensor FIRE WHEN low > 30';

  test.each([
    ['fires now for what is wrong now, and not for what is over', LOWEST, ['100 fire 1']],
    ['counts a hold from when it began', `${LOWEST} FOR 30 SECONDS`, ['124 fire 1']],
    ['ends a hold that has lasted now, and not in the past', `${LOWEST} FOR 2 SECONDS`, ['100 fire 1']],
    ['does so for single readings', 'AS SELECT sensor, temp FROM R FIRE WHEN temp > 30 FOR 15 SECONDS', ['105 fire 1']],
    ['times silence from the last reading', 'ON R SILENT FOR 80 SECONDS', ['110 fire 2']],
    ['knows of a sensor that has long been silent', 'ON R SILENT FOR 10 SECONDS', ['100 fire 2']],
  ])('%s', (_, rule, expected) => expect(alerted(rule)).toEqual(expected));
});

test('a window that reaches before history is partial until it has filled', () => {
  const rig = withHistory(retained('30 SECONDS')).feed(0, 100);
  rig.engine.execute('CREATE STREAM q AS SELECT COUNT(*) AS n FROM R [RANGE 1 MINUTE SLIDE 20 SECONDS]');
  rig.feed(100, 141);
  expect(rig.results.map(({ row, partial }) => [row.n, partial])).toEqual([
    [90, true],
    [150, true],
    [180, undefined],
  ]);
});

describe('where its rows would not fit in memory', () => {
  function crowded(select) {
    const rig = withHistory(retained('1 DAY'), { memoryBytes: 512 * 1024 }).feed(0, 600, 50);
    rig.engine.execute(`CREATE VIEW q AS ${select}`);
    rig.feed(600, 601, 50);
    expect(rig.engine.status().memory.peakBytes).toBeLessThanOrEqual(512 * 1024);
    return rig.results.at(-1);
  }

  test('an aggregate starts folded, with all the readings', () => {
    const { row, partial } = crowded('SELECT COUNT(*) AS n, AVG(temp) FROM R [RANGE 500 SECONDS]');
    expect(row.n).toBeGreaterThanOrEqual(24_000);
    expect(partial).toBeUndefined();
  });

  test('any other starts with the latest, and says so', () => {
    const { row, partial } = crowded(
      'SELECT COUNT(*) AS n FROM R [RANGE 500 SECONDS] r, Sites s WHERE r.sensor % 3 = s.sensor',
    );
    expect(row.n).toBeGreaterThan(500);
    expect(partial).toBe(true);
  });
});

test('nothing is left of it once it is dropped', () => {
  const { engine } = withHistory(BASE).feed(0, 100);
  const before = engine.stateBytes;
  engine.execute('CREATE VIEW q AS SELECT SUM(total) FROM tens [RANGE 1 MINUTE]; DROP q');
  expect(engine.stateBytes).toBe(before);
});
