import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../../drivers/mqtt/broker.ts';
import { eventually, mqttClient } from '../../support/process.js';

test('a subscriber that stops reading is dropped and named, and publishers go on', async () => {
  const stalled = [];
  const { url, close } = await startBroker({ host: '127.0.0.1', port: 0 }, (client) => stalled.push(client));
  onTestFinished(close);
  const frozen = await connectAsync(url, { clientId: 'frozen', reconnectPeriod: 0 });
  onTestFinished(() => frozen.stream.destroy());
  await frozen.on('error', () => {}).subscribeAsync('big');
  frozen.stream.unpipe().pause();

  const client = await mqttClient(url, 'small');
  for (let count = 0; count < 128; count++) await client.publish('big', Buffer.alloc(256 * 1024));
  await client.publish('small', 'through');
  await eventually(() => expect([stalled, client.messages.length]).toEqual([['frozen'], 1]));
});
