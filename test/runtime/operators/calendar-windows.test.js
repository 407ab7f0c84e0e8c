import { describe, expect, test } from 'vitest';
import { timeline } from '../../support/engine.js';

const seconds = (text) => Date.parse(text) / 1000;

function hourly(story, from, hours) {
  for (let hour = 0; hour < hours; hour++) story.at(seconds(from) + hour * 3600, { temp: hour });
  story.engine.finish();
  return story.results;
}

describe.each([
  ['panes', 'COUNT(*)'],
  ['rows', 'COUNT(DISTINCT temp)'],
])('local days, kept as %s', (_, count) => {
  test.each([
    ['Europe/Prague', '2024-03-29T23:00Z', [24, 23, 24]],
    ['Europe/London', '2024-10-25T23:00Z', [24, 25, 24]],
    ['America/Santiago', '2024-09-07T04:00Z', [24, 23, 24]],
    ['America/Santiago', '2024-04-05T03:00Z', [24, 25, 24]],
    ['America/Havana', '2024-11-02T04:00Z', [24, 25, 24]],
  ])('last as long as they do in %s from %s', (zone, from, lengths) => {
    const story = timeline(
      `CREATE STREAM s AS SELECT ${count} AS n FROM R [RANGE 1 DAY SLIDE 1 DAY ZONE '${zone}'] GROUP BY sensor`,
    );
    const days = hourly(story, from, lengths[0] + lengths[1] + lengths[2]);
    expect(days.map(({ row, window }) => [row.n, (window.end - window.start) / 3_600_000])).toEqual(
      lengths.map((n) => [n, n]),
    );
  });

  test('overlap when the range is longer than the slide', () => {
    const story = timeline(
      `CREATE STREAM s AS SELECT ${count} AS n FROM R [RANGE 2 DAYS SLIDE 1 DAY ZONE 'Europe/Prague'] GROUP BY sensor`,
    );
    expect(hourly(story, '2024-03-29T23:00Z', 71).map(({ row }) => row.n)).toEqual([24, 47, 47, 24]);
  });
});

test.each(['MAX(temp)', 'MEDIAN(temp)'])('TODAY empties at local midnight, under %s', (aggregate) => {
  const story = timeline(`CREATE VIEW v AS SELECT ${aggregate} FROM R [TODAY ZONE 'Asia/Kolkata'] GROUP BY sensor`);
  const midnight = seconds('1970-01-01T18:30Z');
  story
    .at(midnight - 1, { temp: 9 })
    .at(midnight, { temp: 1 })
    .until(midnight + 200_000);
  expect(story.lines).toEqual([
    `${midnight - 1} insert 9`,
    `${midnight} delete 9`,
    `${midnight} insert 1`,
    `${midnight + 86_400} delete 1`,
  ]);
});

test("an aggregate over TODAY keeps none of the day's readings", () => {
  const story = timeline('CREATE VIEW v AS SELECT MIN(temp), AVG(temp) FROM R [TODAY]');
  const stateAt = (second) => story.at(second, { temp: second }).until(second).engine.stateBytes;
  const states = Array.from({ length: 1000 }, (_, second) => stateAt(second));
  expect(states.at(-1)).toBe(states[200]);
});

describe('a session', () => {
  const SESSIONS =
    'SELECT sensor, COUNT(*), WINDOW_START, WINDOW_END FROM R [PARTITION BY sensor SESSION 5 SECONDS] GROUP BY sensor';
  const visit = (story) => story.at(1, {}).at(2, { sensor: 2 }).at(6, {}).at(20, {});

  test('is reported once, when its gap has passed, and a reading just in time extends it', () => {
    const story = visit(timeline(`CREATE STREAM s AS ${SESSIONS}`));
    story.engine.finish();
    expect(story.lines).toEqual(['7 insert 2 1 2000 7000', '11 insert 1 2 1000 11000', '25 insert 1 1 20000 25000']);
  });

  test('stays in a view until the next one closes', () => {
    expect(
      visit(timeline(`CREATE VIEW v AS ${SESSIONS}`))
        .until(99)
        .lines.slice(2),
    ).toEqual(['25 delete 1 2 1000 11000', '25 insert 1 1 20000 25000']);
  });

  test('with no key gives no rows for the silence around it', () => {
    const story = visit(timeline('CREATE STREAM s AS SELECT COUNT(*) FROM R [SESSION 5 SECONDS]'));
    expect(story.until(99).lines).toEqual(['11 insert 3', '25 insert 1']);
  });
});

test.each([
  ['GROUP BY sensor FILL PREVIOUS', '', 5],
  ['GROUP BY sensor', 'FILL NULL', null],
  ['FILL PREVIOUS', '', 5],
])('%s %s gives a silent key a marked row', (tail, inWindow, value) => {
  const story = timeline(
    `CREATE STREAM s AS SELECT MAX(temp) AS peak FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS ${inWindow}] ${tail}`,
  );
  story.at(1, { temp: 5 }).at(31, { temp: 6 }).until(40);
  expect(story.results.map(({ row, filled }) => [row, filled])).toEqual([
    [{ peak: 5 }, undefined],
    [{ peak: value }, true],
    [{ peak: value }, true],
    [{ peak: 6 }, undefined],
  ]);
});

test('WINDOW_START and WINDOW_END follow the steps, and may be grouped by', () => {
  const story =
    timeline(`CREATE STREAM s AS SELECT window_start, WINDOW_END(), COUNT(*) FROM R [SIZE 20 ADVANCE 10 TIME]
    GROUP BY window_start, sensor`);
  expect(story.at(21, {}).until(99).lines).toEqual(['30 insert 10000 30000 1', '40 insert 20000 40000 1']);
});

describe('NOW', () => {
  test('in a function of the time of day changes a view on the minute', () => {
    const story = timeline(
      "CREATE VIEW v AS SELECT temp FROM R [ROWS 1] WHERE HOUR(NOW, 'Europe/Prague') BETWEEN 8 AND 16",
    );
    expect(story.at(1, { temp: 3 }).until(86_400).lines).toEqual([`${7 * 3600} insert 3`, `${16 * 3600} delete 3`]);
  });

  test('turns a scaled comparison at the very millisecond, as pasted with an en dash', () => {
    const story = timeline('CREATE VIEW v AS SELECT temp FROM R WHERE [NOW – time] / 1000 / 60 > 1 / 3');
    expect(story.at(1, { temp: 3 }).until(99).lines).toEqual(['21.001 insert 3']);
  });

  test("in a stream's SELECT list is the instant of the row", () => {
    const story = timeline('CREATE STREAM s AS DSTREAM (SELECT NOW - time FROM R [RANGE 4 SECONDS])');
    expect(story.at(1, {}).until(9).lines).toEqual(['5 insert 4000']);
  });

  test('lets go of readings that can never pass again, though there is no window', () => {
    const story = timeline('CREATE VIEW v AS SELECT COUNT(*) FROM R WHERE time > NOW - 5 SECONDS');
    const states = Array.from({ length: 1000 }, (_, second) => story.at(second, {}).until(second).engine.stateBytes);
    expect(states.at(-1)).toBe(states[200]);
  });
});

test('the bounds of a window cost nothing over a gap of years, and change in a view as its rows do', () => {
  const select = 'SELECT WINDOW_END, COUNT(*) FROM R [RANGE 2 SECONDS SLIDE 1 SECOND] GROUP BY sensor';
  expect(timeline(`CREATE STREAM s AS ${select}`).at(1, {}).until(2e9).lines).toEqual([
    '2 insert 2000 1',
    '3 insert 3000 1',
  ]);
  expect(timeline(`CREATE VIEW v AS ${select}`).at(1, {}).until(2e9).lines).toEqual([
    '2 insert 2000 1',
    '3 delete 2000 1',
    '3 insert 3000 1',
    '4 delete 3000 1',
  ]);
});

test('TODAY is bounded by its two midnights', () => {
  const story = timeline('CREATE VIEW v AS SELECT WINDOW_START, WINDOW_END, COUNT(*) FROM R [TODAY] GROUP BY sensor');
  expect(story.at(90_000, {}).until(90_000).lines).toEqual(['90000 insert 86400000 172800000 1']);
});

test.each(['COUNT(*)', 'COUNT(DISTINCT temp)'])(
  'a delay of a local day skips none when clocks change, under %s',
  (count) => {
    const story = timeline(
      `CREATE STREAM s AS SELECT ${count} AS n FROM R [RANGE 1 DAY SLIDE 1 DAY ZONE 'Europe/Prague' DELAY 1 DAY] GROUP BY sensor`,
    );
    expect(hourly(story, '2024-03-29T23:00Z', 71).map(({ row }) => row.n)).toEqual([24, 23, 24]);
  },
);

test('finishing reaches the boundary at which a delayed window is reported', () => {
  const story = timeline(
    'CREATE STREAM s AS SELECT COUNT(*) FROM R [RANGE 5 SECONDS SLIDE 5 SECONDS DELAY 2 SECONDS] GROUP BY sensor',
  );
  story.at(1, {}).engine.finish();
  expect(story.lines).toEqual(['10 insert 1']);
});
