import { describe, expect, test } from 'vitest';
import { Batch, Engine } from '../../../runtime/index.ts';
import { problemOf, timeline } from '../../support/engine.js';

const LIMITS = `CREATE TABLE Limits (sensor INT PRIMARY KEY, high REAL); INSERT INTO Limits VALUES (1, 30), (2, 10);`;

const contents = ({ engine }) =>
  engine.ask('SELECT * FROM Limits ORDER BY sensor').results.map(({ row }) => Object.values(row));

function batchOf({ engine }, ...rows) {
  const batch = new Batch(engine.schema('Limits'));
  for (const row of rows) batch.append(row);
  return batch;
}

test('an edit corrects a joined view with no new reading', () => {
  const story = timeline(
    `${LIMITS} CREATE VIEW v AS SELECT high - temp FROM R [RANGE 1 HOUR] r JOIN Limits l ON r.sensor = l.sensor`,
  );
  story.at(1, { temp: 20 }).until(4.999);
  expect(story.engine.execute('UPDATE Limits SET high = high + 5 WHERE sensor = 1')).toEqual(['UPDATE Limits: 1 row']);
  story.until(6.999).engine.execute('DELETE FROM Limits');
  expect(story.until(7).lines).toEqual(['1 insert 10', '5 delete 10', '5 insert 15', '7 delete 15']);
});

test.each([
  ['INSERT INTO Limits VALUES (3, 1), (1, 1)', 'duplicate-key'],
  ['INSERT INTO Limits VALUES (3, 1), (3, 2)', 'duplicate-key'],
  ['INSERT INTO Limits (high) VALUES (1)', 'no-key'],
  ['INSERT INTO Limits VALUES (3, 1), (3.5, 1)', 'bad-value'],
  ["INSERT INTO Limits VALUES ('3', 1)", 'wrong-type'],
  ['INSERT INTO Limits VALUES (3)', 'wrong-operands'],
  ['UPDATE Limits SET sensor = 2', 'duplicate-key'],
  ['UPDATE Limits SET hihg = 2', 'unknown-column'],
  ['DELETE FROM R', 'unknown-name'],
])('%s is refused whole', (sql, code) => {
  const story = timeline(LIMITS);
  expect(problemOf(() => story.engine.execute(sql)).code).toBe(code);
  expect(contents(story)).toEqual([
    [1, 30],
    [2, 10],
  ]);
});

test('keys can shift together, be overwritten, and be upserted', () => {
  const story = timeline(LIMITS);
  story.engine.execute('UPDATE Limits SET sensor = sensor + 1; INSERT OR REPLACE INTO Limits (sensor) VALUES (2)');
  story.engine.push(batchOf(story, [3, 5], [4, 6], [4, 7]));
  expect(contents(story)).toEqual([
    [2, null],
    [3, 5],
    [4, 7],
  ]);
});

test('a replacement reports only what differs, and one with a duplicate key changes nothing', () => {
  const story = timeline(`${LIMITS} CREATE VIEW v AS SELECT * FROM Limits`).until(0);
  expect(story.engine.replaceTable('Limits', [batchOf(story, [1, 1]), batchOf(story, [1, 2])]).reason).toBe(
    'duplicate-key',
  );
  expect(story.engine.replaceTable('Limits', [batchOf(story, [1, 30], [3, 3])])).toBeUndefined();
  expect(story.until(1).lines.slice(2)).toEqual(['0.001 delete 2 10', '0.001 insert 3 3']);
});

describe('an alert with thresholds from a table', () => {
  test.each([
    'SELECT r.sensor, temp, high FROM R r JOIN Limits l ON r.sensor = l.sensor',
    'SELECT r.sensor, temp, high FROM Limits l, R r WHERE r.sensor = l.sensor',
    'SELECT sensor, temp, (SELECT high FROM Limits WHERE sensor = R.sensor) AS high FROM R',
  ])('tests each reading as it arrives, and keeps none: %s', (select) => {
    const story = timeline(`${LIMITS} CREATE ALERT hot BY sensor AS ${select} FIRE WHEN temp > high`);
    expect(story.at(1, { temp: 20 }, { sensor: 2, temp: 20 }).lines).toEqual(['1 fire 2 20 10']);
    story.engine.execute('UPDATE Limits SET high = 25');
    expect(story.at(1.5, { sensor: 2, temp: 21 }).lines.at(-1)).toBe('1.5 clear 2 21 25');
    const states = Array.from({ length: 999 }, (_, index) => story.at(2 + index, { temp: -index }).engine.stateBytes);
    expect(states.at(-1)).toBe(states[300]);
  });

  test('reports the readings that match no row, also through a view', () => {
    const unmatched = [];
    const story = timeline(
      `${LIMITS} CREATE VIEW margins AS SELECT r.sensor, MIN(high - temp) AS margin
         FROM R [RANGE 1 MINUTE] r JOIN Limits l ON l.sensor = r.sensor WHERE temp > 0 GROUP BY r.sensor;
       CREATE ALERT hot BY sensor AS SELECT * FROM margins FIRE WHEN margin < 0`,
      { onUnmatched: (reading) => unmatched.push(reading) },
    );
    story.at(1, { temp: 1 }, { sensor: 7, temp: 1 }, { sensor: 8, temp: 0 }).at(2, { sensor: 7, temp: 1 }).until(99);
    expect(unmatched).toEqual(new Array(2).fill({ query: 'hot', table: 'Limits', key: { sensor: 7 } }));
  });
});

test('an alert on single readings can set each against a moving baseline', () => {
  const story =
    timeline(`CREATE VIEW usual AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 9 SECONDS DELAY 1 SECOND] GROUP BY sensor;
    CREATE ALERT jump BY sensor AS SELECT R.sensor, temp, mean FROM R JOIN usual ON usual.sensor = R.sensor FIRE WHEN temp > 2 * mean`);
  story.at(1, { temp: 10 }).at(2, { temp: 50 }).at(3, { temp: 12 }).until(30);
  expect(story.lines.filter((line) => /fire|clear|stale/.test(line))).toEqual(['2 fire 1 50 10', '3 clear 1 12 30']);
});

test('EXPECT notices a sensor that was never heard, times a new one from its row, and lets a removed one go', () => {
  const story = timeline(`${LIMITS} CREATE ALERT quiet BY sensor ON R SILENT FOR 10 SECONDS EXPECT Limits`);
  story
    .at(1, {})
    .at(9, {})
    .until(11.999)
    .engine.execute('UPDATE Limits SET high = 0; INSERT INTO Limits VALUES (3, 0)');
  story.until(13.999).engine.execute('DELETE FROM Limits WHERE sensor = 2');
  expect(story.until(99).lines).toEqual(['11 fire 2', '14 clear 2', '19 fire 1', '22 fire 3']);
});

test('a full table turns away new keys and counts them, and still takes updates', () => {
  const { engine } = timeline(LIMITS);
  const batch = new Batch(engine.schema('Limits'), 250_002);
  for (let sensor = 1; sensor <= 250_001; sensor++) batch.append([sensor, 0]);
  batch.append([1, 9]);
  engine.push(batch);
  expect(engine.counts('Limits')).toMatchObject({ received: 250_002, processed: 250_001, overflowed: 1 });
});

test('a program of tables alone gives its results when it is finished', () => {
  const rows = [];
  new Engine(`${LIMITS} CREATE VIEW v AS SELECT COUNT(*) AS n FROM Limits`, {
    onResult: ({ row }) => rows.push(row),
  }).finish();
  expect(rows).toEqual([{ n: 2 }]);
});

describe('an alert on single readings', () => {
  const alert = (select, rule = 'FIRE WHEN temp > high') => `CREATE ALERT hot BY sensor AS ${select} ${rule}`;
  const JOINED = 'SELECT r.sensor, temp, high FROM R r JOIN Limits l ON r.sensor = l.sensor';

  test('that is added while the engine runs knows the table for its first reading', () => {
    const story = timeline(LIMITS).at(1, {}).until(3);
    story.engine.execute(alert(JOINED));
    expect(story.at(4, { temp: 50 }).lines).toEqual(['4 fire 1 50 30']);
  });

  test('sees an aggregate over a table as of the latest edit', () => {
    const story = timeline(LIMITS + alert('SELECT sensor, temp, (SELECT MAX(high) FROM Limits) AS high FROM R'));
    story.at(1, { temp: 20 }).engine.execute('UPDATE Limits SET high = 10');
    expect(story.at(60, { temp: 20 }).lines).toEqual(['60 fire 1 20 10']);
  });

  test('is muted by a table only until the time that it gives', () => {
    const story = timeline(`CREATE TABLE Muted (sensor INT, until TIMESTAMP); INSERT INTO Muted VALUES (1, 5000);
      ${alert('SELECT sensor, temp FROM R WHERE NOT EXISTS (SELECT * FROM Muted m WHERE m.sensor = R.sensor AND until > NOW)', 'FIRE WHEN temp > 30')}`);
    expect(story.at(4, { temp: 50 }).at(5, { temp: 51 }).until(9).lines).toEqual(['5 fire 1 51']);
  });

  test.each(['(1, 10), (1, 50)', '(1, 50), (1, 10)'])(
    'with the limits %s fires for any, and clears only under all',
    (rows) => {
      const story = timeline(
        `CREATE TABLE Limits (sensor INT, high REAL); INSERT INTO Limits VALUES ${rows}; ${alert(JOINED, 'FIRE WHEN temp > high FOR 2 SECONDS')}`,
      );
      for (const [second, temp] of [20, 20, 20, 20, 5].entries()) story.at(second, { temp });
      expect(story.results.map(({ time, op }) => [time, op])).toEqual([
        [2000, 'fire'],
        [4000, 'clear'],
      ]);
    },
  );

  test.each([
    'SELECT r.sensor, temp, high FROM R r JOIN known k ON r.sensor = k.sensor',
    'SELECT r.sensor, temp, high FROM R r JOIN (SELECT * FROM Limits) k ON r.sensor = k.sensor',
    'SELECT sensor, temp, (SELECT high FROM Limits WHERE sensor = R.sensor) AS high FROM R',
  ])('reports a reading with no row in %s', (select) => {
    const keys = [];
    const story = timeline(`${LIMITS} CREATE VIEW known AS SELECT * FROM Limits; ${alert(select)}`, {
      onUnmatched: ({ key }) => keys.push(key),
    });
    story.at(1, {}, { sensor: 9 }).until(1);
    expect(keys).toEqual([{ sensor: 9 }]);
  });
});

test('a row pushed with a clock counts from then, however long ago the last tick was', () => {
  const story = timeline(
    `${LIMITS} DELETE FROM Limits; CREATE ALERT quiet BY sensor ON R SILENT FOR 1 MINUTE EXPECT Limits`,
  );
  const clockAt = (ms) => ({ wallMs: ms, monotonicMs: ms });
  story.engine.tick(clockAt(1000));
  story.engine.push(batchOf(story, [7, 0]), clockAt(600_000));
  story.engine.tick(clockAt(700_000));
  expect(story.lines).toEqual(['660 fire 7']);
});
