/** What an input's persistent session does for it, against Mosquitto. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, folderWith, freePort, launchWeir, mqttClient, parseLines } from '../support/process.js';
import { startRelay } from '../support/relay.js';
import { startMosquitto } from './tools.js';

const QUERIES = 'CREATE STREAM R (n INT); CREATE STREAM copy AS SELECT * FROM R';

async function site(context, { queries = QUERIES, ...relayed } = {}) {
  const port = await freePort();
  const broker = await startMosquitto(context, port);
  const relay = await startRelay(port, relayed);
  const folder = folderWith({ 'q.sql': queries });
  const { publish } = await mqttClient(`mqtt://127.0.0.1:${port}`);
  const start = async (keys = 'topic: a', more = '') => {
    const config = `queries: q.sql\nhttp: false\ninputs: [{ stream: R, mqtt: { url: "${relay.url}", ${keys} } }]\n${more}`;
    writeFileSync(join(folder, 'weir.yaml'), config);
    const gateway = launchWeir(['run'], folder);
    await gateway.logged(/ready/);
    gateway.numbers = () => parseLines(gateway.stdout).map(({ row }) => row.n);
    gateway.printed = (numbers) => eventually(() => expect(gateway.numbers().slice(-numbers.length)).toEqual(numbers));
    gateway.totals = () => gateway.stop().then(() => /R: \d+ accepted.*/.exec(gateway.stderr)[0]);
    return gateway;
  };
  const send = (n, topic = 'a', options = {}) => publish(topic, JSON.stringify({ n }), options);
  return { port, broker, relay, start, send };
}

test.for([
  ['5', false],
  ['3.1.1', true],
])(
  'on MQTT %s a redelivery is a duplicate, and a new message with its payload is not',
  async ([, isVersion3], context) => {
    const { relay, start, send } = await site(context, { isVersion3 });
    const first = await start();
    relay.losesAcks = true;
    for (const n of [7, 7, 7]) await send(n);
    await eventually(() => expect(relay.lostCount).toBe(3));
    relay.hangUp();
    await eventually(() => expect(relay.lostCount).toBe(6));
    expect(first.numbers()).toEqual([7, 7, 7]);
    await first.stop('SIGKILL');

    relay.losesAcks = false;
    for (const n of [7, 8]) await send(n);
    const second = await start();
    await second.printed([7, 8]);
    expect(await second.totals()).toMatch(/ 0 rejected, 3 duplicates$/);
    expect(second.numbers()).toEqual([7, 8]);
  },
);

test('a kill just after messages of QoS 2 have been read neither loses nor repeats one', async (context) => {
  const { start, send } = await site(context, {
    queries: 'CREATE STREAM R (n INT); CREATE STREAM total AS SELECT SUM(n) AS n FROM R',
  });
  const first = await start('topic: a, qos: 2', 'commit: 1m');
  for (let total = 1; total <= 10; total++) {
    await send(1, 'a', { qos: 2 });
    await first.printed([total]);
  }
  await first.stop('SIGKILL');
  await send(100, 'a', { qos: 2 });
  await (await start('topic: a, qos: 2')).printed([110]);
});

test('a changed topic keeps the backlog that still matches, and the old filter feeds nothing', async (context) => {
  const { start, send } = await site(context);
  await (await start('topic: "site/#"')).stop();
  await send(1, 'site/old');
  await send(2, 'site/new');
  const gateway = await start('topic: site/new');
  await send(3, 'site/old');
  await send(4, 'site/new');
  await gateway.printed([2, 4]);
  expect(await gateway.totals()).toBe('R: 2 accepted, 0 late, 1 rejected (1 old-topic)');
});

test('a full window is committed at once', async (context) => {
  const { start, send } = await site(context, { isVersion3: true });
  const gateway = await start('topic: a', 'commit: 1m');
  const numbers = [...Array(1000).keys()];
  await Promise.all(numbers.map((n) => send(n)));
  await gateway.printed(numbers);
});

test('a broker that has forgotten the session is told of', async (context) => {
  const { port, broker, start, send } = await site(context);
  const gateway = await start();
  await send(1);
  await gateway.printed([1]);
  await broker.stop();
  await startMosquitto(context, port);
  await gateway.logged(/forgotten the session/);
});
