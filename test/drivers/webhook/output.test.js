import { expect, onTestFinished, test } from 'vitest';
import { WebhookOutput } from '../../../drivers/webhook/output.ts';
import { hookServer } from '../../support/hook-server.js';
import { eventually, freePort } from '../../support/process.js';
import { VirtualClock } from '../../support/virtual-clock.js';

const FIRE = { query: 'warm', time: 1, op: 'fire', row: { sensor: 3 }, id: 'f00d', severity: 'warning' };

function senderTo(url) {
  const [clock, statuses] = [new VirtualClock(), []];
  const settings = { url, method: 'POST', headers: { 'x-key': 'k' }, timeoutMs: 10_000, gateway: 'north' };
  const sender = new WebhookOutput(settings, clock, { onStatus: (status) => statuses.push(status) }, () => []);
  onTestFinished(() => sender.close());
  return { clock, statuses, sender, send: () => new Promise((done) => sender.send(sender.pack([FIRE])[0], done)) };
}

test('a result is posted as JSON, one at a time', async () => {
  const hook = await hookServer();
  const { send, sender } = senderTo(`${hook.url.replace('//', '//me:p%40ss@')}/in?x=1`);
  const sending = send();
  expect(sender.room).toBe(0);
  expect(await sending).toEqual({ kind: 'delivered' });
  const headers = { 'x-key': 'k', authorization: `Basic ${btoa('me:p@ss')}` };
  expect(hook.requests).toMatchObject([{ method: 'POST', path: '/in?x=1', headers, body: JSON.stringify(FIRE) }]);
});

test('the wait doubles up to a cap, and starts afresh after a success', async () => {
  const hook = await hookServer([500, 502, 503, 401, 404, 429, 408, 500, 200, 500]);
  const { send } = senderTo(hook.url);
  const waits = [];
  while (hook.replies.length > 0) waits.push(Math.round((await send()).afterMs ?? 0));
  expect(waits).toEqual([500, 1000, 2000, 4000, 8000, 10_000, 10_000, 10_000, 0, 500]);
});

test('Retry-After is honoured, within reason', async () => {
  const after = (value) => [429, { 'retry-after': value }];
  const hook = await hookServer([after('7'), after('Tue, 14 Nov 2023 22:14:20 GMT'), after('99999999999')]);
  const { send } = senderTo(hook.url);
  for (const afterMs of [7000, 60_000, 600_000]) expect(await send()).toEqual({ kind: 'retry', afterMs });
});

test('a message that is itself at fault is refused, and a redirect is not followed', async () => {
  const hook = await hookServer([400, [307, { location: '/elsewhere' }]]);
  const { send, statuses } = senderTo(hook.url);
  expect(await send()).toEqual({ kind: 'refused', reason: 'it answered 400' });
  expect(await send()).toMatchObject({ kind: 'retry' });
  expect(statuses.at(-1).reason).toMatch(/redirect/);
  expect(hook.requests.map(({ path }) => path)).toEqual(['/', '/']);
});

test('a server that never answers, or is not there, is tried again', async () => {
  const hook = await hookServer(['never']);
  const silent = senderTo(hook.url);
  const sending = silent.send();
  await eventually(() => expect(hook.requests).toHaveLength(1));
  await silent.clock.pass(10_000);
  expect(await sending).toMatchObject({ kind: 'retry' });
  expect(silent.statuses).toEqual([{ isUp: false, reason: 'no answer within 10 s' }]);

  const absent = senderTo(`http://127.0.0.1:${await freePort()}/hunter2`);
  expect(await absent.send()).toMatchObject({ kind: 'retry' });
  expect(absent.statuses).toEqual([{ isUp: false, reason: 'nothing is listening there' }]);
});
