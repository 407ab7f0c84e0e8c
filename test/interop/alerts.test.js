import { expect, test } from 'vitest';
import { ALERT_QUERIES } from '../support/alert-gateway.js';
import { eventually, folderWith, freePort, launchWeir, mqttClient, weir } from '../support/process.js';
import { startMosquitto } from './tools.js';

const [STATUS, ACTIVE] = ['weir-gateway/north/status', 'weir-gateway/north/alerts'];

async function site(context, { settings, keys = '' } = {}) {
  const port = await freePort();
  const url = `mqtt://127.0.0.1:${port}`;
  const config = `name: north\nqueries: q.sql\nhttp: 127.0.0.1:0\ninputs: [{ stream: R, http: true }]
outputs: [{ mqtt: { url: "${url}", topic: "site/{query}" }${keys} }]`;
  const folder = folderWith({ 'weir.yaml': config, 'q.sql': ALERT_QUERIES });
  const run = async () => {
    const gateway = launchWeir(['run'], folder);
    await gateway.logged(/ready/);
    const [, api] = /API is listening at (\S+)/.exec(gateway.stderr);
    const send = (temp, ...sensors) =>
      fetch(`${api}/api/inputs/R`, {
        method: 'POST',
        body: JSON.stringify(sensors.map((sensor) => ({ sensor, temp }))),
      });
    return Object.assign(gateway, { api, send });
  };
  const listen = async () => {
    const { messages } = await mqttClient(url, '#');
    const on = (wanted) => messages.flatMap(({ topic, payload }) => (topic === wanted ? JSON.parse(payload) : []));
    return { messages, on, last: (topic, wanted) => eventually(() => expect(on(topic).at(-1)).toMatchObject(wanted)) };
  };
  return { port, run, listen, broker: await startMosquitto(context, port, settings) };
}

test('a latecomer learns whether the gateway is online, dead or stopped, and what is raised', async (context) => {
  const { run, listen } = await site(context);
  const [first, early] = [await run(), await listen()];
  await early.last(STATUS, { gateway: 'north', status: 'online' });
  await first.send(35, 1);
  await early.last(ACTIVE, { count: 1 });
  await first.stop('SIGKILL');
  await early.last(STATUS, { status: 'offline', reason: 'connection lost' });

  const late = await listen();
  await late.last(STATUS, { status: 'offline' });
  await late.last(ACTIVE, { alerts: [{ id: early.on('site/warm')[0].id, query: 'warm', key: { sensor: 1 } }] });
  const second = await run();
  await late.last(STATUS, { status: 'online' });
  await second.send(20, 1);
  await second.stop();
  await late.last(STATUS, { status: 'offline', reason: 'stopped' });
  await late.last(ACTIVE, { count: 0, alerts: [] });
});

test('a clear made while the link is down arrives, and so does the active set', async (context) => {
  const { run, listen, broker, port } = await site(context);
  const [first, before] = [await run(), await listen()];
  await first.send(35, 1, 2);
  await before.last('site/warm', { row: { sensor: 2 } });
  await broker.stop();
  await first.send(20, 1);
  // Held still, so that the listener is there before it.
  first.child.kill('SIGSTOP');
  await startMosquitto(context, port);
  const after = await listen();
  first.child.kill('SIGCONT');
  await after.last('site/warm', { op: 'clear', id: before.on('site/warm')[0].id });
  await after.last(ACTIVE, { count: 1, alerts: [{ key: { sensor: 2 } }] });
  await after.last(STATUS, { status: 'online' });
});

test('an active set too large for the broker is cut short, and keeps its count', async (context) => {
  const { run, listen } = await site(context, { settings: 'allow_anonymous true\nmax_packet_size 2000' });
  const [gateway, listener] = [await run(), await listen()];
  await gateway.send(35, ...Array(100).keys());
  await listener.last(ACTIVE, { count: 100 });
  expect(listener.on(ACTIVE).at(-1).alerts.length).toBeGreaterThan(5);
});

test('a broker that allows nothing to be retained still gets the alerts', async (context) => {
  const { run, listen } = await site(context, { settings: 'allow_anonymous true\nretain_available false' });
  const [gateway, listener] = [await run(), await listen()];
  await gateway.send(35, 1);
  await listener.last('site/warm', { op: 'fire' });
  await gateway.logged(/warn .*weir-gateway\/north\/status/);
});

test('a test notice does not replace what latest retains', async (context) => {
  const { run, listen } = await site(context, { keys: ', latest: true' });
  const gateway = await run();
  await gateway.send(35, 1);
  expect((await weir(['alerts', 'test', 'warm', '--url', gateway.api])).status).toBe(0);
  await (await listen()).last('site/warm', { row: { sensor: 1 } });
});
