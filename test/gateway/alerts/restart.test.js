import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '../../../gateway/store/database.ts';
import { DATABASE_FILE } from '../../../gateway/store/folder.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../runtime/time.ts';
import { startAlertGateway } from '../../support/alert-gateway.js';

const REMINDED = '[{ file: log, remind: 1h }]';

function runOn(folder, sql) {
  const database = new Database(join(folder, DATABASE_FILE));
  database.run(sql);
  database.close();
}

test('a hold, an id and an acknowledgement outlive crashes, and nobody is paged twice', async () => {
  const queries = `CREATE STREAM R (sensor INT, temp REAL);
    CREATE ALERT warm BY sensor AS SELECT * FROM R FIRE WHEN temp > 30 FOR 10 MINUTES`;
  const site = await startAlertGateway({ queries, outputs: REMINDED });
  const onsetMs = site.clock.wallMs;
  await site.send(35, 1);
  await site.leap(8 * MINUTE_MS);
  await site.pass(2000);
  await site.crash({ downMs: 5000 });
  await site.pass(3 * MINUTE_MS);
  const [{ id, time }] = site.heard.log;
  expect(time - onsetMs).toBeGreaterThanOrEqual(10 * MINUTE_MS);
  expect(time - onsetMs).toBeLessThan(10 * MINUTE_MS + 10_000);

  await site.act('ack', { alert: id });
  await site.crash({ downMs: 2 * HOUR_MS });
  await site.send(36, 1);
  await site.leap(2 * HOUR_MS);
  expect((await site.act('list')).alerts).toMatchObject([
    { id, since: time, acknowledged: { by: 'ann' }, clearsOnAck: false },
  ]);
  await site.send(20, 1);
  expect(site.heard.log.map((notice) => [notice.op, notice.id])).toEqual([
    ['fire', id],
    ['clear', id],
  ]);
  expect((await site.act('history')).history.map(({ event }) => event)).toEqual(['fire', 'ack', 'clear']);
});

test('an alert that was cleared by its acknowledgement stays cleared', async () => {
  const site = await startAlertGateway();
  await site.send(-40, 1);
  await site.act('ack', { alert: 'frozen' });
  await site.crash();
  expect((await site.act('list')).alerts).toEqual([]);
  expect(site.news()).toEqual(['fire 1', 'clear 1 acknowledged']);
});

test('an alert that fires while the gateway is starting is told', async () => {
  const queriesWith = (limit) => `CREATE STREAM R (sensor INT, temp REAL);
    CREATE ALERT warm BY sensor AS SELECT sensor, MAX(temp) AS peak FROM R [RANGE 1 HOUR] GROUP BY sensor
    FIRE WHEN peak > ${limit}`;
  const site = await startAlertGateway({ queries: queriesWith(30) });
  await site.send(25, 1);
  await site.send(35, 2);
  await site.pass(2000);
  site.files['q.sql'] = queriesWith(20);
  await site.crash({ downMs: 5000 });
  await site.pass(2000);
  expect(site.news()).toEqual(['fire 2', 'fire 1']);
});

test('a hold that ends during the downtime is told', async () => {
  const queries = `CREATE STREAM R (sensor INT, temp REAL);
    CREATE ALERT warm BY sensor AS SELECT * FROM R FIRE WHEN temp > 30 FOR 1 MINUTE`;
  const site = await startAlertGateway({ queries });
  await site.send(35, 1);
  await site.pass(2000);
  await site.crash({ downMs: HOUR_MS });
  await site.pass(2 * MINUTE_MS);
  expect(site.news()).toEqual(['fire 1']);
});

test('dropping an alert between two starts clears it, with that reason', async () => {
  const site = await startAlertGateway();
  await site.send(35, 1);
  site.files['q.sql'] = 'CREATE STREAM R (sensor INT, temp REAL)';
  await site.crash();
  expect(site.news()).toEqual(['fire 1', 'clear 1 dropped']);
  expect((await site.act('list')).alerts).toEqual([]);
});

test('a silence outlives a crash, with what it holds back', async () => {
  const site = await startAlertGateway();
  await site.act('silence', { alert: 'warm', for: HOUR_MS });
  await site.send(35, 1);
  await site.crash({ downMs: MINUTE_MS });
  await site.send(35, 2);
  expect(site.news()).toEqual([]);
  await site.crash({ downMs: HOUR_MS });
  expect(site.news()).toEqual(['fire 1', 'fire 2']);
});

test('a storm that was being gathered is sent after a crash, once', async () => {
  const site = await startAlertGateway({ outputs: '[{ file: log, group: 1m }]' });
  await site.send(35, 1, 2, 3);
  await site.crash();
  await site.crash();
  expect(site.news()).toEqual(['fire ×3']);
});

test('reminders keep their rhythm through restarts, and a long downtime owes just one', async () => {
  const site = await startAlertGateway({ outputs: REMINDED });
  await site.send(35, 1);
  await site.leap(HOUR_MS);
  await site.crash({ downMs: 30 * MINUTE_MS });
  expect(site.news()).toEqual(['fire 1', 'reminder fire 1']);
  await site.crash({ downMs: 3 * DAY_MS });
  await site.pass(5000);
  expect(site.news()).toEqual(['reminder fire 1']);
});

test('reminders go on where the clock was set back, and do not repeat when it is put right', async () => {
  const site = await startAlertGateway({ outputs: REMINDED });
  await site.send(35, 1);
  await site.crash({ downMs: -3650 * DAY_MS });
  await site.leap(70 * MINUTE_MS);
  site.clock.wallMs += 3650 * DAY_MS;
  await site.pass(5000);
  expect(site.news()).toEqual(['fire 1', 'reminder fire 1']);
});

test('an alert that only the engine remembers is listed again, and pages nobody', async () => {
  const site = await startAlertGateway();
  await site.send(35, 1);
  await site.crash({ damage: (folder) => runOn(folder, "UPDATE items SET item = x'00'") });
  expect((await site.act('list')).alerts).toMatchObject([{ id: site.heard.log[0].id, clearsOnAck: false }]);
  expect(site.logs).toContain('a stored raised alert was damaged, and is lost');
  expect(site.news()).toEqual(['fire 1']);
});

test('an alert that the engine has lost stays listed until it is acknowledged or fires again', async () => {
  const site = await startAlertGateway();
  await site.send(35, 1, 2);
  await site.crash({
    damage(folder) {
      for (const name of readdirSync(folder).filter((each) => each.includes('snapshot'))) rmSync(join(folder, name));
      runOn(folder, 'DELETE FROM journal');
    },
  });
  expect((await site.act('list')).alerts.map(({ clearsOnAck }) => clearsOnAck)).toEqual([true, true]);
  await site.send(35, 1);
  await site.act('ack', { key: { sensor: 2 } });
  expect(site.news()).toEqual(['fire 1', 'fire 2', 'clear 1 replaced', 'fire 1', 'clear 2 acknowledged']);
});
