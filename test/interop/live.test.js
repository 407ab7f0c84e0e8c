import { join } from 'node:path';
import { decode } from 'cbor-x';
import { expect, test } from 'vitest';
import { MightyOhmEmulator } from '../../drivers/emulators/mightyohm.ts';
import { eventually, folderWith, freePort, launchWeir, mqttClient, parseLines } from '../support/process.js';
import { plugIn, startMosquitto } from './tools.js';

const QUERIES = `CREATE STREAM Readings (sensor INT, temp REAL, time TIMESTAMP) TIME BY time LATENESS 5 SECONDS;
  CREATE STREAM Dose (station TEXT, cps INT, cpm INT, usvh REAL);
  CREATE STREAM temps AS SELECT sensor, COUNT(*) AS n, SUM(temp) AS total FROM Readings [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY sensor;
  CREATE STREAM pulses AS SELECT station, COUNT(*) AS n, SUM(cps) AS total FROM Dose [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY station;
  CREATE ALERT radiation BY station AS SELECT station, cps, usvh FROM Dose FIRE WHEN cps > 100`;

const COPY = 'CREATE STREAM R (sensor INT, temp REAL); CREATE STREAM copy AS SELECT * FROM R';

function totals(results, name) {
  const rows = results.filter(({ query }) => query === name).map(({ row }) => row);
  return ['n', 'total'].map((column) => rows.reduce((sum, row) => sum + row[column], 0));
}

const connections = (gateway) => gateway.stderr.match(/: connected/g)?.length ?? 0;
const temps = (gateway) => parseLines(gateway.stdout).map(({ row }) => row.temp);

test('Mosquitto readings and Geiger lines give exact counts and an alert, read back as CBOR', async (context) => {
  const port = await freePort();
  const url = `mqtt://127.0.0.1:${port}`;
  await startMosquitto(context, port);
  const folder = folderWith({
    'q.sql': QUERIES,
    'weir.yaml': `queries: q.sql
http: false
inputs:
  - { stream: Readings, mqtt: { url: "${url}", topic: "sensors/{sensor}" } }
  - { stream: Dose, serial: { path: geiger }, device: mightyohm, set: { station: north } }
outputs: [{ mqtt: { url: "${url}", topic: "site/{query}" }, format: cbor }]`,
  });
  const geiger = await plugIn(context, join(folder, 'geiger'));
  const sensors = await mqttClient(url);
  await sensors.publish('sensors/1', JSON.stringify({ temp: 99, time: Date.now() }), { retain: true });
  const reader = await mqttClient(url, 'site/#');
  const gateway = launchWeir(['run'], folder);
  await gateway.logged(/ready/);

  const emulator = new MightyOhmEmulator();
  const lines = Array.from({ length: 100 }, (_, second) => emulator.second(second === 50 ? 300 : 2));
  const bytes = `0.07, SLOW\r\nmightyohm.com Geiger Counter 1.00\r\n${lines.join('')}`;
  for (let at = 0; at < bytes.length; at += 7) geiger.write(bytes.slice(at, at + 7));
  for (let burst = 0; burst < 10; burst++) {
    const reading = JSON.stringify({ temp: 0.5, time: Date.now() });
    await Promise.all(Array.from({ length: 500 }, (_, index) => sensors.publish(`sensors/${index % 10}`, reading)));
    await sensors.publish('sensors/1', '{"temp":');
  }

  const results = () => reader.messages.map(({ payload }) => decode(payload));
  await eventually(() =>
    expect([totals(results(), 'temps'), totals(results(), 'pulses')]).toEqual([
      [5000, 2500],
      [100, 498],
    ]),
  );
  expect(results().filter(({ query }) => query === 'radiation')).toMatchObject([
    { op: 'fire', row: { station: 'north', cps: 300, usvh: 102.6 } },
    { op: 'clear', row: { cps: 2 } },
  ]);
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).toContain('Readings: 5000 accepted, 0 late, 11 rejected (1 retained, 10 bad-json)');
  expect(gateway.stderr).toContain('Dose: 100 accepted, 0 late, 1 rejected (1 bad-line)');
});

test('a broker that refuses, accepts, dies and returns is followed throughout', async (context) => {
  const port = await freePort();
  const url = `mqtt://127.0.0.1:${port}`;
  const refusing = await startMosquitto(context, port, 'allow_anonymous false');
  const config = `queries: q.sql\nhttp: false\ninputs: [{ stream: R, mqtt: { url: "${url}", topic: "s/{sensor}" } }]`;
  const gateway = launchWeir(['run'], folderWith({ 'q.sql': COPY, 'weir.yaml': config }));
  await gateway.logged(/not authorized/i);
  await refusing.stop();
  for (const round of [1, 2]) {
    const broker = await startMosquitto(context, port);
    await eventually(() => expect(connections(gateway)).toBe(round));
    await (await mqttClient(url)).publish('s/1', JSON.stringify({ temp: round }));
    await eventually(() => expect(temps(gateway)).toHaveLength(round));
    await broker.stop('SIGKILL');
  }
  expect([await gateway.stop(), temps(gateway)]).toEqual([0, [1, 2]]);
});

test.for([
  ['json', (temp) => `{"sensor":1,"temp":${temp}}\n`],
  ['csv', (temp) => `1,${temp}\r\n`],
])(
  'a %s port that is missing, noisy, unplugged and plugged in again loses no whole line',
  async ([format, lineOf], context) => {
    const folder = folderWith({
      'q.sql': COPY,
      'weir.yaml': `queries: q.sql\nhttp: false\ninputs: [{ stream: R, serial: { path: port }, format: ${format} }]`,
    });
    const gateway = launchWeir(['run'], folder);
    await gateway.logged(/ready/);
    for (const round of [1, 2]) {
      const device = await plugIn(context, join(folder, 'port'));
      await eventually(() => expect(connections(gateway)).toBe(round));
      device.write(Buffer.alloc(100_000, 0xfe));
      device.write(`\n${lineOf(round)}${lineOf(77).slice(0, -3)}`);
      await eventually(() => expect(temps(gateway)).toHaveLength(round));
      await device.unplug();
    }
    expect([await gateway.stop(), temps(gateway)]).toEqual([0, [1, 2]]);
    expect(gateway.stderr).toContain('is the device set to 9600 baud?');
  },
);

test.for(['max_packet_size 512', 'max_packet_size 512\nmax_qos 0'])(
  'results that are too large for a broker with %j go in parts, and hold up no others',
  async (limits, context) => {
    const port = await freePort();
    const url = `mqtt://127.0.0.1:${port}`;
    await startMosquitto(context, port, `allow_anonymous true\n${limits}`);
    const folder = folderWith({
      'q.sql': 'CREATE STREAM R (note TEXT); CREATE STREAM copy AS SELECT * FROM R',
      'weir.yaml': `queries: q.sql\nhttp: false\nbroker: 0\ninputs: [{ stream: R, mqtt: { topic: in } }]
outputs: [{ mqtt: { url: "${url}", topic: out } }]`,
    });
    const reader = await mqttClient(url, 'out');
    const gateway = launchWeir(['run'], folder);
    await gateway.logged(/ready/);
    const sensors = await mqttClient(/listening at (mqtt:\S+)/.exec(gateway.stderr)[1]);
    const notes = Array.from({ length: 30 }, (_, index) => String(index).padEnd(1000, 'x'));
    for (const note of notes) await sensors.publish('in', JSON.stringify({ note }));
    await sensors.publish('in', '{"note":"short"}');
    const results = () => reader.messages.map(({ payload }) => JSON.parse(payload));
    await eventually(() => expect(results().map(({ row }) => row.note)).toContain('short'));
    expect(await gateway.stop()).toBe(0);
    const parts = results().flatMap(({ part }) => part ?? []);
    const textOf = ({ of }) => parts.flatMap((part) => (part.of === of ? part.text : [])).join('');
    const lastParts = parts.filter(({ index, count }) => index === count - 1);
    expect(lastParts.map((part) => JSON.parse(textOf(part)).row.note)).toEqual(notes);
    expect(gateway.stderr).not.toMatch(/lost/);
  },
);
