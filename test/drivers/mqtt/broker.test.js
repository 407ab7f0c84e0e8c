import { connect, connectAsync } from 'mqtt';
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

test('what is queued for a client that is away has a limit, which its return frees', async () => {
  const reasons = [];
  const { url, close } = await startBroker({ host: '127.0.0.1', port: 0 }, (reason) => reasons.push(reason));
  onTestFinished(close);
  const { publish } = await mqttClient(url);
  const session = { clientId: 'away', clean: false, reconnectPeriod: 0 };
  const first = await connectAsync(url, session);
  await first.subscribeAsync('a', { qos: 1 });
  await first.endAsync();
  for (const round of [1, 2]) {
    for (let count = 0; count < 10; count++) await publish('a', Buffer.alloc(1_000_000));
    let heardCount = 0;
    const back = connect(url, session).on('packetsend', ({ cmd }) => (heardCount += Number(cmd === 'puback')));
    await eventually(() => expect([heardCount, reasons.length]).toEqual([8, 2 * round]));
    await back.endAsync();
  }
});
