import { expect, test } from 'vitest';
import { folderWith, parseLines, weir } from '../support/process.js';

const COPY = 'CREATE STREAM copy AS SELECT temp FROM R';
const TIMED = `CREATE STREAM R (time TIMESTAMP, temp REAL) TIME BY time; ${COPY}`;

function replay(queries, data, ...options) {
  return weir(['replay', 'q.sql', '--input', 'R=data', ...options], folderWith({ 'q.sql': queries, data }));
}

const timesOf = ({ stdout }) => parseLines(stdout).map(({ time }) => time);

test.each([
  ['its time', TIMED],
  ['arrival', `CREATE STREAM R (temp REAL); ${COPY}`],
])('an ambiguous date fails the replay of a stream that goes by %s, until --dates settles it', async (_, queries) => {
  const data = 'time,temp\n31/01/2024,1\n01/02/2024,2\n';
  expect(await replay(queries, data)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/error: data:3: time: "01\/02\/2024" is ambiguous.*--dates DMY/),
  });
  expect(timesOf(await replay(queries, data, '--dates', 'dmy'))).toEqual([Date.UTC(2024, 0, 31), Date.UTC(2024, 1, 1)]);
});

test('a date serial is milliseconds with a warning, and a date on request', async () => {
  const data = 'time;temp\n45322,5;1\n';
  const run = await replay(TIMED, data);
  expect([timesOf(run), run.stderr]).toEqual([[45_322], expect.stringContaining('--dates excel')]);
  expect(timesOf(await replay(TIMED, data, '--dates', 'excel'))).toEqual([Date.UTC(2024, 0, 31, 12)]);
});

test('a last line with no line break is counted if it cannot be read, and warned of if it can', async () => {
  expect((await replay(TIMED, 'time,temp\n1000,21.5\n20')).stderr).toContain(
    '1 accepted, 0 late, 1 rejected (1 cut-line)',
  );
  expect((await replay(TIMED, 'time,temp\n1000,21.5\n2000,2')).stderr).toMatch(
    /data:3: .*may be cut off[\s\S]*2 accepted/,
  );
});

test('a config, its queries and a table may each be saved in another way', async () => {
  const queries = `CREATE STREAM R (site TEXT); CREATE TABLE Sites (site TEXT PRIMARY KEY, since TIMESTAMP);\r
    CREATE STREAM known AS SELECT since, '\x80' AS sign FROM R JOIN Sites ON R.site = Sites.site WHERE R.site = 'Café'`;
  const folder = folderWith({
    'weir.yaml': Buffer.from(
      '\uFEFFqueries:\u00a0q.sql\rdates: DMY\rtables:\r\u00a0\u00a0Sites: sites.csv\r',
      'utf16le',
    ),
    'q.sql': Buffer.from(queries, 'latin1'),
    'sites.csv': 'Our sites;\n\nSite;Since\nCafé;01.02.2024\n'.normalize('NFD'),
    data: 'site\nCafé\n',
  });
  const { stdout } = await weir(['replay', 'weir.yaml', '--input', 'R=data'], folder);
  expect(parseLines(stdout).map(({ row }) => row)).toEqual([{ since: Date.UTC(2024, 1, 1), sign: '€' }]);
});

test('curly quotes in a config are refused, since they would become part of the value', async () => {
  const { status, stderr } = await weir(['check'], folderWith({ 'weir.yaml': 'queries: “q.sql”' }));
  expect([status, stderr]).toEqual([2, expect.stringMatching(/weir.yaml:1:10: .*curly quotes/)]);
});

test('a file that fits neither format that is guessed points to --decode', async () => {
  const { status, stderr } = await replay(TIMED, 'time=1700000000 temp=1\n');
  expect([status, stderr]).toEqual([1, expect.stringMatching(/if it is not csv, .* --decode R=/)]);
});

test('a last line that ends within a date is said to be perhaps cut off', async () => {
  const { stderr } = await replay(TIMED, 'temp,time\n1,2024-05-01\n2,2024-05-0');
  expect(stderr).toMatch(/data:3: .* may be cut off/);
});

test('the setting records shows that a file is JSON, whatever its name', async () => {
  const run = await replay(TIMED, '{"list":[{"time":5,"temp":1}]}\n', '--with', 'settings.records=list');
  expect(timesOf(run)).toEqual([5]);
});
