import { expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../../runtime/time.ts';
import { startAlertGateway } from '../../support/alert-gateway.js';

const more = 'heartbeat: https://example.com/ping/hunter2';

test('it pings at the start and each minute, and owes nothing for a stall', async () => {
  const pings = [];
  const site = await startAlertGateway({ more, transports: { call: async (call) => pings.push(call) && {} } });
  await site.pass(2 * MINUTE_MS + 1000);
  expect(pings).toMatchObject(Array(3).fill({ method: 'GET', url: 'https://example.com/ping/hunter2' }));
  await site.leap(HOUR_MS);
  await site.pass(10_000);
  expect(pings).toHaveLength(4);
});

test('a ping that fails is tried again soon, and is told without its token', async () => {
  const replies = [{ problem: 'it answered 503' }, {}];
  const site = await startAlertGateway({ more, transports: { call: async () => replies.shift() } });
  await site.pass(1000);
  expect(site.desk.status().alerts.heartbeatFault).toBe('it answered 503');
  await site.pass(11_000);
  expect(site.desk.status().alerts.heartbeatFault).toBeUndefined();
  expect(site.logs.filter((line) => line.startsWith('heartbeat'))).toEqual([
    'heartbeat to https://example.com: it answered 503; retrying',
    'heartbeat to https://example.com: connected',
  ]);
});

test('a gateway that fails to start never pings', async () => {
  const pings = [];
  const transports = { call: async (call) => pings.push(call) && {}, openInput: () => Promise.reject(new Error('no')) };
  await expect(startAlertGateway({ more, transports })).rejects.toThrow('cannot open');
  expect(pings).toEqual([]);
});
