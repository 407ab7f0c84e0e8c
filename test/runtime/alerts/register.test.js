/** Raised keys, and what clears them other than their readings. */
import { describe, expect, test } from 'vitest';
import { timeline } from '../../support/engine.js';

const told = ({ results }) => results.map(({ op, row, reason }) => [op, row.sensor, reason].join(' ').trim());

describe.each([
  ['single readings', 'SELECT sensor, temp FROM R'],
  ['a sliding window', 'SELECT sensor, LAST(temp) AS temp FROM R [RANGE 1 HOUR] GROUP BY sensor'],
  ['steps', 'SELECT sensor, MAX(temp) AS temp FROM R [RANGE 1 HOUR SLIDE 1 SECOND] GROUP BY sensor'],
])('over %s', (_, select) => {
  const alert = (conditions, query = select) => `CREATE OR REPLACE ALERT hot BY sensor AS ${query} ${conditions}`;
  const raised = (conditions) => timeline(alert(conditions)).at(1, { temp: 9 }).until(5);

  test('CLEAR ON ACK stays raised until it is dismissed', () => {
    const story = raised('FIRE WHEN temp > 5 CLEAR ON ACK').at(6, { temp: 0 }).until(3603);
    const [{ id, key, latches }] = story.engine.raised();
    expect([id, key, latches, told(story)]).toEqual([story.results[0].id, { sensor: 1 }, true, ['fire 1']]);
    expect([story.engine.dismiss('HOT', key, 'acknowledged'), story.engine.dismiss('hot', key, 'again')]).toEqual([
      true,
      false,
    ]);
    story.at(3604, { temp: 9 }).until(3610);
    expect(told(story)).toEqual(['fire 1', 'clear 1 acknowledged', 'fire 1']);
    expect(story.results.map((result) => result.id === id)).toEqual([true, true, false]);
  });

  test('new conditions keep the key and its id', () => {
    const story = raised('FIRE WHEN temp > 5');
    story.engine.execute(alert('FIRE WHEN temp > 20 FOR 1 MINUTE CLEAR WHEN temp > 10'));
    story.until(10).at(11, { temp: 15 }).until(15);
    expect([told(story), story.results[1].id]).toEqual([['fire 1', 'clear 1'], story.results[0].id]);
  });

  test.each([
    ['DROP hot', 'dropped'],
    ['PAUSE hot', 'paused'],
    [alert('FIRE WHEN temp > 5', 'SELECT sensor, -temp AS temp FROM R'), 'replaced'],
  ])('%s clears it, as %s', (sql, reason) => {
    const story = raised('FIRE WHEN temp > 5');
    story.engine.execute(sql);
    expect([told(story.until(10)), story.engine.raised()]).toEqual([['fire 1', `clear 1 ${reason}`], []]);
  });
});

test('a forgotten sensor is cleared, and its silence is timed no more', () => {
  const story = timeline('CREATE ALERT quiet BY sensor ON R SILENT FOR 10 SECONDS')
    .at(1, { sensor: 1 })
    .at(9, { sensor: 2 }, { sensor: 3 })
    .until(12);
  expect(['1', 2, 4].map((sensor) => story.engine.dismiss('quiet', { Sensor: sensor }, 'forgotten'))).toEqual([
    true,
    true,
    false,
  ]);
  expect(told(story.until(60))).toEqual(['fire 1', 'clear 1 forgotten', 'fire 3']);
});

test.each([
  ['BY sensor', 30, '31 fire 1'],
  ['BY sensor', 2, '5.001 fire 1'],
  ['', 30, '31 fire'],
])('another time for a silence %s counts from the last reading: %d seconds', (by, seconds, line) => {
  const alert = (time) => `CREATE OR REPLACE ALERT quiet ${by} ON R SILENT FOR ${time} SECONDS`;
  const story = timeline(alert(10)).at(1, {}).until(5);
  story.engine.execute(alert(seconds));
  expect(story.until(60).lines).toEqual([line]);
});

test('an alert that cannot admit a key says so, however soon that has passed', () => {
  const { engine, results } = timeline(`CREATE STREAM S (k INT, v REAL, time TIMESTAMP) TIME BY time KEY k LIMIT 1;
    CREATE ALERT hot BY k AS SELECT k, AVG(v) AS mean FROM S [RANGE 5 SECONDS] GROUP BY k FIRE WHEN mean > 5`);
  for (const [k, v] of [
    [1, 1],
    [2, 9],
    [3, 0],
  ])
    engine.insert('S', { k, v, time: 1000 });
  for (const timeMs of [90_000, 91_000]) engine.advance(timeMs);
  expect(results.map(({ query, op }) => `${query} ${op}`)).toEqual(['weir_blind fire', 'weir_blind clear']);
});
