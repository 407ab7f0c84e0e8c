import { describe, expect, test } from 'vitest';
import { RAISED_MAX } from '../../../gateway/alerts/desk.ts';
import { HISTORY_ENTRIES_MAX } from '../../../gateway/alerts/history.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../runtime/time.ts';
import { ALERT_QUERIES, startAlertGateway } from '../../support/alert-gateway.js';

const range = (count) => Array.from({ length: count }, (_, index) => index + 1);
const PAGED = '[{ file: log }, { file: pager, remind: 1h }]';
const GROUPED = '[{ file: log }, { file: pager, group: 10s }]';

test('by default each notice goes once, singly and at once, as the engine made it', async () => {
  const site = await startAlertGateway();
  await site.send(35, 1, 2);
  expect(Object.keys(site.heard.log[0])).toEqual(['query', 'time', 'op', 'row', 'id', 'severity']);
  await site.act('ack', { alert: 'warm', key: { sensor: 1 } });
  await site.leap(40 * DAY_MS);
  await site.send(20, 1);
  expect(site.news()).toEqual(['fire 1', 'fire 2', 'clear 1']);
});

describe('acknowledging', () => {
  test('ends the reminders, and keeps the first name on record', async () => {
    const site = await startAlertGateway({ outputs: PAGED });
    await site.send(35, 1, 2);
    await site.act('ack', { alert: site.heard.log[0].id, note: 'on my way' });
    expect(await site.act('ack', { key: { SENSOR: '1' }, by: 'bob' })).toEqual({ done: [] });
    await site.leap(HOUR_MS);
    expect(site.news('pager')).toEqual(['fire 1', 'fire 2', 'reminder fire 2']);
    expect(site.news()).toEqual(['fire 1', 'fire 2']);
    const { alerts } = await site.act('list');
    expect(alerts.map(({ acknowledged }) => acknowledged)).toMatchObject([{ by: 'ann', note: 'on my way' }, undefined]);
  });

  test('clears a latched alert, which can then fire anew', async () => {
    const site = await startAlertGateway();
    await site.send(-40, 1);
    await site.send(0, 1);
    await site.act('ack', { alert: 'frozen' });
    await site.send(-40, 1);
    const [first, clear, second] = site.heard.log.map(({ id }) => id);
    expect([clear === first, second === first]).toEqual([true, false]);
    expect(site.news()).toEqual(['fire 1', 'clear 1 acknowledged', 'fire 1']);
  });
});

describe('a silence', () => {
  test('holds back what it covers, and at its end tells what still stands', async () => {
    const site = await startAlertGateway({ outputs: PAGED });
    await site.send(35, 1, 2);
    site.news('pager');
    await site.act('silence', { alert: 'warm', for: 90 * MINUTE_MS });
    await site.send(35, 3, 4);
    await site.send(20, 1, 3);
    await site.send(-40, 5);
    await site.act('ack', { alert: 'frozen' });
    await site.leap(80 * MINUTE_MS);
    expect(site.news('pager')).toEqual(['clear 1', 'fire 5', 'clear 5 acknowledged']);
    await site.leap(10 * MINUTE_MS);
    expect(site.news('pager')).toEqual(['fire 4']);
    expect((await site.act('list')).silences).toEqual([]);
  });

  test('of one key spans alerts, and can be ended early', async () => {
    const site = await startAlertGateway();
    await site.act('silence', { key: { sensor: '1' }, until: '2023-11-15T00:00:00Z' });
    await site.send(35, 1, 2);
    expect(site.news()).toEqual(['fire 2']);
    await site.act('unsilence', { all: true });
    expect(site.news()).toEqual(['fire 1']);
  });
});

test('a reminder after 30 days comes once', async () => {
  const site = await startAlertGateway({ outputs: '[{ file: log, remind: 30d }]' });
  await site.send(35, 1);
  await site.leap(30 * DAY_MS - MINUTE_MS);
  expect(site.news()).toEqual(['fire 1']);
  await site.pass(2 * MINUTE_MS);
  await site.leap(29 * DAY_MS);
  expect(site.news()).toEqual(['reminder fire 1']);
});

describe('a storm', () => {
  test('is one notice for the output that groups', async () => {
    const site = await startAlertGateway({ outputs: GROUPED });
    await site.send(35, ...range(50));
    await site.pass(5000);
    await site.send(35, 51);
    expect([site.heard.log.length, site.heard.pager.length]).toEqual([51, 0]);
    await site.pass(6000);
    const alerts = site.heard.log.slice(0, 20).map(({ id, row }) => ({ id, row }));
    expect(site.heard.pager).toEqual([{ ...site.heard.log[0], group: { count: 51, alerts } }]);
  });

  test('of one flapping key ends on what is true', async () => {
    const site = await startAlertGateway({ outputs: GROUPED });
    for (const temp of [35, 20, 35, 20, 35]) await site.send(temp, 1);
    await site.pass(11_000);
    expect(site.news('pager')).toEqual(['fire ×2', 'clear ×2', 'fire 1']);
  });
});

test('forgetting a sensor clears it in every alert, and stops the wait for it', async () => {
  const queries = `${ALERT_QUERIES}; CREATE ALERT quiet BY sensor ON R SILENT FOR 1 MINUTE`;
  const site = await startAlertGateway({ queries });
  await site.send(35, 1);
  await site.send(20, 2);
  await site.act('forget', { key: { sensor: '1' } });
  await site.pass(2 * MINUTE_MS);
  await site.act('forget', { alert: 'quiet' });
  await site.pass(2 * MINUTE_MS);
  expect(site.news()).toEqual(['fire 1', 'clear 1 forgotten', 'fire 2', 'clear 2 forgotten']);
});

test('the built-in alert for unusable readings is handled like any other', async () => {
  const site = await startAlertGateway();
  await site.send('hot', 1);
  await site.leap(11 * MINUTE_MS);
  await site.send('hot', 1);
  await site.act('ack', { alert: 'weir_unusable' });
  await site.crash();
  expect((await site.act('list')).alerts).toMatchObject([
    { key: { stream: 'R' }, acknowledged: {}, clearsOnAck: false },
  ]);
  await site.act('forget', { alert: 'weir_unusable' });
  expect(site.heard.log).toMatchObject([{ op: 'fire' }, { op: 'clear', reason: 'forgotten' }]);
});

test.each([
  ['ack', {}, 'bad-request'],
  ['ack', { alert: 'wram' }, 'unknown-alert'],
  ['ack', { alert: 'frozen' }, 'not-raised'],
  ['forget', { alert: 'warm', key: { temp: 35 } }, 'unknown-name'],
  ['forget', { alert: 'warm', key: { sensor: 'one' } }, 'bad-value'],
  ['silence', { all: true }, 'bad-request'],
  ['silence', { all: true, until: 'soon' }, 'bad-time'],
  ['silence', { all: true, until: '2020-01-01' }, 'bad-time'],
  ['silence', { all: true, for: 400 * DAY_MS }, 'bad-time'],
  ['unsilence', { alert: 'warm' }, 'not-silenced'],
])('%s of %j is refused, and changes nothing', async (action, request, code) => {
  const site = await startAlertGateway();
  await site.send(35, 1);
  await expect(site.act(action, request)).rejects.toMatchObject({ code });
  expect((await site.act('history')).history.map(({ event }) => event)).toEqual(['fire']);
});

test('a flood is heard in full, while the list and the history keep to their limits', async () => {
  const site = await startAlertGateway();
  await site.act('silence', { alert: 'frozen', for: HOUR_MS, by: 'bob' });
  await site.send(35, ...range(RAISED_MAX + 5));
  expect(site.heard.log).toHaveLength(RAISED_MAX + 5);
  expect(site.desk.status().alerts).toMatchObject({ raised: RAISED_MAX, unlisted: 5 });
  const { history } = await site.act('history');
  expect(history).toHaveLength(HISTORY_ENTRIES_MAX + 1);
  expect(history[0]).toMatchObject({ event: 'silence', by: 'bob' });
});
