import { describe, expect, test } from 'vitest';
import { Batch, Engine } from '../../../runtime/index.ts';
import { timeline } from '../../support/engine.js';

const COPY = 'CREATE STREAM s AS SELECT temp FROM R';

test('readings are put in order of time and then of arrival, and late ones are counted', () => {
  const late = [];
  const story = timeline(COPY, { onUntimely: ({ reason, timeMs, offByMs }) => late.push([reason, timeMs, offByMs]) });
  story.at(9, { temp: 1 }).at(10, { temp: 2 }).at(9, { temp: 3 }).at(8, { temp: 4 }).at(7.999, { temp: 5 });
  expect(story.engine.counts('R')).toMatchObject({ received: 5, processed: 1, waiting: 3, late: 1 });
  expect(story.until(10).lines).toEqual(['8 insert 4', '9 insert 1', '9 insert 3', '10 insert 2']);
  expect(late).toEqual([['late', 7999, 1]]);
});

test('a full reorder buffer lets readings go early, and loses none', () => {
  const story = timeline(COPY, { reorderBytesMax: 10 * 6 * 8 });
  for (let temp = 0; temp < 100; temp++) story.at(1 + temp / 1000, { temp });
  expect(story.engine.counts('R')).toMatchObject({ waiting: 10, hurried: 90, late: 0 });
  expect(story.until(2).results).toHaveLength(100);
});

test('finishing runs to the last boundary whose window holds a reading, and no further', () => {
  const story = timeline('CREATE STREAM s AS SELECT COUNT(*) FROM R [RANGE 20 SECONDS SLIDE 10 SECONDS]').at(11, {});
  story.engine.finish();
  expect(story.lines).toEqual(['20 insert 1', '30 insert 1']);
});

describe('on a live host', () => {
  const START_MS = 1_700_000_000_000;
  const clockAt = (ms) => ({ wallMs: START_MS + ms, monotonicMs: ms });

  function live(timeBy = 'TIME BY time') {
    const counts = [];
    const engine = new Engine(
      `CREATE STREAM R (time TIMESTAMP) ${timeBy}; CREATE STREAM s AS SELECT COUNT(*) AS n FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS]`,
      { onResult: ({ time, row }) => time > START_MS && counts.push(row.n) },
    );
    engine.tick(clockAt(0));
    const send = (nowMs, timeMs) => {
      const batch = new Batch(engine.schema('R'));
      batch.append([START_MS + timeMs], START_MS + nowMs);
      engine.tick(clockAt(nowMs));
      engine.push(batch, clockAt(nowMs));
    };
    return { engine, counts, send };
  }

  test.each([
    ['event time', 'TIME BY time', 12_001],
    ['arrival time', '', 10_001],
  ])('a window closes by %s with no further reading, when the engine said that it would', (_, timeBy, dueMs) => {
    const { engine, counts, send } = live(timeBy);
    send(1000, 1000);
    engine.tick(clockAt(5000));
    expect(engine.idleMs(clockAt(5000))).toBe(dueMs - 5000);
    engine.tick(clockAt(dueMs - 1));
    expect(counts).toEqual([]);
    engine.tick(clockAt(dueMs));
    expect(counts).toEqual([1]);
  });

  test('readings from the future make no others late, whether they are rejected or wait', () => {
    const { engine, counts, send } = live();
    send(1000, 365 * 86_400_000);
    send(2000, 25_000);
    send(3000, 3000);
    engine.tick(clockAt(33_000));
    expect(counts).toEqual([1, 0, 1]);
    expect(engine.counts('R')).toMatchObject({ future: 1, late: 0 });
  });

  test('a sensor whose clock drifts slow is followed, far past the lateness', () => {
    const { engine, send } = live();
    for (let second = 1; second <= 1000; second++) send(second * 1000, second * 990);
    expect(engine.counts('R')).toMatchObject({ received: 1000, late: 0 });
  });

  test('a sensor whose clock is stuck cannot stop time', () => {
    const { counts, send } = live();
    for (let second = 1; second <= 13; second++) send(second * 1000, 1000);
    expect(counts).toHaveLength(1);
  });

  test('a step back of the wall clock repeats no window and loses no arrival', () => {
    const { engine, counts, send } = live('');
    send(11_000, 0);
    send(-90_000, 0);
    engine.tick(clockAt(21_000));
    expect(counts).toEqual([0, 2]);
  });
});
