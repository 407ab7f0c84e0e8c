import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PRESENCE_SETTINGS } from '../../../drivers/presence/settings.ts';
import { PresenceTracker } from '../../../drivers/presence/tracker.ts';
import { Zones } from '../../../drivers/presence/zones.ts';
import { Random } from '../../../sim/random.ts';

const DOORS = { dock1: ['r1/1', 'r1/2'], dock2: ['r2/1', 'r2/2'] };

/** A story told in seconds. Each event is a line such as `1 arrive A dock1`, with its direction if it has one. */
function watch(written = {}) {
  const settings = PRESENCE_SETTINGS.parse({ zones: DOORS, leaveAfter: '10s', ...written });
  const zones = new Zones(settings.zones);
  const lines = [];
  const evicted = [];
  const tracker = new PresenceTracker(settings, {
    onEvent: (event, timeMs, { strongest, zone, direction }) =>
      lines.push([timeMs / 1000, event, strongest.tag, zone.name, ...(direction ? [direction] : [])].join(' ')),
    onEvicted: (tag) => evicted.push(tag),
  });
  const story = {
    lines,
    evicted,
    tracker,
    until(seconds) {
      tracker.passTime(Math.round(seconds * 1000));
      return story;
    },
    read(seconds, tag, place, rssi = -60) {
      const [reader, antenna] = place.split('/');
      story.hear(seconds, reader);
      tracker.add({ tag, reader, antenna, rssi, timeMs: Math.round(seconds * 1000) }, zones.placeOf(reader, antenna));
      return story;
    },
    hear(seconds, reader) {
      story.until(seconds).tracker.hear(reader);
      return story;
    },
    link(seconds, isUp) {
      story.until(seconds).tracker.setLink(isUp);
      return story;
    },
    /** Calls `each` ten times a second. */
    during(from, to, each) {
      for (let tenth = from * 10; tenth <= to * 10; tenth++) each(tenth / 10);
      return story;
    },
  };
  return story;
}

describe('a visit', () => {
  test('of hundreds of reads is one arrival and one departure, and leaves nothing behind', () => {
    const story = watch();
    story.during(0, 60, (at) => story.read(at, 'A', 'r1/1')).until(1000);
    expect(story.lines).toEqual(['1 arrive A dock1', '70 leave A dock1']);
    expect([story.tracker.tagCount, story.tracker.deadlineMs]).toEqual([0, Infinity]);
  });

  test('outlasts any gap shorter than leaveAfter', () => {
    const { lines } = watch().read(0, 'A', 'r1/1').read(9.999, 'A', 'r1/1').read(19.999, 'A', 'r1/1').until(100);
    expect(lines).toEqual([
      '1 arrive A dock1',
      '19.999 leave A dock1',
      '20.999 arrive A dock1',
      '29.999 leave A dock1',
    ]);
  });

  test('needs minReads', () => {
    const story = watch({ minReads: 3 }).read(0, 'A', 'r1/1').read(1, 'A', 'r1/1');
    for (const at of [2, 3, 4]) story.read(at, 'B', 'r1/1');
    expect(story.until(100).lines).toEqual(['5 arrive B dock1', '14 leave B dock1']);
    expect(story.tracker.tagCount).toBe(0);
  });
});

describe('neighbouring doors', () => {
  test('go to the strongest signal, though the other hears the tag first and more often', () => {
    const story = watch();
    story.during(0, 20, (at) => {
      story.read(at, 'A', 'r2/1', -72);
      if (at % 0.5 === 0 && at > 0) story.read(at, 'A', 'r1/1', -55);
    });
    expect(story.until(100).lines).toEqual(['1 arrive A dock1', '30 leave A dock1']);
  });

  test.each([1, 2, 3, 4, 5])('do not toss a tag between them on noise and missed reads (seed %i)', (seed) => {
    const random = new Random(seed);
    const story = watch();
    story.during(0, 300, (at) => {
      if (random.uniform() < 0.5) story.read(at, 'A', 'r1/1', -58 + 8 * random.uniform());
      if (random.uniform() < 0.9) story.read(at, 'A', 'r2/1', -63 + 8 * random.uniform());
    });
    expect(story.until(1000).lines.map((line) => line.replace(/^\S+ /, ''))).toEqual([
      'arrive A dock1',
      'leave A dock1',
    ]);
  });

  test.each([
    [-75, []],
    [-57, ['13 arrive A dock2', '13.1 leave A dock2']],
  ])('take one read of %i dBm just after a visit for a visit only if it is strong', (rssi, more) => {
    const story = watch();
    story.during(0, 3, (at) => story.read(at, 'A', 'r1/1', -55)).read(3.1, 'A', 'r2/1', rssi);
    expect(story.until(100).lines).toEqual(['1 arrive A dock1', '13 leave A dock1', ...more]);
  });

  test('hand over a tag that moves', () => {
    const story = watch();
    story.during(0, 10, (at) => story.read(at, 'A', 'r1/1', -55));
    story.during(12, 20, (at) => story.read(at, 'A', 'r2/1', -50));
    expect(story.until(100).lines).toEqual([
      '1 arrive A dock1',
      '13 leave A dock1',
      '13 arrive A dock2',
      '30 leave A dock2',
    ]);
  });

  test('each have a visit from a tag that passes the second only briefly and faintly', () => {
    const { lines } = watch().read(0, 'A', 'r1/1', -50).read(4, 'A', 'r2/1', -70).until(100);
    expect(lines).toEqual(['1 arrive A dock1', '10 leave A dock1', '10 arrive A dock2', '14 leave A dock2']);
  });
});

describe('direction', () => {
  test.each([
    ['in', 'r1/1', 'r1/2'],
    ['out', 'r1/2', 'r1/1'],
  ])('is %s from %s to %s, even if both antennas hear the tag throughout', (direction, first, second) => {
    const story = watch();
    story.during(0, 6, (at) => {
      story.read(at, 'A', second, -50 - 5 * Math.abs(at - 4));
      story.read(at, 'A', first, -50 - 5 * Math.abs(at - 2));
    });
    expect(story.until(100).lines.at(-1)).toBe(`16 leave A dock1 ${direction}`);
  });

  test('follows the order of the reads of one millisecond', () => {
    expect(watch().read(0, 'A', 'r1/2').read(0, 'A', 'r1/1').until(100).lines).toEqual([
      '1 arrive A dock1 out',
      '10 leave A dock1 out',
    ]);
  });
});

describe('is no departure:', () => {
  test('a lost link, after which the whole wait starts again', () => {
    const story = watch().read(0, 'A', 'r1/1').read(0, 'B', 'r1/1').link(5, false).link(500, true);
    story.during(509, 520, (at) => story.read(at, 'A', 'r1/1'));
    expect(story.until(1000).lines.slice(2)).toEqual(['510 leave B dock1', '530 leave A dock1']);
  });

  test('a reader that says it is offline, while the others go on', () => {
    const story = watch().read(0, 'A', 'r1/1').read(0, 'B', 'r2/1');
    story.tracker.setOffline('r1');
    expect(story.hear(500, 'r1').until(1000).lines.slice(2)).toEqual(['10 leave B dock2', '510 leave A dock1']);
  });

  test('a reader whose heartbeats stop', () => {
    const story = watch({ heartbeat: '4s' }).read(0, 'A', 'r1/1').read(0, 'B', 'r2/1').hear(4, 'r1');
    for (const at of [4, 8, 12]) story.hear(at, 'r2');
    for (const at of [500, 504, 508, 512]) story.hear(at, 'r1');
    expect(story.until(1000).lines.slice(2)).toEqual(['12 leave B dock2', '512 leave A dock1']);
  });

  test('the outage of another reader of the zone', () => {
    const story = watch({ zones: { yard: ['r1', 'r2'] } })
      .hear(0, 'r2')
      .read(0, 'A', 'r1/1');
    story.tracker.setOffline('r2');
    expect(story.hear(50, 'r2').until(100).lines).toEqual(['1 arrive A yard', '60 leave A yard']);
  });

  test('a tag that is forgotten to make room', () => {
    const story = watch({ maxTags: 2 }).read(0, 'A', 'r1/1').read(0, 'B', 'r1/1').read(2, 'A', 'r1/1');
    story.read(3, 'C', 'r1/1').until(100);
    expect(story.evicted).toEqual(['B']);
    expect(story.lines.filter((line) => line.includes('leave'))).toEqual(['12 leave A dock1', '13 leave C dock1']);
  });
});

test('whatever is read, each tag arrives and leaves by turns, in time order, and none goes unreported', () => {
  const step = fc.record({
    pause: fc.constantFrom(0, 0.1, 0.7, 3, 11),
    tag: fc.constantFrom('A', 'B'),
    place: fc.constantFrom('r1/1', 'r1/2', 'r2/1'),
    rssi: fc.option(fc.integer({ min: -80, max: -40 })),
    isUp: fc.option(fc.boolean(), { freq: 2 }),
  });
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 40, size: 'max' }), (steps) => {
    const story = watch();
    let now = 0;
    for (const { pause, tag, place, rssi, isUp } of steps) {
      now += pause;
      story.read(now, tag, place, rssi);
      if (isUp !== null) story.link(now, isUp);
    }
    const events = story
      .link(now, true)
      .until(Infinity)
      .lines.map((line) => line.split(' '));
    const times = events.map(([time]) => Number(time));
    expect(times).toEqual(times.toSorted((left, right) => left - right));
    for (const tag of new Set(steps.map((read) => read.tag))) {
      const own = events.filter((event) => event[2] === tag).map(([, event, , zone]) => `${event} ${zone};`);
      expect(own.join('')).toMatch(/^(?:arrive (\w+);leave \1;)+$/);
    }
    expect(story.tracker.tagCount).toBe(0);
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});
