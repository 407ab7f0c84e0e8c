import { appendFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readingOf, retained, withHistory } from '../../support/history.js';
import { folderWith, parseLines } from '../../support/process.js';

const SPAN = 'SELECT COUNT(*), MIN(time), MAX(time) FROM R';
const blockCount = ({ store }) => store.get('SELECT COUNT(*) AS n FROM history').n;

test('readings go when they are past RETAIN, and a question that wanted them is partial', () => {
  const rig = withHistory(retained('100 SECONDS')).feed(0, 50);
  expect(rig.engine.ask(SPAN).partial).toBe(false);
  rig.feed(50, 1000);
  expect(rig.rows(SPAN)).toEqual([[300, 900_000, 999_000]]);
  expect(rig.engine.ask(SPAN).partial).toBe(true);
  expect(rig.engine.ask(`${SPAN} [RANGE 100 SECONDS]`).partial).toBe(false);
  expect(rig.engine.ask(`${SPAN} [RANGE 102 SECONDS]`).partial).toBe(true);
  expect(blockCount(rig)).toBeLessThanOrEqual(5);
});

test('a roll-up outlives its readings, a restart and an edit', async () => {
  const folder = folderWith();
  const sql = (value) => `${retained('1 MINUTE')} CREATE STREAM minutes RETAIN 365 DAYS AS
    SELECT ${value} AS n FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE]`;
  await withHistory(sql('COUNT(*)'), { folder }).feed(0, 630).stop();
  const rig = withHistory(sql('COUNT(sensor)'), { folder }).feed(630, 1201);
  expect(rig.rows('SELECT COUNT(*), SUM(n) FROM minutes')).toEqual([[21, 3600]]);
  expect(rig.engine.ask('SELECT SUM(n) FROM minutes').partial).toBe(false);
});

test('adding and dropping columns keeps it', async () => {
  const folder = folderWith();
  await withHistory(retained('1 DAY', 'sensor INT, temp REAL, time TIMESTAMP'), { folder }).feed(0, 10).stop();
  const rig = withHistory(retained('1 DAY', 'time TIMESTAMP, site TEXT, sensor INT'), { folder }).feed(10, 15);
  expect(rig.rows('SELECT COUNT(sensor), COUNT(site), MIN(time) FROM R')).toEqual([[45, 15, 0]]);
});

test('a stream that is no longer retained ages by what it last said', async () => {
  const folder = folderWith();
  await withHistory(retained('1 HOUR'), { folder }).feed(0, 10).stop();
  const rig = withHistory('CREATE STREAM Other (n INT)', { folder });
  await rig.settle();
  expect(blockCount(rig)).toBe(1);
  rig.clock.wallMs = 3_610_000;
  await rig.settle();
  expect([blockCount(rig), rig.history.status().streams]).toEqual([0, []]);
});

describe('readings that are redone after a crash are there once', () => {
  /** So many share one time that blocks end in the middle of it. */
  const insert = (rig, from, to) => {
    for (let sensor = from; sensor < to; sensor++) rig.engine.insert('R', readingOf(1, sensor));
  };

  test.each([
    ['upon a snapshot', 500, false],
    ['with the snapshot lost', 0, true],
  ])('%s', async (_, redoneFrom, losesSnapshot) => {
    const options = { folder: folderWith(), quotaBytes: 2 ** 20 };
    const first = withHistory(retained('1 DAY'), options);
    insert(first, 0, 500);
    await first.journal.close();
    insert(first, 500, 3000);
    first.store.commit();
    expect(blockCount(first)).toBeGreaterThan(2);
    first.crash();
    if (losesSnapshot) rmSync(join(options.folder, 'snapshot-0.gz'));

    const second = withHistory(retained('1 DAY'), options);
    insert(second, redoneFrom, 4000);
    second.engine.advance(1000);
    second.history.work();
    expect(second.rows('SELECT COUNT(*), COUNT(DISTINCT sensor) FROM R')).toEqual([[4000, 4000]]);
    expect(second.logs).toEqual([]);
  });
});

test.each([
  ['damaged', "UPDATE history SET block = x'0102030405' WHERE id = 2"],
  ['gone', 'DELETE FROM history WHERE id = 2'],
])('a block that is %s costs its readings alone, and the answer is partial', async (_, harm) => {
  const folder = folderWith();
  const first = withHistory(retained('400 SECONDS'), { folder }).feed(0, 350);
  const { count } = first.store.get('SELECT count FROM history WHERE id = 2');
  first.store.run(harm);
  await first.stop();
  const { engine } = withHistory(retained('400 SECONDS'), { folder });
  expect(engine.ask('SELECT COUNT(*) AS n FROM R').results).toMatchObject([
    { row: { n: 1050 - count }, partial: true },
  ]);
  expect(engine.ask(`${SPAN} [RANGE 1 MINUTE]`).partial).toBe(false);
});

test('it goes on while the disk is full, and is whole when that has room again', async () => {
  const rig = withHistory(retained('1 DAY'), { folder: folderWith(), quotaBytes: 2 ** 22 }).feed(0, 100, 50);
  rig.store.commit();
  rig.store.get('PRAGMA max_page_count = 1');
  rig.feed(100, 500, 50).store.commit();
  expect([rig.store.isOnDisk, rig.rows(SPAN)]).toEqual([false, [[25_000, 0, 499_000]]]);
  await rig.clock.pass(60_000);
  rig.store.commit();
  rig.feed(500, 600, 50);
  expect([rig.store.isOnDisk, rig.rows(SPAN)]).toEqual([true, [[30_000, 0, 599_000]]]);
  expect(rig.engine.ask(SPAN).partial).toBe(false);
});

test('readings around an alert are kept longer, through a restart, and then go', async () => {
  const folder = folderWith();
  const sql = `${retained('1 MINUTE')} CREATE ALERT odd AS SELECT time FROM R FIRE WHEN time >= 100000`;
  await withHistory(sql, { folder }).feed(0, 120).stop();
  const rig = withHistory(sql, { folder }).feed(120, 500);
  expect(rig.rows(`${SPAN} WHERE time < 400000`)).toEqual([[63, 90_000, 110_000]]);
  expect(rig.history.status().streams).toMatchObject([{ sinceMs: 440_000, keptAroundAlerts: 63 }]);
  rig.feed(500, 1200);
  expect(rig.rows(SPAN)).toEqual([[180, 1_140_000, 1_199_000]]);
  expect(rig.history.status().streams[0].keptAroundAlerts).toBe(0);
});

test('the quota holds across restarts, takes from the largest stream, and says so', async () => {
  const options = { folder: folderWith(), quotaBytes: 64 * 1024 };
  const sql = `${retained('1 DAY')} CREATE STREAM few RETAIN 1 DAY AS SELECT COUNT(*) AS n FROM R [RANGE 100 SECONDS SLIDE 100 SECONDS]`;
  for (const from of [0, 300, 600]) {
    const rig = withHistory(sql, options).feed(from, from + 300, 20);
    expect(rig.store.get('SELECT SUM(length(block)) AS bytes FROM history').bytes).toBeLessThanOrEqual(32 * 1024);
    expect(rig.logs).toEqual([expect.stringMatching(/history has filled its 32 KB, so R has lost its readings/)]);
    expect(rig.history.status().cutReadings).toBeGreaterThan(0);
    expect(rig.engine.ask(SPAN).partial).toBe(true);
    expect(rig.rows('SELECT COUNT(*) FROM few')).toEqual([[from / 100 + 3]]);
    await rig.stop();
  }
});

describe('the archive', () => {
  const SQL = retained('1 MINUTE');
  const archiving = (folder, more) => withHistory(SQL, { folder, setup: { archived: 'all' }, ...more });
  const filesOf = (folder) => readdirSync(join(folder, 'archive/R')).map((name) => join(folder, 'archive/R', name));
  const archived = (folder) => filesOf(folder).flatMap((file) => parseLines(gunzipSync(readFileSync(file)).toString()));
  const expectedOf = (count) =>
    Array.from({ length: count }, (_, index) => {
      const reading = readingOf(Math.floor(index / 3), index % 3);
      return { ...reading, time: new Date(reading.time).toISOString().replace('.000', '') };
    });

  test('has each reading once, though a crash came between the file and the commit', async () => {
    const folder = folderWith();
    const first = archiving(folder).feed(0, 120);
    await first.settle();
    first.feed(120, 300);
    await first.history.close();
    await first.journal.close();
    await first.settle();
    const { length } = archived(folder);
    appendFileSync(filesOf(folder)[0], 'half a member');
    first.crash();
    await archiving(folder).settle();
    expect(length).toBeGreaterThan(650);
    expect(archived(folder)).toEqual(expectedOf(length));
  });

  test('starts a file for each day, and when one is taken away', async () => {
    const folder = folderWith();
    const rig = archiving(folder).feed(0, 100);
    await rig.settle();
    renameSync(filesOf(folder)[0], join(folder, 'taken'));
    await rig.feed(86_400, 86_500).settle();
    expect(filesOf(folder).map((file) => file.split('/').at(-1))).toEqual([
      expect.stringMatching(/^1970-01-01T00-00-\d\d\.000Z\.ndjson\.gz$/),
      '1970-01-02T00-00-00.000Z.ndjson.gz',
    ]);
  });

  test('counts against the quota, and gives way first', async () => {
    const folder = folderWith();
    const rig = archiving(folder, { quotaBytes: 64 * 1024 });
    for (let second = 0; second < 1500; second += 50) await rig.feed(second, second + 50).settle();
    const { bytes, archiveBytes, cutReadings, cutArchives } = rig.history.status();
    expect(filesOf(folder).reduce((total, file) => total + statSync(file).size, 0)).toBe(archiveBytes);
    expect([bytes <= 32 * 1024, cutReadings, cutArchives > 0]).toEqual([true, 0, true]);
    expect(rig.logs).toEqual([expect.stringMatching(/1970-01-01T00-00-00.000Z.ndjson.gz is deleted/)]);
  });

  test('that cannot be written loses nothing, and is tried again', async () => {
    const folder = folderWith();
    writeFileSync(join(folder, 'archive'), 'in the way');
    const rig = archiving(folder).feed(0, 200);
    await rig.settle();
    expect(rig.logs).toEqual([expect.stringMatching(/cannot archive R/)]);
    rmSync(join(folder, 'archive'));
    await rig.clock.pass(60_000);
    await rig.settle();
    expect(archived(folder).slice(0, 300)).toEqual(expectedOf(300));
  });
});
