import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../../drivers/mqtt/broker.ts';
import { eventually, mqttClient } from '../../support/process.js';

test('a subscriber that stops reading is dropped and named, and publishers go on', async () => {
  const stalled = [];
  const { url, close } = await startBroker({ host: '127.0.0.1', port: 0 }, (_, message) => stalled.push(message));
  onTestFinished(close);
  const frozen = await connectAsync(url, { clientId: 'frozen', reconnectPeriod: 0 });
  onTestFinished(() => frozen.stream.destroy());
  await frozen.on('error', () => {}).subscribeAsync('big');
  frozen.stream.unpipe().pause();

  const client = await mqttClient(url, 'small');
  for (let count = 0; count < 128; count++) await client.publish('big', Buffer.alloc(256 * 1024));
  await client.publish('small', 'through');
  await eventually(() => expect([stalled, client.messages.length]).toEqual([[expect.stringContaining('frozen')], 1]));
});

test('a message past the limit is acknowledged and told of, and is neither passed on nor retained', async () => {
  const reasons = [];
  const { url, close } = await startBroker({ host: '127.0.0.1', port: 0 }, (reason) => reasons.push(reason));
  onTestFinished(close);
  const early = await mqttClient(url, 'a');
  for (const size of [2 ** 20 + 1, 8 * 2 ** 20]) await early.publish('a', Buffer.alloc(size), { retain: true });
  const late = await mqttClient(url, 'a', { clientId: 'weir-input' });
  await early.publish('a', Buffer.alloc(2 ** 20));
  const sizes = ({ messages }) => messages.map(({ payload }) => payload.length);
  await eventually(() => expect([sizes(early), sizes(late)]).toEqual([[2 ** 20], [2 ** 20]]));
  expect(reasons).toEqual(['too-long', 'too-long']);
});
