import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { projectFromSample } from '../../cli/init/from-sample.ts';
import { startBroker } from '../../drivers/mqtt/broker.ts';
import { compile } from '../../runtime/planning/compile.ts';
import { readContent } from '../support/files.js';
import { eventually, folderWith, launchWeir, mqttClient, parseLines, weir } from '../support/process.js';

async function streamFrom(sample, options = {}) {
  const { queries, config } = await projectFromSample(join(folderWith({ sample }), 'sample'), options);
  const [stream] = compile(queries).streams;
  return { stream, config, columns: stream.columns.map(({ name, type }) => `${name} ${type}`).join(', ') };
}

test.each([
  [
    'a,b,c,sensor,temp,ok,ts\n0042,12E3,12345678901234567890,1,21,true,1714557600\n43,5,1,2,nan,false,1714557601\n',
    'a TEXT, b TEXT, c TEXT, sensor INT, temp REAL, ok BOOLEAN, ts TIMESTAMP',
  ],
  ['Report\nSite;Lab\nTime;Temp (°C)\n13 May 2024;21,5\n14 May 2024;1.021,5\n', 'Time TIMESTAMP, Temp (°C) REAL'],
  ['Date,Time,rh\n2024-05-01,10:00,40.5\n2024-05-01,10:01,41\n', 'Date TIMESTAMP, Time TIMESTAMP, rh REAL'],
  ['06200001F0 2016-01-13 10:29:57\r06200003C3 2016-01-13 10:30:21\r', 'column1 TEXT, column2 TIMESTAMP'],
  ['temp\n21.5\n22\n', 'temp REAL'],
  ['name,room\na,b\nc,d\n', 'name TEXT, room TEXT'],
  [
    '[\n{"id": 9007199254740993, "probe": {"temp": 4}, "list": [1]},\n{"id": 1, "on": true}\n]',
    'id TEXT, probe.temp REAL, on BOOLEAN',
  ],
])('the columns of %j', async (sample, expected) => {
  const { stream, columns } = await streamFrom(sample);
  expect(columns).toBe(expected);
  expect(await readContent(stream, sample)).toMatchObject({ rows: { length: 2 }, rejected: [] });
});

test.each(['select', 'now', 'primary', 'all', 'left', 'on', 'readings', 'x"); DROP STREAM R; --', "it's", '温度'])(
  'the name %s stays a name',
  async (name) => {
    expect((await streamFrom(`${JSON.stringify({ [name]: 'a' })}\n`.repeat(2))).columns).toBe(`${name} TEXT`);
    expect((await streamFrom(JSON.stringify({ [name]: 1.5 }))).columns).toBe(`${name} REAL`);
  },
);

test('rows of units and totals do not make a column TEXT', async () => {
  const { columns } = await streamFrom('day,temp,rh\n,°C,%\n2024-05-01,4,50\n2024-05-02,5,60\nTotal,9,110\n');
  expect(columns).toBe('day TIMESTAMP, temp REAL, rh REAL');
});

test('line protocol is not taken for key=value', async () => {
  const lines = [
    '# air',
    'air,sensor=a temp=1.5,count=3i 1700000000000000000',
    'air,sensor=b temp=2 1700000001000000000',
  ];
  const { columns, config } = await streamFrom(`${lines.join('\n')}\n`);
  expect(columns).toBe('time TIMESTAMP, measurement TEXT, sensor TEXT, temp REAL, count INT');
  expect(config).toContain('format: influx');
});

test('lines of key=value bring their format', async () => {
  const { columns, config } = await streamFrom('report tag_id=0x35E0, rssi=-60\n');
  expect([columns, config]).toEqual(['tag_id TEXT, rssi REAL', expect.stringContaining('format: kv')]);
});

test('the order of dates is taken from the sample only where that settles it', async () => {
  const sample = 'time,temp\n01/02/2024,1\n';
  await expect(streamFrom(sample)).rejects.toMatchObject({ code: 'ambiguous-date' });
  expect((await streamFrom(sample, { dates: 'MDY' })).config).toContain('dates: MDY');
  expect((await streamFrom(`${sample}13/02/2024,2\n`)).config).toContain('dates: DMY');
});

test('a project from a file checks and replays as it is, and is never overwritten', async () => {
  const data = 'time;Sensor ID;temp\n13.05.2024 10:00:30;007;4\n13.05.2024 10:00:00;007;6,5\n';
  const folder = folderWith({ data });
  expect((await weir(['init', '--from', 'data'], folder)).status).toBe(0);
  expect(await weir(['check'], folder)).toMatchObject({ status: 0, stderr: '' });
  const { stdout } = await weir(['replay', 'weir.yaml', '--input', 'Readings=data'], folder);
  expect(parseLines(stdout).map(({ row }) => row)).toEqual([{ 'Sensor ID': '007', readings: 2, mean_temp: 5.25 }]);
  expect(await weir(['init', '--from', 'data'], folder)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('exists'),
  });
});

test('a project from a topic reads that topic, and a silent topic writes nothing', async () => {
  const { url, close } = await startBroker({ host: '127.0.0.1', port: 0 });
  onTestFinished(close);
  const folder = folderWith();
  const silent = await weir(['init', '--from', 's/+', '--url', url, '--seconds', '0.2'], folder);
  expect(silent).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/error: (?:no message came|cannot listen)/),
  });
  expect(existsSync(join(folder, 'queries.sql'))).toBe(false);

  const { publish } = await mqttClient(url);
  const init = launchWeir(['init', '--from', 's/+', '--url', url, '--seconds', '600'], folder);
  await init.logged(/Listening/);
  for (let count = 0; count < 100; count++) await publish('s/attic', '{"temp": 21}');
  expect(await init.exited).toBe(0);
  expect(readFileSync(join(folder, 'queries.sql'), 'utf8')).toMatch(/source TEXT,\s+temp REAL/);

  const config = `${readFileSync(join(folder, 'weir.yaml'), 'utf8')}http: 0\n`;
  const gateway = launchWeir(
    ['run'],
    folderWith({ 'weir.yaml': config, 'queries.sql': readFileSync(join(folder, 'queries.sql')) }),
  );
  await gateway.logged(/ready/);
  await publish('s/cellar', '{"temp": 11}');
  const [api] = /http:\/\/127\.0\.0\.1:\d+/.exec(gateway.stderr);
  const ask = () => weir(['query', 'SELECT source, temp FROM Readings [RANGE 1 HOUR]', '--url', api]);
  await eventually(async () => expect((await ask()).stdout).toContain('{"source":"cellar","temp":11}'));
});
