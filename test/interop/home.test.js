import { expect, test } from 'vitest';
import { EspHomeEmulator, Rtl433Emulator, TasmotaEmulator, Zigbee2MqttEmulator } from '../../drivers/emulators/home.ts';
import { eventually, folderWith, freePort, launchWeir, mqttClient, parseLines, weir } from '../support/process.js';
import { recording, startMosquitto } from './tools.js';

const TIME_MS = Date.UTC(2021, 2, 3, 10, 19, 53);
const QUERIES = `CREATE STREAM R (sensor TEXT, temp REAL, time TIMESTAMP);
  CREATE STREAM copy AS SELECT sensor, temp FROM R`;

const tasmota = new TasmotaEmulator('cellar', 'F');
const zigbee = new Zigbee2MqttEmulator('first floor/bath');
const espHome = new EspHomeEmulator('cellar');
const radio = new Rtl433Emulator('pi');

/** For each preset: its status, the messages of a reading, who they are from, and a topic of the user's own. */
const PRESETS = {
  tasmota: {
    status: tasmota.availability(true),
    report: (Temperature) => tasmota.report(TIME_MS, { DS18B20: { Id: '0042', Temperature } }),
    sensor: '0042',
    topic: 'tele/#',
  },
  zigbee2mqtt: {
    status: zigbee.availability(true),
    report: (temperature) => [
      { topic: 'zigbee2mqtt/bridge/info', payload: '{"version":"2"}' },
      zigbee.report({ temperature }),
    ],
    sensor: 'first floor/bath',
    topic: 'zigbee2mqtt/first floor/#',
  },
  esphome: {
    status: espHome.availability(true),
    report: (celsius) => [espHome.report('fridge_temperature', celsius ?? Number.NaN)],
    sensor: 'fridge_temperature',
    topic: 'cellar/#',
  },
  rtl_433: {
    status: { topic: 'rtl_433/pi/availability', payload: 'online', retain: true },
    report: (temperature_C) => radio.hear(TIME_MS, { model: 'Nexus-TH', id: 7, channel: 1, temperature_C }),
    sensor: 'Nexus-TH/1/7',
    topic: 'rtl_433/#',
  },
};

const TEMPS = [-20, null, 4.5];
const rowsOf = ({ stdout }, name = 'copy') =>
  parseLines(stdout).flatMap(({ query, row }) => (query === name ? [row] : []));

test.for(Object.entries(PRESETS))(
  "%s is read on its own topic and on a user's, and from a capture",
  async ([device, preset], context) => {
    const { status, report, sensor, topic } = preset;
    const port = await freePort();
    const url = `mqtt://127.0.0.1:${port}`;
    await startMosquitto(context, port);
    const folder = folderWith({
      'q.sql': `${QUERIES}; CREATE STREAM Own (temp REAL); CREATE STREAM temps AS SELECT * FROM Own`,
      'weir.yaml': `queries: q.sql
http: false
inputs:
  - { stream: R, device: ${device}, mqtt: { url: "${url}" } }
  - { stream: Own, device: ${device}, mqtt: { url: "${url}", topic: "${topic}" } }`,
    });
    const { publish } = await mqttClient(url);
    const send = ({ topic, payload, retain }) => publish(topic, payload, { retain });
    await send(status);
    const gateway = launchWeir(['run'], folder);
    await gateway.logged(/ready/);
    const messages = [status, ...TEMPS.flatMap(report)];
    for (const message of messages) await send(message);

    const expected = TEMPS.map((temp) => ({ sensor, temp }));
    await eventually(() => expect([rowsOf(gateway).length, rowsOf(gateway, 'temps').length]).toEqual([3, 3]));
    expect(await gateway.stop()).toBe(0);
    expect(rowsOf(gateway)).toEqual(expected);
    expect(gateway.stderr).toMatch(/R: 3 accepted, 0 late, 0 rejected[\s\S]*Own: 3 accepted, 0 late, 0 rejected/);

    const capture = messages.map(({ topic, payload }) => `${topic} ${payload}\n`).join('');
    const replay = await weir(['replay', 'q.sql', '--input', 'R=-', '--decode', `R=${device}`], folder, capture);
    expect(rowsOf(replay)).toEqual(expected);
    expect(replay.stderr).toContain('R: 3 accepted, 0 late, 0 rejected');
  },
);

test('a message that is cut short, or is noise, costs only itself', async (context) => {
  const port = await freePort();
  const url = `mqtt://127.0.0.1:${port}`;
  await startMosquitto(context, port);
  const devices = ['tasmota', 'zigbee2mqtt', 'rtl_433'];
  const inputs = devices.map((device) => `{ stream: R, device: ${device}, mqtt: { url: "${url}" } }`);
  const config = `queries: q.sql\nhttp: false\ninputs: [${inputs}]`;
  const gateway = launchWeir(['run'], folderWith({ 'q.sql': QUERIES, 'weir.yaml': config }));
  await gateway.logged(/ready/);
  const { publish } = await mqttClient(url);
  let badCount = 0;
  for (const device of devices) {
    const { topic, payload } = PRESETS[device].report(5).find(({ payload }) => /temperature/i.test(payload));
    const bad = [Buffer.of(0xff, 0, 0xfe), ...Array.from(payload, (_, cut) => payload.slice(0, cut))];
    await Promise.all([...bad, payload].map((bytes) => publish(topic, bytes)));
    badCount += bad.length;
  }
  await eventually(() => expect(rowsOf(gateway).map(({ temp }) => temp)).toEqual([5, 5, 5]));
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).toContain(`R: 3 accepted, 0 late, ${badCount} rejected`);
});

test.for([
  ['rtl_433_tests.jsonl', 131],
  ['live-receivers.jsonl', 130],
])('%s replays to %i rows with no options', async ([name, rowCount], context) => {
  const file = recording(context, `rtl_433/${name}`);
  for (const stream of ['(model TEXT, id TEXT, temp REAL, time TIMESTAMP) TIME BY time', '(temperature_C REAL)']) {
    const folder = folderWith({ 'q.sql': `CREATE STREAM R ${stream}; CREATE STREAM copy AS SELECT * FROM R` });
    const replay = await weir(['replay', 'q.sql', '--input', `R=${file}`, '--decode', 'R=rtl_433'], folder);
    expect(rowsOf(replay)).toHaveLength(rowCount);
    expect(replay.stderr).toContain(`R: ${rowCount} accepted, 0 late, 0 rejected`);
  }
});

test('a recorded time serves a replay, and repeats are dropped on request', async () => {
  const events = [0, 60_000].flatMap((laterMs) => radio.hear(TIME_MS + laterMs, { model: 'M', temperature_F: 41 }, 3));
  const capture = events.map(({ topic, payload }) => `${topic} ${payload}\n`).join('');
  const options = ['--decode', 'R=rtl_433', '--with', 'R.settings.dropRepeats=true'];
  const { stdout } = await weir(
    ['replay', 'q.sql', '--input', 'R=-', ...options],
    folderWith({ 'q.sql': QUERIES }),
    capture,
  );
  expect(parseLines(stdout).map(({ time, row }) => [time - TIME_MS, row.temp])).toEqual([
    [0, 5],
    [60_000, 5],
  ]);
});

test('a bracket in a recorded payload is not taken for the start of the payload', async () => {
  const folder = folderWith({ 'q.sql': 'CREATE STREAM R (state TEXT); CREATE STREAM copy AS SELECT * FROM R' });
  const capture = 'cellar/sensor/version/state 2024.11 [beta]\n';
  const replay = await weir(['replay', 'q.sql', '--input', 'R=-', '--decode', 'R=esphome'], folder, capture);
  expect(rowsOf(replay)).toEqual([{ state: '2024.11 [beta]' }]);
});
