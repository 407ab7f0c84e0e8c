import { expect, test } from 'vitest';
import { Site } from '../../support/site.js';

const HOUR_MS = 3_600_000;
const QUERIES = `CREATE STREAM halves AS SELECT COUNT(*) AS n FROM R [RANGE 30 SECONDS SLIDE 30 SECONDS];
  CREATE ALERT quiet BY sensor ON R SILENT FOR 1 MINUTE;`;
const BY_ARRIVAL = 'CREATE STREAM R (sensor INT);';
const BY_TIME = 'CREATE STREAM R (sensor INT, time TIMESTAMP) TIME BY time;';

/** Two sensors report in turn, each every 20 seconds. */
async function report(site, count) {
  for (let turn = 0; turn < count; turn++) {
    await site.send({ sensor: turn % 2 });
    await site.pass(10);
  }
}

test.each([BY_ARRIVAL, BY_TIME])(
  'a step forward is reported, and has no empty windows or silence: %s',
  async (stream) => {
    const site = await new Site(stream + QUERIES).start();
    await report(site, 4);
    site.clock.wallMs += 9 * HOUR_MS;
    await report(site, 9);
    expect(site.lines.slice(1).map((line) => line.replace(' halves insert', ''))).toEqual([
      '30 3',
      '60 1 partial',
      '32460 2 partial',
      '32490 3',
      '32520 3',
    ]);
    expect(site.logs.filter((line) => /stepped forward by 9 h/.test(line))).toHaveLength(1);
    expect(site.desk.status().store.gaps).toMatchObject([{ cause: 'clock-step' }]);
  },
);

test('an idle stream follows a step, once a backlog has had its chance', async () => {
  const site = await new Site(BY_TIME + QUERIES).start();
  site.clock.wallMs += 9 * HOUR_MS;
  await site.pass(65);
  expect(site.results.at(-1).time).toBe(site.startMs + 9 * HOUR_MS + 60_000);
  expect(site.results.length).toBeLessThan(5);
});

test('after a step back each window comes once and on time, and the clocks agree again', async () => {
  const site = await new Site(BY_ARRIVAL + QUERIES).start();
  await report(site, 4);
  site.clock.wallMs -= 90_000;
  await report(site, 6);
  expect(site.results.map(({ time }) => (time - site.startMs) / 1000)).toEqual([0, 30, 60, 90]);
  expect(site.logs.filter((line) => /stepped back by 1.5 min/.test(line))).toHaveLength(1);
  await report(site, 180);
  const counts = site.results.slice(1).map(({ row }) => row.n);
  expect([site.desk.status().store.aheadMs, Math.min(...counts), Math.max(...counts)]).toEqual([0, 3, 4]);
});

test('a timer that fires early changes nothing', async () => {
  const site = new Site(BY_ARRIVAL + QUERIES);
  const after = site.clock.after.bind(site.clock);
  site.clock.after = (delayMs, action) => after(delayMs > 2 ? delayMs - 2 : delayMs, action);
  await site.start();
  await report(site, 7);
  expect(site.lines.slice(1)).toEqual(['30 halves insert 3', '60 halves insert 3']);
});

test('a board that boots in 1970 goes on from its store, and then follows the right time', async () => {
  const site = await new Site(BY_ARRIVAL + QUERIES).start();
  await report(site, 2);
  await site.cutPower();
  site.clock.wallMs = 0;
  await site.start();
  await report(site, 2);
  site.clock.wallMs = site.startMs + HOUR_MS;
  await report(site, 4);
  expect(site.logs[0]).toMatch(/behind the store/);
  expect(site.results.map(({ op }) => op)).not.toContain('fire');
  expect(site.results.map(({ time }) => (time - site.startMs) / 1000)).toEqual([0, 30, 60, 3630]);
  expect(site.results.reduce((total, { row }) => total + row.n, 0)).toBe(7);
});

test('a window of 30 days closes once', async () => {
  const site = await new Site(
    `${BY_ARRIVAL} CREATE STREAM gone AS DSTREAM (SELECT sensor FROM R [RANGE 30 DAYS])`,
  ).start();
  await site.send({ sensor: 1 });
  await site.pass(5);
  await site.stop(30 * 86_400 - 10);
  await site.start();
  await site.pass(4);
  expect(site.lines).toEqual([]);
  await site.pass(60);
  expect(site.lines).toEqual([expect.stringMatching(/^2592000 gone insert 1/)]);
});
