import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { eventually, folderWith, launchWeir, parseLines, weir } from '../support/process.js';

const QUERIES = `CREATE STREAM R (site TEXT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE STREAM means AS SELECT site, AVG(temp) AS mean FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY site`;
const CSV = 'site,temp,time\nLáďa,4,2024-05-01 10:00:00\nLáďa,6.5,2024-05-01 10:00:30\n';
const MINUTE_MS = Date.UTC(2024, 4, 1, 10, 1);

function replay(content, options = [], queries = QUERIES) {
  return weir(['replay', 'q.sql', '--input', 'R=data', ...options], folderWith({ 'q.sql': queries, data: content }));
}

const rowsOf = ({ stdout }) => parseLines(stdout).map(({ time, row }) => [time, ...Object.values(row)]);

test.each([
  ['CSV', CSV],
  ['a byte order mark and CR LF', `\uFEFF${CSV.replaceAll('\n', '\r\n')}`],
  ['bare CR and no last line break', CSV.trim().replaceAll('\n', '\r')],
  ['UTF-16', Buffer.from(`\uFEFF${CSV}`, 'utf16le')],
  ['NDJSON whose first line is cut', 'mp":4}\n{"site":"Láďa","temp":5.25,"time":1714557600}\n'],
  ['gzip', gzipSync(CSV)],
  [
    'NDJSON',
    '{"site":"Láďa","temp":4,"time":1714557600}\n\n{"site":"Láďa","temp":"6.5","time":"2024-05-01T10:00:30Z"}\n',
  ],
])('reads %s', async (_, content) => {
  const run = await replay(content);
  expect([run.status, rowsOf(run)]).toEqual([0, [[MINUTE_MS, 'Láďa', 5.25]]]);
});

test('bad and late rows are named by line and counted, and cost nothing else', async () => {
  const run = await replay(
    `${CSV}x,hot,2024-05-01 10:00:31\nx,1\nx,1,2024-05-01 09:00:00\nLáďa,nan,2024-05-01 10:00:32\n`,
  );
  expect([run.status, rowsOf(run)]).toEqual([0, [[MINUTE_MS, 'Láďa', 5.25]]]);
  expect(run.stderr).toMatch(/data:4: .*"hot" is not a number[\s\S]*data:5: [\s\S]*data:6: .* late by 1 h/);
  expect(run.stderr).toContain('R: 3 accepted, 1 late, 2 rejected (1 bad-value, 1 bad-csv), 1 value taken as NULL');
});

test('a file of which nothing can be read is a failed run', async () => {
  expect(await replay('a,b\n1,2\n')).toMatchObject({ status: 1, stdout: '' });
  expect(await replay(gzipSync(CSV).subarray(0, 30))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cannot read data'),
  });
});

test('--until ends time there, and --timezone applies to it and to the file', async () => {
  const queries = `${QUERIES}; CREATE ALERT hot AS SELECT temp FROM R FIRE WHEN temp > 5`;
  expect((await replay(CSV, ['--until', '2024-05-01 10:00:29'], queries)).stdout).toBe('');
  const run = await replay(CSV, ['--until', '2024-05-01 10:01', '--timezone', 'Europe/Prague']);
  expect(rowsOf(run)).toEqual([[MINUTE_MS - 7_200_000, 'Láďa', 5.25]]);
});

test('CSV output cannot run as a formula, and a table cannot steer the terminal', async () => {
  const content = CSV.replaceAll('Láďa', '=1+\x1b[2J');
  expect((await replay(content, ['--format', 'csv'])).stdout).toBe(
    `query,time,op,site,mean\nmeans,${MINUTE_MS},insert,"'=1+\x1b[2J",5.25\n`,
  );
  expect((await replay(content, ['--format', 'table'])).stdout).toMatch(
    /^2024-05-01 10:01:00Z +means +insert +site==1\+\\u001b\[2J +mean=5.25\n$/,
  );
});

test('a stream that goes by arrival takes its times from the file, or else a second apart', async () => {
  const queries = 'CREATE STREAM R (cps INT); CREATE STREAM copy AS SELECT cps FROM R';
  expect(rowsOf(await replay('cps,Timestamp\n3,5000\n', [], queries))).toEqual([[5000, 3]]);
  const log = 'CPS, 1, CPM, 1, uSv/hr, 0.00, SLOW\r\nCPS, 2, CPM, 3, uSv/hr, 0.01, SLOW\r\n';
  expect(rowsOf(await replay(log, ['--decode', 'R=mightyohm'], queries))).toEqual([
    [0, 1],
    [1000, 2],
  ]);
});

const BY_ARRIVAL = 'CREATE STREAM R (cps INT); CREATE STREAM copy AS SELECT cps FROM R';

test('a recorded arrival that goes backwards is named by line', async () => {
  const { stderr } = await replay('cps,time\n1,9000\n2,5000\n', [], BY_ARRIVAL);
  expect(stderr).toMatch(/data:3: .* 4 s later, as line 2 .*sort the file.*TIME BY[\s\S]*1 moved to a later time/);
});

test.each([
  ['{"time":1000,"status":"up"}\n{"time":2000,"cps":3}\n', '1 rejected (1 no-fields)'],
  ['time,status\ntime,cps\n2000,3\n', 'left out 1 line above the header'],
])('a time alone does not make a reading of %j', async (content, account) => {
  const run = await replay(content, [], BY_ARRIVAL);
  expect(rowsOf(run)).toEqual([[2000, 3]]);
  expect(run.stderr).toContain(account);
});

test('a row far in the future is blamed for those that it makes late', async () => {
  const { stderr } = await replay(`${CSV}x,1,2042-05-01 10:00:31\nx,1,2024-05-01 10:00:32\n`);
  expect(stderr).toMatch(/data:5: .*line 4 moved time on to 2042/);
  expect(stderr).not.toContain('LATENESS');
});

test('options may come before the queries file', async () => {
  const folder = folderWith({ 'q.sql': QUERIES, data: CSV });
  const run = await weir(['replay', '--decode', 'R=csv', '--input', 'R=data', 'q.sql'], folder);
  expect(rowsOf(run)).toHaveLength(1);
});

test('several streams start together and print in time order', async () => {
  const folder = folderWith({
    'q.sql': `CREATE STREAM A (time TIMESTAMP) TIME BY time; CREATE STREAM B (time TIMESTAMP) TIME BY time;
      CREATE STREAM count_a AS SELECT COUNT(*) FROM A; CREATE STREAM count_b AS SELECT COUNT(*) FROM B`,
    a: 'time\n9000\n30000\n',
    b: 'time\n10000\n8500\n20000\n',
  });
  const run = await weir(['replay', 'q.sql', '--input', 'A=a', '--input', 'B=b'], folder);
  expect(parseLines(run.stdout).map(({ time, query, row }) => `${time} ${query} ${row['COUNT(*)']}`)).toEqual([
    '8500 count_a 0',
    '8500 count_b 1',
    '9000 count_a 1',
    '10000 count_b 2',
    '20000 count_b 3',
    '30000 count_a 2',
  ]);
});

test('standard input is streamed: results come before it ends', async () => {
  const run = launchWeir(['replay', 'q.sql', '--input', 'R=-'], folderWith({ 'q.sql': QUERIES }));
  run.child.stdin.write(`${CSV}x,1,2024-05-01 10:01:30\n`);
  await eventually(() => expect(rowsOf(run)).toHaveLength(1));
  run.child.stdin.end();
  expect([await run.exited, rowsOf(run).length]).toEqual([0, 2]);
});

test.each([
  [['replay', 'q.sql'], '--input R=FILE'],
  [['replay', 'q.sql', '--input', 'S=q.sql'], 'did you mean R'],
  [['replay', 'q.sql', '--input', 'R=nowhere'], 'no such file'],
  [['replay', 'q.sql', '--input', 'R=q.sql', '--until', 'noon'], 'not a time'],
  [['replay', 'q.sql', '--input', 'R=q.sql', '--format', 'xml'], 'ndjson'],
  [['replay', 'bad.sql', '--input', 'R=q.sql'], 'bad.sql:1:8'],
  [['repaly'], 'replay'],
])('weir %s is a wrong call', async (args, mend) => {
  const run = await weir(args, folderWith({ 'q.sql': QUERIES, 'bad.sql': 'CREATE STRAEM R' }));
  expect(run).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(mend) });
});
