/** Who gives way, and who is told. */
import { expect, test } from 'vitest';
import { KB, START_MS, startEngine, streamR } from '../../support/load.js';

const BUDGET = 512 * KB;
const steady = (index) => [index % 3, 20 + (index % 7), null, index];
const manyKeys = (index) => [index % 10 === 0 ? 1 : 1000 + index, 20, null, index];
const average = (seconds, where = '') =>
  `SELECT sensor, AVG(temp) AS mean, STDDEV(temp) FROM R [RANGE ${seconds} SECONDS] ${where} GROUP BY sensor`;

test('the lowest priority gives way first, and an alert last', () => {
  const run = startEngine(
    `${streamR()} CREATE ALERT warm BY sensor AS ${average(1, 'WHERE temp > 0')} FIRE WHEN mean > 30;
     CREATE VIEW high PRIORITY 9 AS ${average(2)}; CREATE VIEW low PRIORITY 1 AS ${average(3, 'WHERE temp > 1')}`,
    { memoryBytes: 560 * KB },
  );
  expect(run.feed(10_000, steady).events).toEqual(['low panes']);
});

test('an EXACT query that cannot fit stops, having said nothing inexact, and the others go on', () => {
  const run = startEngine(
    `${streamR()} CREATE STREAM audit EXACT PRIORITY 9 AS SELECT sensor, COUNT(*) FROM R [RANGE 20 SECONDS SLIDE 20 SECONDS] GROUP BY sensor;
     CREATE STREAM modest AS SELECT COUNT(*) AS n, MEDIAN(temp) FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE]`,
    { memoryBytes: BUDGET },
  );
  run.feed(50_000, manyKeys).until(60_000);
  expect(run.stopped).toEqual([{ query: 'audit', reason: expect.stringContaining('EXACT') }]);
  expect([run.of('audit'), run.results.at(-1).row]).toEqual([[], { n: 50_000, 'MEDIAN(temp)': 20 }]);
  expect([run.events, run.engine.status().memory.peakBytes <= BUDGET]).toEqual([['audit stopped'], true]);
});

test('others give way to an EXACT query, and so does nothing that it reads', () => {
  const run = startEngine(
    `${streamR()} CREATE VIEW means AS ${average(2)}; CREATE STREAM audit EXACT AS SELECT * FROM means;
     CREATE VIEW rough PRIORITY 9 AS ${average(20)}`,
    { memoryBytes: BUDGET },
  );
  expect(run.feed(30_000, steady).events).toEqual(['rough panes']);
});

test('an alert fires if its bounds allow a breach, says so, and does not clear while they do', () => {
  const alerts = (memoryBytes) =>
    startEngine(
      `${streamR()} CREATE ALERT thin AS SELECT COUNT(*) AS n, MAX(time) AS at FROM R [RANGE 20 SECONDS]
         FIRE WHEN n < 19990 AND at > ${START_MS + 25_000}`,
      { memoryBytes },
    ).feed(40_000, steady).results;
  // From 20 s on, the true count is 20,000 at every instant.
  expect(alerts(Infinity)).toEqual([]);
  const [fired, ...rest] = alerts(BUDGET);
  expect([fired.op, fired.row.n >= 20_000, fired.approx.n.low < 19_990]).toEqual(['fire', true, true]);
  expect(rest.filter(({ op, approx }) => op === 'clear' && approx.n.low < 19_990)).toEqual([]);
});

test('a flood of keys neither hides nor clears the alarm of a known one, and raises the built-in alert', () => {
  const run = startEngine(
    `${streamR()} CREATE ALERT warm BY sensor AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE 5 SECONDS SLIDE 5 SECONDS] GROUP BY sensor FIRE WHEN mean > 30`,
    { memoryBytes: BUDGET },
  );
  run.feed(80_000, (index) =>
    index % 10 === 9 || index >= 40_000 ? [1, index < 20_000 ? 35 : 20, null, index] : [1000 + index, 20, null, index],
  );
  const lines = run.results.map(({ query, op, row }) => `${query} ${op} ${row.sensor ?? row.query}`);
  expect(lines).toEqual(['weir_blind fire warm', 'warm fire 1', 'warm clear 1', 'weir_blind clear warm']);
  expect(run.engine.status().memory.peakBytes).toBeLessThanOrEqual(BUDGET);
});

test('an alert on single readings fires even for keys that it has no room to remember', () => {
  const run = startEngine(`${streamR()} CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 30`, {
    memoryBytes: 128 * KB,
  });
  run.feed(10_000, (index) => [index, 35, null, index]);
  expect([run.of('hot').length, run.of('weir_blind').map(({ op, severity }) => `${op} ${severity}`)]).toEqual([
    10_000,
    ['fire critical'],
  ]);
  expect(run.engine.status().memory.peakBytes).toBeLessThanOrEqual(128 * KB);
});

test('the status stream can be queried, alerted on and asked', () => {
  const run = startEngine(
    `${streamR()} CREATE VIEW big AS ${average(20)}; CREATE STREAM steps AS SELECT query, event FROM weir_status;
     CREATE ALERT rough BY query AS SELECT query, event FROM weir_status FIRE WHEN event <> 'exact'`,
    { memoryBytes: BUDGET },
  );
  run
    .feed(20_000, steady)
    .feed(100, (index) => [1, 20, null, 20_000 + index * 1000])
    .until(130_000);
  for (let ms = 131_000; ms < 160_000; ms += 1000) run.until(ms);
  expect(run.of('steps').map(({ row }) => row.event)).toEqual(['panes', 'exact']);
  expect(run.of('rough').map(({ op }) => op)).toEqual(['fire', 'clear']);
  expect(run.engine.ask('SELECT COUNT(*) AS n FROM weir_status').results[0].row).toEqual({ n: 2 });
});

test.each(['JOIN', 'LEFT JOIN'])(
  'a %s of a table gives up its old readings, which costs nothing until the table changes',
  (join) => {
    const run = startEngine(
      `${streamR()} CREATE TABLE Sites (sensor INT PRIMARY KEY, name TEXT); INSERT INTO Sites VALUES (0, 'a'), (1, 'b'), (2, 'c');
     CREATE STREAM placed AS SELECT r.time, s.name FROM R r ${join} Sites s ON r.sensor = s.sensor`,
      { memoryBytes: BUDGET },
    );
    run.feed(30_000, steady).until(30_000);
    expect([run.events, run.results.length, run.results.some(({ partial }) => partial)]).toEqual([[], 30_000, false]);
    run.engine.execute(`UPDATE Sites SET name = 'd' WHERE sensor = 1`);
    expect([run.until(31_000).events, run.results.at(-1).partial]).toEqual([['placed truncated'], true]);
  },
);

test('a query that can give nothing up starts again, and says that its results are partial', () => {
  const run = startEngine(
    `${streamR()} CREATE STREAM q AS SELECT time FROM R EXCEPT SELECT time FROM R WHERE temp > 25`,
    { memoryBytes: BUDGET },
  );
  run.feed(20_000, steady).until(20_000);
  expect([run.events[0], run.stopped, run.results[0].partial, run.results.at(-1).partial]).toEqual([
    'q restarted',
    [],
    undefined,
    true,
  ]);
  expect(run.engine.status().memory.peakBytes).toBeLessThanOrEqual(BUDGET);
});

test('a stream that stalls is not waited for once the other fills the budget', () => {
  const run = startEngine(
    `${streamR()} CREATE STREAM Quiet (sensor INT, time TIMESTAMP) TIME BY time;
     CREATE STREAM merged AS SELECT sensor FROM R UNION ALL SELECT sensor FROM Quiet`,
    { memoryBytes: BUDGET },
  );
  run.feed(100_000, steady).until(100_000);
  expect([run.results.length, run.events, run.engine.status().memory.peakBytes <= BUDGET]).toEqual([100_000, [], true]);
});

test('a table may take a third of the budget', () => {
  const { engine } = startEngine('CREATE TABLE Tags (tag INT PRIMARY KEY)', { memoryBytes: BUDGET });
  for (let tag = 0; tag < 5000; tag++) engine.insert('Tags', { tag });
  expect(engine.counts('Tags').overflowed).toBeGreaterThan(0);
  expect(engine.stateBytes).toBeLessThan(BUDGET * 0.7);
});
