/** Inputs that are fed by POST and by standard input, through the built command. */
import { gzipSync } from 'node:zlib';
import { encode } from 'cbor-x';
import { expect, test } from 'vitest';
import { eventually, folderWith, launchWeir, parseLines } from '../support/process.js';

const QUERIES = `CREATE STREAM Měření (n INT); CREATE STREAM copy AS SELECT * FROM Měření;
  CREATE STREAM Timed (time TIMESTAMP) TIME BY time; CREATE TABLE Sites (n INT PRIMARY KEY);
  CREATE STREAM Moves (tag TEXT, event TEXT)`;

async function start(...inputs) {
  const config = `queries: q.sql\nhttp: 0\ninputs: [${inputs.map((input) => `{ ${input} }`)}]`;
  const gateway = launchWeir(['run'], folderWith({ 'q.sql': QUERIES, 'weir.yaml': config }));
  await gateway.logged(/ready/);
  const [url] = /http:\/\/\S+/.exec(gateway.stderr);
  gateway.post = async (name, body, headers) => {
    const response = await fetch(`${url}/api/inputs/${name}`, { method: 'POST', body, headers });
    return { status: response.status, ...(await response.json()) };
  };
  gateway.printed = (numbers) =>
    eventually(() => expect(parseLines(gateway.stdout).map(({ row }) => row.n)).toEqual(numbers));
  return gateway;
}

test("a body is read in its input's format, and the answer counts what became of it", async () => {
  const { post, printed, stop } = await start(
    'stream: Měření, http: true',
    'stream: Měření, http: { name: sheet }, format: csv',
    'stream: Měření, http: { name: packed }, format: cbor',
  );
  expect(await post('měření', '{"n":1}\n{"n":"warm"}\n{"n":\n{"n":2}')).toMatchObject({
    status: 200,
    accepted: 2,
    rejected: 2,
    reasons: { 'bad-value': 1, 'bad-json': 1 },
    problems: [{ sample: '{"n":"warm"}' }, { reason: 'bad-json' }],
  });
  for (const [name, body, accepted] of [
    ['Měření', JSON.stringify([{ n: 3 }, { n: 4 }], null, 2), 2],
    ['Měření', '', 0],
    ['sheet', 'other,n\r\n0,5\r\n', 1],
    ['sheet', '6', 1],
    ['packed', encode({ n: 7 }), 1],
  ])
    expect(await post(name, body)).toMatchObject({ status: 200, accepted, rejected: 0 });
  await printed([1, 2, 3, 4, 5, 6, 7]);
  expect(await stop()).toBe(0);
});

test('times, tables and tag reads are counted too', async () => {
  const { post } = await start(
    'stream: Timed, http: true',
    'table: Sites, http: true',
    'stream: Moves, http: true, presence: { leaveAfter: 1h }',
  );
  const times = [30_000, -3_600_000, 3_600_000].map((aheadMs) => ({ time: Date.now() + aheadMs }));
  expect(await post('Timed', JSON.stringify(times))).toMatchObject({ accepted: 1, late: 1, reasons: { future: 1 } });
  expect(await post('Sites', '[{"n":1},{"n":null}]')).toMatchObject({ accepted: 1, reasons: { 'no-key': 1 } });
  expect(await post('Moves', '{"tag":"A"}\n'.repeat(3))).toMatchObject({ accepted: 3, rejected: 0 });
});

test('what is refused feeds nothing, and a full body feeds all', async () => {
  const gateway = await start('stream: Měření, http: true');
  const line = '{"n":1}\n';
  for (const [request, status, code] of [
    [['Timed', line], 404, 'not-found'],
    [['Měření', line.repeat(32_769)], 413, 'body-too-large'],
    [['Měření', gzipSync(line)], 400, 'bad-request'],
    [['Měření', line, { origin: 'http://localhost' }], 403, 'foreign-origin'],
    [['Měření', 'nonsense'], 400, 'all-rejected'],
  ])
    expect(await gateway.post(...request)).toMatchObject({ status, code });
  expect(await gateway.post('Měření', line.repeat(32_768))).toMatchObject({ accepted: 32_768 });
  await gateway.stop();
  expect(gateway.stderr).toContain('Měření: 32768 accepted, 0 late, 1 rejected (1 bad-json)');
});

test('each line of standard input takes effect as it comes, and its end does not stop the gateway', async () => {
  const gateway = await start('stream: Měření, stdin: true, format: csv', 'stream: Měření, http: true');
  gateway.child.stdin.write('1\n');
  await gateway.printed([1]);
  gateway.child.stdin.end(`${'9'.repeat(2 ** 21)}\r\nwarm\r\n2`);
  await gateway.logged(/standard input: it has ended/);
  await gateway.post('Měření', '{"n":3}');
  await gateway.printed([1, 2, 3]);
  expect(await gateway.stop()).toBe(0);
  expect(gateway.stderr).toMatch(/3 accepted, 0 late, 2 rejected \(1 too-long/);
});

test('standard input that is still open does not hold up a stop', async () => {
  expect(await (await start('stream: Měření, stdin: true')).stop()).toBe(0);
});
