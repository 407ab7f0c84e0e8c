/** Secured connections and hard traffic, against Mosquitto. */
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../drivers/address.ts';
import { systemClock } from '../../drivers/clock.ts';
import { openMqttInput } from '../../drivers/mqtt/input.ts';
import { TopicPattern } from '../../drivers/mqtt/topics.ts';
import { eventually, folderWith, freePort, launchWeir, mqttClient, parseLines, weir } from '../support/process.js';
import { program, startMosquitto } from './tools.js';

const PASSWORD = 'hunter2: @#%';
const ACCOUNT = `username: north, password: "${PASSWORD}"`;
const CLIENT = 'ca: ca.crt, cert: client.crt, key: client.key, passphrase: hunter2';

/** A folder with queries, an account, an authority, and certificates from it. `stranger` signed its own. */
function site(context) {
  const folder = folderWith({ 'q.sql': 'CREATE STREAM R (n TEXT); CREATE STREAM copy AS SELECT * FROM R' });
  const run = (name, args) => execFileSync(program(context, name), args, { cwd: folder, stdio: 'pipe' });
  const signed = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE';
  for (const [name, more] of Object.entries({
    ca: '-nodes',
    stranger: '-nodes',
    broker: `-nodes ${signed} -addext subjectAltName=IP:127.0.0.1`,
    client: `-passout pass:hunter2 ${signed}`,
  })) {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 2 -subj /CN=${name}`;
    run('openssl', `${request} -keyout ${name}.key -out ${name}.crt ${more}`.split(' '));
  }
  run('mosquitto_passwd', ['-c', '-b', 'passwords', 'north', PASSWORD]);
  // Started by root, Mosquitto reads these as another user.
  for (const name of ['.', 'broker.key', 'passwords']) chmodSync(join(folder, name), 0o755);
  return folder;
}

function configure(folder, inputs, outputs = '') {
  const entries = inputs.map((keys, index) => `  - { stream: R, mqtt: { topic: in/${index}, ${keys} } }`);
  writeFileSync(join(folder, 'weir.yaml'), `queries: q.sql\nhttp: false\ninputs:\n${entries.join('\n')}\n${outputs}`);
}

/** Listens in five ways, all of which want the password. `mutual` and `wss` also want a certificate. */
async function startBroker(context, folder) {
  const [plain, tls, mutual, ws, wss] = await Promise.all(Array.from({ length: 5 }, freePort));
  const secure = `cafile ${folder}/ca.crt\ncertfile ${folder}/broker.crt\nkeyfile ${folder}/broker.key`;
  const certified = `${secure}\nrequire_certificate true`;
  const webSockets = 'protocol websockets\nsocket_domain ipv4';
  const ways = { [tls]: secure, [mutual]: certified, [ws]: webSockets, [wss]: `${webSockets}\n${certified}` };
  const listeners = Object.entries(ways).map(([port, settings]) => `listener ${port} 127.0.0.1\n${settings}`);
  await startMosquitto(context, plain, [`password_file ${folder}/passwords`, ...listeners].join('\n'));
  const client = await mqttClient(`mqtt://127.0.0.1:${plain}`, 'out', { username: 'north', password: PASSWORD });
  return { plain, tls, mutual, ws, wss, ...client };
}

async function startWebServer() {
  const server = createServer((_, response) => response.writeHead(404).end());
  onTestFinished(() => void server.close());
  return listen(server, { host: '127.0.0.1', port: 0 });
}

test('passwords, TLS, client certificates and WebSockets work, in and out', async (context) => {
  const folder = site(context);
  const { plain, tls, mutual, ws, wss, publish, messages } = await startBroker(context, folder);
  const certified = `url: "mqtts://127.0.0.1:${mutual}", ${ACCOUNT}, ${CLIENT}`;
  const inputs = [
    `url: "mqtt://north:${encodeURIComponent(PASSWORD)}@127.0.0.1:${plain}"`,
    `url: "mqtts://127.0.0.1:${tls}", ${ACCOUNT}, ca: ${JSON.stringify(readFileSync(join(folder, 'ca.crt'), 'utf8'))}`,
    certified,
    `url: "ws://127.0.0.1:${ws}/mqtt", ${ACCOUNT}`,
    `url: "wss://127.0.0.1:${wss}", ${ACCOUNT}, ${CLIENT}`,
  ];
  configure(folder, inputs, `outputs: [{ mqtt: { topic: out, ${certified} } }]`);
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/ready/);
  // Over WebSockets, Mosquitto 2.0.11 stalls on a message of this size.
  for (const n of [0, 1, 2]) await publish(`in/${n}`, Buffer.alloc(2 ** 21));
  for (const n of inputs.keys()) await publish(`in/${n}`, JSON.stringify({ n }));
  await eventually(() => expect(messages.map(({ payload }) => JSON.parse(payload).row.n).sort()).toEqual([...'01234']));
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).toContain('R: 5 accepted, 0 late, 3 rejected (3 too-long)');
  expect(gateway.stderr).not.toMatch(/hunter2|retrying/);
});

test('each way of being turned away is explained, and a renewed file needs no restart', async (context) => {
  const folder = site(context);
  const { plain, tls, mutual } = await startBroker(context, folder);
  copyFileSync(join(folder, 'stranger.crt'), join(folder, 'renewed.crt'));
  const cases = [
    [`url: "mqtts://127.0.0.1:${tls}", ${ACCOUNT}, ca: renewed.crt`, 'not trusted'],
    [`url: "mqtt://north:hunter2@127.0.0.1:${plain}"`, 'check username and password'],
    [`url: "mqtts://localhost:${tls}", ca: ca.crt`, 'another host'],
    [`url: "mqtts://127.0.0.1:${mutual}", ca: ca.crt`, 'client certificate'],
    [`url: "mqtts://127.0.0.1:${mutual}", ca: ca.crt, cert: stranger.crt, key: stranger.key`, 'client certificate'],
    [`url: "mqtts://127.0.0.1:${plain}"`, 'check the port'],
    [`url: "mqtt://127.0.0.1:${tls}"`, 'mqtts://'],
    [`url: "ws://${await startWebServer()}/wrong?token=hunter2"`, 'check the path'],
  ];
  configure(
    folder,
    cases.map(([keys]) => keys),
  );
  const gateway = launchWeir(['run'], folder);
  for (const [index, [, advice]] of cases.entries()) await gateway.logged(new RegExp(`in/${index} .*${advice}`));
  writeFileSync(join(folder, 'renewed.crt'), '');
  await gateway.logged(/in\/0 .*ca holds no certificate/);
  copyFileSync(join(folder, 'ca.crt'), join(folder, 'renewed.crt'));
  await gateway.logged(/in\/0 .*: connected/);
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).not.toContain('hunter2');
});

test.for([
  ['cert: client.crt, key: client.key', 'right passphrase'],
  ['cert: client.crt, key: stranger.key', 'does not belong'],
  ['ca: ca.key', 'holds no certificate'],
])('weir check refuses %s', async ([keys, told], context) => {
  const folder = site(context);
  configure(folder, [`url: "mqtts://127.0.0.1", ${keys}`]);
  expect(await weir(['check'], folder)).toMatchObject({ status: 2, stderr: expect.stringContaining(told) });
});

test('two streams on overlapping filters each get a message once', async (context) => {
  const port = await freePort();
  const url = `mqtt://127.0.0.1:${port}`;
  await startMosquitto(context, port, 'allow_anonymous true\nallow_duplicate_messages true');
  const feeds = [
    ['A', 'site/#'],
    ['A', 'site/door1'],
    ['B', 'site/door1'],
  ].map(([stream, topic]) => ({ stream, mqtt: { url, topic } }));
  const folder = folderWith({
    'q.sql': ['A', 'B'].map((s) => `CREATE STREAM ${s} (n INT); CREATE STREAM all${s} AS SELECT * FROM ${s};`).join(''),
    'weir.yaml': JSON.stringify({ queries: 'q.sql', http: false, inputs: feeds }),
  });
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/ready/);
  const { publish } = await mqttClient(url);
  await publish('site/door1', '{"n":1}');
  await publish('site/door2', '{"n":2}');
  const rows = () => parseLines(gateway.stdout).map(({ query, row }) => query + row.n);
  await eventually(() => expect(rows().sort()).toEqual(['allA1', 'allA2', 'allB1']));
});

test('a burst that takes several keep-alive periods to handle loses neither a message nor the link', async (context) => {
  const port = await freePort();
  const url = `mqtt://127.0.0.1:${port}`;
  await startMosquitto(context, port);
  const news = [];
  let count = 0;
  const settings = { endpoint: { url, keepAliveMs: 1000 }, topic: new TopicPattern('a'), qos: 0 };
  const input = openMqttInput(settings, systemClock, {
    onStatus: ({ reason = 'up' }) => news.push(reason),
    onFrame() {
      count++;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 8);
    },
  });
  onTestFinished(() => input.close());
  await eventually(() => expect(news).toEqual(['up']));
  const { publish } = await mqttClient(url);
  await Promise.all(Array.from({ length: 500 }, () => publish('a', '1', { qos: 0 })));
  await eventually(() => expect(count).toBe(500));
  await publish('a', '1');
  await eventually(() => expect(count).toBe(501));
  expect(news).toEqual(['up']);
});
