import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '../../../gateway/store/database.ts';
import { DATABASE_FILE } from '../../../gateway/store/folder.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../runtime/time.ts';
import { startAlertGateway } from '../../support/alert-gateway.js';

const REMINDED = '[{ file: log, remind: 1h }]';

test('an alert that was cleared by its acknowledgement stays cleared', async () => {
  const site = await startAlertGateway();
  await site.send(-40, 1);
  await site.act('ack', { alert: 'frozen' });
  await site.crash();
  expect((await site.act('list')).alerts).toEqual([]);
  expect(site.news()).toEqual(['fire 1', 'clear 1 acknowledged']);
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
  await site.leap(HOUR_MS);
  site.clock.wallMs += 3650 * DAY_MS;
  await site.pass(5000);
  expect(site.news()).toEqual(['fire 1', 'reminder fire 1']);
});

test('an alert that the engine has lost stays listed until it is acknowledged or fires again', async () => {
  const site = await startAlertGateway();
  await site.send(35, 1, 2);
  await site.crash({
    damage(folder) {
      for (const name of readdirSync(folder).filter((each) => each.includes('snapshot'))) rmSync(join(folder, name));
      const database = new Database(join(folder, DATABASE_FILE));
      database.run('DELETE FROM journal');
      database.close();
    },
  });
  expect((await site.act('list')).alerts.map(({ clearsOnAck }) => clearsOnAck)).toEqual([true, true]);
  await site.send(35, 1);
  await site.act('ack', { key: { sensor: 2 } });
  expect(site.news()).toEqual(['fire 1', 'fire 2', 'clear 1 replaced', 'fire 1', 'clear 2 acknowledged']);
});
