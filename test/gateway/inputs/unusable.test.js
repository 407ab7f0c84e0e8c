import { expect, test, vi } from 'vitest';
import { SUSPECTS_MAX, UnusableSensors } from '../../../gateway/inputs/unusable.ts';
import { VirtualClock } from '../../support/virtual-clock.js';
import { startSite, subscription } from './site.js';

const MINUTE_MS = 60_000;
const QUERIES = `CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time KEY sensor;
  CREATE STREAM copy AS SELECT * FROM R;
  CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 30`;
const CONFIG = `inputs: [${subscription('R', 'site')}]\noutputs: [{ from: hot, file: a }, { from: copy, file: b }]`;

const good = (sensor) => (nowMs) => ({ sensor, temp: 20, time: nowMs });
const late = (sensor) => (nowMs) => good(sensor)(nowMs - 60 * MINUTE_MS);
const told = ({ sent }) => sent[0].map(({ op, row }) => `${op} ${row.sensor} ${row.reason}`);

/** Each sender speaks at the start of each minute. */
async function speak({ clock, publish }, minutes, ...senders) {
  for (let minute = 0; minute < minutes; minute++) {
    for (const sender of senders) publish('site', sender(clock.wallMs));
    await clock.pass(MINUTE_MS);
  }
}

test.each([
  ['late', late(2)],
  ['future', (nowMs) => good(2)(nowMs + 60 * MINUTE_MS)],
  ['bad-value', (time) => ({ sensor: '2', temp: 'warm', time })],
])(
  'ten minutes of %s readings raise an alert, for those who hear alerts, and a good one clears it',
  async (reason, bad) => {
    const site = await startSite(QUERIES, CONFIG);
    await speak(site, 10, good(1), bad);
    expect(told(site)).toEqual([]);
    await speak(site, 2, good(1), bad);
    await speak(site, 1, good(2));
    expect(told(site)).toEqual([`fire 2 ${reason}`, `clear 2 ${reason}`]);
    expect(site.sent[0][1]).toMatchObject({ query: 'weir_unusable', id: site.sent[0][0].id, severity: 'warning' });
    expect(site.sent[1].filter(({ query }) => query !== 'copy')).toEqual([]);
  },
);

test('what cannot be decoded is put down to its topic, and one good reading starts the wait again', async () => {
  const site = await startSite(QUERIES, CONFIG);
  await speak(site, 6, () => '?');
  await speak(site, 1, good(1));
  await speak(site, 10, () => '?');
  expect(told(site)).toEqual([]);
  await speak(site, 1, () => '?');
  expect(told(site)).toEqual(['fire site bad-json']);
});

test('the wait and the alert outlive crashes, and downtime is no part of the wait', async () => {
  const first = await startSite(QUERIES, CONFIG);
  await speak(first, 7, late(2));
  const second = await first.crash(30 * MINUTE_MS);
  await second.clock.pass(MINUTE_MS);
  await speak(second, 3, late(2));
  expect(told(second)).toEqual([]);
  await speak(second, 1, late(2));
  const third = await (await second.crash()).restart();
  await third.clock.pass(MINUTE_MS);
  await speak(third, 1, late(2));
  await speak(third, 1, good(2));
  expect([told(second), told(third)]).toEqual([['fire 2 late'], ['clear 2 late']]);
  expect(third.sent[0][0].id).toBe(second.sent[0][0].id);
});

test('a stream of junk keys neither grows without end nor hides a sensor that keeps failing', () => {
  const [clock, results] = [new VirtualClock(), []];
  const logbook = { open: vi.fn(() => ({ entries: [] })), commit() {} };
  const unusable = new UnusableSensors(logbook, { clock, log() {}, write: (result) => results.push(result) });
  for (let second = 0; second <= 600; second++, clock.monotonicMs += 1000) {
    for (let junk = 0; junk < 20; junk++)
      unusable.noteBad({ stream: 'R', sensor: `${second}.${junk}`, reason: 'late' });
    unusable.noteBad({ stream: 'R', sensor: 'broken', reason: 'late' });
    unusable.noteBad({ stream: 'R', sensor: 'blameless', reason: 'retained' });
  }
  expect(results.map(({ row }) => row.sensor)).toEqual(['broken']);
  expect(JSON.parse(logbook.open.mock.lastCall[0].summary())).toHaveLength(SUSPECTS_MAX);
});
