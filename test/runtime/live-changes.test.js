import fc from 'fast-check';
import { expect, test } from 'vitest';
import { problemOf, timeline } from '../support/engine.js';

const COUNTS = 'CREATE STREAM counts AS SELECT COUNT(*) AS n FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS];';
const linesOf = (story, name) => story.lines.filter((_, index) => story.results[index].query === name);

test('adding, replacing, pausing and dropping one query leaves the state of the others', () => {
  const story = timeline(COUNTS);
  const changes = [
    'CREATE VIEW v AS SELECT MAX(temp) FROM R',
    'CREATE OR REPLACE VIEW v AS SELECT MIN(temp) FROM R',
    'PAUSE v',
    'RESUME v',
    'DROP VIEW v',
  ];
  for (const [index, sql] of changes.entries())
    story
      .at(index + 1, { temp: index })
      .until(index + 1)
      .engine.execute(sql);
  expect(linesOf(story.until(10), 'counts')).toEqual(['10 insert 5']);
  expect(linesOf(story, 'v').filter((line) => /insert \d/.test(line))).toEqual([
    '2 insert 1',
    '3 insert 2',
    '5 insert 4',
  ]);
});

test('a replacement takes over the window, and the queries that read it follow', () => {
  const story = timeline(
    `CREATE VIEW v AS SELECT MAX(temp) AS x FROM R [RANGE 5 SECONDS]; CREATE VIEW w AS SELECT x * 2 FROM v`,
  );
  story.at(1, { temp: 0 }).at(8, { temp: 1 }).at(9, { temp: 4 }).until(9.999);
  story.engine.execute('CREATE OR REPLACE VIEW v AS SELECT MIN(temp) AS x FROM R [RANGE 3 SECONDS]');
  expect(story.until(10).results.at(-1)).toEqual({ query: 'w', time: 10_000, op: 'insert', row: { 'x * 2': 2 } });
});

test('a new query whose window reaches past what is held says so', () => {
  const story = timeline('CREATE VIEW v AS SELECT 1 FROM R [RANGE 5 SECONDS]').at(1, {}).at(8, {}).until(9.999);
  story.engine.execute('CREATE VIEW w AS SELECT COUNT(*) AS n FROM R [RANGE 9.5 SECONDS]');
  expect(story.until(10).results.at(-1)).toMatchObject({ row: { n: 1 }, partial: true });
});

test('a change that would break another query is refused, and changes nothing', () => {
  const { engine } = timeline(`${COUNTS} CREATE VIEW v AS SELECT MAX(n) FROM counts`);
  const before = engine.program;
  const codes = [
    'DROP counts',
    'CREATE OR REPLACE STREAM counts AS SELECT temp FROM R',
    'DROP R',
    'CREATE OR REPLACE STREAM counts AS SELECT * FROM v',
  ].map((sql) => problemOf(() => engine.execute(sql)).code);
  expect(codes).toEqual(['in-use', 'in-use', 'unknown-name', 'unknown-name']);
  expect(engine.program).toBe(before);
});

test('changing only the severity of an alert keeps its raised keys', () => {
  const alert = 'ALERT hot AS SELECT temp FROM R FIRE WHEN temp > 30';
  const story = timeline(`CREATE ${alert}`).at(1, { temp: 31 });
  story.engine.execute(`CREATE OR REPLACE ${alert} SEVERITY critical`);
  expect(story.at(2, { temp: 32 }).at(3, { temp: 20 }).lines).toEqual(['1 fire 31', '3 clear 20']);
});

test('streams and tables can be declared while it runs', () => {
  const story = timeline('').at(1, {}).until(1);
  story.engine.execute(`CREATE TABLE T (k INT); INSERT INTO T VALUES (1), (1); CREATE STREAM S (k INT);
    CREATE STREAM pairs AS SELECT S.k FROM S [NOW], T WHERE S.k = T.k`);
  story.engine.insert('S', { k: 1 }, 5000);
  expect(story.until(5).lines).toEqual(['5 insert 1', '5 insert 1']);
});

test('followed queries leave nothing behind, and one that does too much at once is stopped alone', () => {
  const story = timeline('CREATE VIEW v AS SELECT COUNT(*) FROM R [RANGE 1 HOUR]');
  story.at(1, ...Array.from({ length: 1000 }, (_, temp) => ({ temp }))).until(1);
  const before = story.engine.stateBytes;
  const heard = [];
  const listeners = { onResult: ({ row }) => heard.push(row.x), onStopped: ({ reason }) => heard.push(reason) };
  const followed = story.engine.follow('SELECT MAX(temp) AS x FROM R [RANGE 1 MINUTE]', listeners);
  story.engine.follow('SELECT COUNT(*) FROM R [RANGE 1 HOUR] a, R [RANGE 1 HOUR] b WHERE a.temp < b.temp', listeners);
  story.until(2);
  followed.stop();
  expect(heard.toSorted()).toEqual([999, expect.stringContaining('more work')]);
  expect(story.engine.stateBytes).toBe(before);
  expect(story.at(3, {}).until(3).lines.at(-1)).toBe('3 insert 1001');
});

const WINDOW = 'R [RANGE 6 SECONDS]';
const SELECTS = [
  `SELECT sensor, AVG(temp) AS x FROM ${WINDOW} GROUP BY sensor`,
  `SELECT DISTINCT temp AS x FROM R [RANGE 3 SECONDS] WHERE sensor = 1`,
  `SELECT a.temp AS x, b.sensor FROM ${WINDOW} a LEFT JOIN R [RANGE 2 SECONDS] b ON a.temp = b.temp AND a.sensor < b.sensor`,
  `SELECT temp AS x FROM ${WINDOW} r WHERE NOT EXISTS (SELECT * FROM ${WINDOW} WHERE sensor = r.sensor AND temp > r.temp)`,
  `SELECT temp AS x FROM ${WINDOW} r WHERE temp > (SELECT MIN(temp) FROM ${WINDOW} WHERE sensor = r.sensor) AND time > NOW - 4 SECONDS`,
  `SELECT temp AS x FROM ${WINDOW} EXCEPT SELECT temp FROM R [RANGE 1 SECOND] ORDER BY 1 LIMIT 2`,
];

test('a view added late, and a question asked at any time, hold what a view from the start holds', () => {
  const steps = fc.array(fc.record({ sensor: fc.nat(2), temp: fc.nat(4), gap: fc.nat(2) }), {
    minLength: 1,
    maxLength: 20,
    size: 'max',
  });
  const agrees = (select, readings, joinsAt) => {
    const story = timeline(`CREATE VIEW early AS ${select}; CREATE VIEW keeper AS SELECT 1 FROM ${WINDOW} WHERE FALSE`);
    const contents = (name) => {
      const rows = [];
      for (const { op, row } of story.results.filter(({ query }) => query === name)) {
        if (op === 'insert') rows.push(JSON.stringify(row));
        else rows.splice(rows.indexOf(JSON.stringify(row)), 1);
      }
      return rows.sort();
    };
    let second = 1;
    for (const [index, { gap, ...reading }] of readings.entries()) {
      second += gap;
      story.at(second, reading);
      if (index === joinsAt % readings.length) story.engine.execute(`CREATE VIEW late AS ${select}`);
    }
    story.until(second);
    const asked = (sql) =>
      story.engine
        .ask(sql)
        .results.map(({ row }) => JSON.stringify(row))
        .sort();
    expect([contents('late'), asked('SELECT * FROM early'), asked(select)]).toEqual(
      new Array(3).fill(contents('early')),
    );
  };
  fc.assert(fc.property(fc.constantFrom(...SELECTS), steps, fc.nat(), agrees), { seed: 9, numRuns: 200 });
});
