/** What the embedded broker promises a publisher. */
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../../drivers/clock.ts';
import { startBroker } from '../../../drivers/mqtt/broker.ts';
import { openMqttInput } from '../../../drivers/mqtt/input.ts';
import { TopicPattern } from '../../../drivers/mqtt/topics.ts';
import { eventually, mqttClient } from '../../support/process.js';

async function start() {
  const { url, close } = await startBroker({ host: '127.0.0.1', port: 0 }, undefined, 1);
  onTestFinished(close);
  const [story, commits] = [[], []];
  const listen = () => {
    const settings = { endpoint: { url, isVersion3: true }, topic: new TopicPattern('a/+'), qos: 1, isEmbedded: true };
    const input = openMqttInput(settings, systemClock, {
      memory: { id: '1', logbook: () => ({ commit: (_, then) => commits.push(then) }) },
      onStatus() {},
      onFrame: (frame) => story.push(`took ${frame}`),
    });
    onTestFinished(() => input.close());
    return input;
  };
  const [{ publish }, bystander] = [await mqttClient(url), await mqttClient(url, '#')];
  const send = (text, qos) =>
    publish('a/1', text, { qos }).then(
      () => story.push(`acknowledged ${text}`),
      () => {},
    );
  /** Whatever the broker was going to send before this has been sent. */
  const roundTrip = async () => {
    const count = bystander.messages.filter(({ topic }) => topic === 'b').length;
    await bystander.publish('b', '', { qos: 0 });
    await eventually(() => expect(bystander.messages.filter(({ topic }) => topic === 'b')).toHaveLength(count + 1));
  };
  const heard = () => bystander.messages.filter(({ topic }) => topic === 'a/1').length;
  return { story, commits, listen, send, roundTrip, heard };
}

test.each([1, 2])(
  'a message of QoS %i waits for the input to subscribe, and its answer for the commit',
  async (qos) => {
    const { story, commits, listen, send, roundTrip, heard } = await start();
    const sent = send('21', qos);
    await roundTrip();
    listen();
    await eventually(() => expect([commits.length, heard()]).toEqual([1, 1]));
    await roundTrip();
    story.push('committed');
    commits[0]();
    await sent;
    await roundTrip();
    expect([story, heard()]).toEqual([['took 21', 'committed', 'acknowledged 21'], 1]);
  },
);

test('a message that an input closed on without a commit is never acknowledged', async () => {
  const { story, commits, listen, send, roundTrip } = await start();
  const input = listen();
  void send('21', 1);
  await eventually(() => expect(commits).toHaveLength(1));
  await input.close();
  await roundTrip();
  expect(story).toEqual(['took 21']);
});
