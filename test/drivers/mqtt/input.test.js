/** The ways in which a subscription goes wrong, against the embedded broker behind a relay that the test controls. */
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../../drivers/address.ts';
import { systemClock } from '../../../drivers/clock.ts';
import { startBroker } from '../../../drivers/mqtt/broker.ts';
import { openMqttInput } from '../../../drivers/mqtt/input.ts';
import { TopicPattern } from '../../../drivers/mqtt/topics.ts';
import { eventually, mqttClient } from '../../support/process.js';

const LOOPBACK = { host: '127.0.0.1', port: 0 };
const PING = 0xc0;
const NOT_AUTHORIZED = Buffer.from([0x20, 2, 0, 5]);

async function start() {
  const broker = await startBroker(LOOPBACK);
  onTestFinished(broker.close);
  const rig = { news: [], frames: [], pingCount: 0, refusalCount: 0, freeze() {}, ...(await mqttClient(broker.url)) };
  const relay = createServer((near) => {
    near.on('error', () => {});
    if (rig.refusalCount-- > 0) return near.resume().end(NOT_AUTHORIZED);
    const far = connect(new URL(broker.url).port, LOOPBACK.host).on('error', () => {});
    near.pipe(far).pipe(near);
    near.on('data', (bytes) => (rig.pingCount += Number(bytes[0] === PING)));
    rig.freeze = () => [near, far].map((socket) => socket.unpipe().resume());
  });
  const url = `mqtt://${await listen(relay, LOOPBACK)}`;
  onTestFinished(() => void relay.close());
  rig.subscribe = async ({ keepAliveMs, onFrame, ...settings } = {}) => {
    const endpoint = { url, keepAliveMs, isVersion3: true };
    const input = openMqttInput({ endpoint, topic: new TopicPattern('a'), qos: 1, ...settings }, systemClock, {
      onStatus: ({ reason = 'up' }) => rig.news.push(reason),
      onFrame: (frame) => rig.frames.push(`${frame}`) && onFrame?.(),
      onRejected: ({ reason }) => rig.frames.push(reason),
    });
    onTestFinished(() => input.close());
    rig.news.length = 0;
    await eventually(() => expect(rig.news).toContain('up'));
    return input;
  };
  rig.got = (frames) => eventually(() => expect(rig.frames).toEqual(frames));
  return rig;
}

test('a retained message is a reading only as it is published, however often the input restarts', async () => {
  const { subscribe, publish, got } = await start();
  let input = await subscribe();
  await publish('a', '99', { retain: true });
  await got(['99']);
  for (const restarts of [1, 2, 3]) {
    await input.close();
    input = await subscribe();
    await got(['99', ...Array(restarts).fill('retained')]);
  }
});

test('a refused connection is explained and tried again', async () => {
  const rig = Object.assign(await start(), { refusalCount: 1 });
  await rig.subscribe();
  expect(rig.news).toEqual([expect.stringContaining('not authorized'), 'up']);
});

test('oversized messages are counted, and cost neither the link nor the next message', async () => {
  const { subscribe, publish, got, news } = await start();
  await subscribe();
  for (const size of [2 ** 18 + 1, 2 ** 20, 2 ** 23, 1]) await publish('a', Buffer.alloc(size, '1'));
  await got(['too-long', 'too-long', 'too-long', '1']);
  expect(news).toEqual(['up']);
});

test('a link that only receives keeps pinging, and one that dies without closing is replaced', async () => {
  const rig = await start();
  await rig.subscribe({ qos: 0, keepAliveMs: 1000 });
  const flow = setInterval(() => rig.publish('a', '1', { qos: 0 }), 20);
  onTestFinished(() => clearInterval(flow));
  await eventually(() => expect(rig.pingCount).toBeGreaterThan(1));
  expect(rig.news).toEqual(['up']);
  rig.freeze();
  await eventually(() => expect(rig.news).toEqual(['up', 'the broker has stopped answering', 'up']));
});
