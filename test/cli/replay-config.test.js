/** `weir replay weir.yaml`, with options on top of what the config says. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, parseLines, weir } from '../support/process.js';

const QUERIES = `
  CREATE STREAM R (site TEXT, sensor TEXT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE TABLE Sites (site TEXT PRIMARY KEY, region TEXT);
  CREATE STREAM copy AS RSTREAM (SELECT r.*, region FROM R [NOW] r LEFT JOIN Sites s ON r.site = s.site);`;
const CONFIG = `queries: q.sql
broker: 0
dates: DMY
tables: { Sites: { file: sites.csv, fields: { region: Area } } }
inputs:
  - stream: R
    mqtt: { topic: "probes/{sensor}" }
    settings: { records: list }
    fields: { temp: t }
    set: { site: 007 }
    timezone: Europe/Prague`;
const MESSAGE = 'probes/a {"list":[{"t":1,"u":[2],"time":"01/02/2024 01:00"}]}\n';
const ROW = { site: '007', sensor: 'a', temp: 1, time: Date.UTC(2024, 1, 1), region: 'north' };

async function replay(data, options, config = CONFIG) {
  const folder = folderWith({
    'q.sql': QUERIES,
    'weir.yaml': config,
    'sites.csv': 'site,Area,Land\n007,north,CZ\n',
    data,
  });
  const { stdout, ...rest } = await weir(['replay', 'weir.yaml', '--input', 'R=data', ...options], folder);
  return { ...rest, rows: parseLines(stdout).map(({ row }) => row) };
}

test.each([
  [['--decode', 'R=json'], {}],
  [['--with', 'R.fields.TEMP=u[0]'], { temp: 2 }],
  [['--with', 'R.set.site=008'], { site: '008', region: null }],
  [['--with', 'R.dates=MDY'], { time: Date.UTC(2024, 0, 2) }],
  [['--with', 'Sites.fields.region=Land'], { region: 'CZ' }],
])('%j changes only what it names', async (options, changed) => {
  expect((await replay(MESSAGE, options)).rows).toEqual([{ ...ROW, ...changed }]);
});

test('another format keeps the rest, less the settings that it does not know', async () => {
  expect((await replay('probes/a t=1 time=01/02/2024 01:00\n', ['--decode', 'R=kv'])).rows).toEqual([ROW]);
});

test('the order of dates holds for a stream that has no input in the config', async () => {
  const { rows } = await replay('site,sensor,temp,time\n007,a,1,01/02/2024\n', [], CONFIG.split('inputs:')[0]);
  expect(rows).toEqual([ROW]);
});

test("a config's own device is still found beside it, and a format replaces it", async () => {
  const folder = folderWith({ data: 'temp=4\n' });
  const files = {
    'q.sql': 'CREATE STREAM R (site TEXT, temp REAL); CREATE STREAM copy AS SELECT * FROM R;',
    'weir.yaml': 'queries: q.sql\ninputs: [{ stream: R, stdin: true, device: ./own.cjs, set: { site: a } }]',
    'own.cjs': `module.exports = { offers: { temp: 'REAL' }, framing: 'line',
      createDecoder: (records) => ({ decode: (line) => records.add({ temp: line.length }) }) };`,
  };
  mkdirSync(join(folder, 'site'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, 'site', name), content);
  const rowWith = async (pair) =>
    parseLines((await weir(['replay', 'site/weir.yaml', '--input', 'data', '--with', pair], folder)).stdout)[0]?.row;
  expect(await rowWith('set.site=b')).toEqual({ site: 'b', temp: 6 });
  expect(await rowWith('format=kv')).toEqual({ site: 'a', temp: 4 });
});

test('an option for a table that has no file is refused, and not passed over', async () => {
  const { status, stderr } = await replay(MESSAGE, ['--with', 'Sites.dates=DMY'], 'queries: q.sql');
  expect([status, stderr]).toEqual([2, expect.stringContaining('add --input Sites=FILE')]);
});
