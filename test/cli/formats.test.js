/** Each format from a file to results, through the built command. */
import { expect, test } from 'vitest';
import { encodeCbor } from '../../drivers/results/cbor.ts';
import { folderWith, parseLines, weir } from '../support/process.js';
import { BIRTH_MS, NBIRTH, NDATA } from '../support/sparkplug.js';

/** Each file, given as `[[format, ...options], content]`, fills a stream of its own. `rows` has a list for each. */
async function replay(stream, files) {
  const queries = files.map((_, id) => `CREATE STREAM R${id} ${stream}; CREATE STREAM q${id} AS SELECT * FROM R${id};`);
  const folder = folderWith({ 'q.sql': queries.join('\n'), ...files.map(([, content]) => content) });
  const options = files.flatMap(([[format, ...pairs]], id) => [
    `--input=R${id}=${id}`,
    `--decode=R${id}=${format}`,
    ...pairs.map((pair) => `--with=R${id}.${pair}`),
  ]);
  const { stdout, ...rest } = await weir(['replay', 'q.sql', '--format', 'ndjson', ...options], folder);
  const rowsOf = (id) =>
    parseLines(stdout).flatMap(({ query, row }) => (query === `q${id}` ? [Object.values(row)] : []));
  return { ...rest, rows: files.map((_, id) => rowsOf(id)) };
}

const ENVELOPE = { at: BIRTH_MS, data: [{ t: [21.5] }, { t: [22.25], at: BIRTH_MS + 1000 }] };
const NESTED = ['settings.records=data', 'fields.temp=t[0]'];
const PACK = [
  { bt: BIRTH_MS / 1000, n: 'temp', t: 1, v: 22.25 },
  { n: 'temp', v: 21.5 },
];

const FILES = [
  [['json', ...NESTED], `${JSON.stringify(ENVELOPE)}\n`],
  [['cbor', ...NESTED], encodeCbor(ENVELOPE)],
  [['kv'], 'temp=21.5, at=2023-11-14 22:13:20\ntemp=22.25 at=1700000001\n'],
  [
    ['regex', String.raw`settings.pattern=[(](?<at>\d+)\) (?<temp>\S+) C`],
    '(1700000000) 21.5 C\n(1700000001) 22.25 C\n',
  ],
  [['senml'], `${JSON.stringify(PACK)}\n`],
  [['senml-cbor'], encodeCbor(PACK)],
  [['influx'], 'air temp=21.5 1700000000000000000\nair temp=22.25 1700000001000000000\n'],
  [['sparkplug'], `spBv1.0/g/NBIRTH/n ${NBIRTH.toString('hex')}\nspBv1.0/g/NDATA/n ${NDATA.toString('hex')}\n`],
];

test('each format fills a stream and its time', async () => {
  const { rows } = await replay('(temp REAL, at TIMESTAMP) TIME BY at', FILES);
  expect(rows).toEqual(
    FILES.map(() => [
      [21.5, BIRTH_MS],
      [22.25, BIRTH_MS + 1000],
    ]),
  );
});

test('bare values take their sensor from a topic, and words for no value are NULL', async () => {
  const lines = ['4.3', 'unavailable', 'null', 'nan', 'None', '""', 'warm'].map((value) => `a/fridge ${value}\n`);
  const stream = '(sensor TEXT, temp REAL, time TIMESTAMP) TIME BY time';
  const { rows, stderr } = await replay(stream, [[['value', 'topic=a/{sensor}'], lines.join('')]]);
  expect(rows[0]).toEqual([4.3, null, null, null, null, null].map((temp, index) => ['fridge', temp, index * 1000]));
  expect(stderr).toContain('1 bad-value');
});

test('a bad pattern is an error before anything is read', async () => {
  const { status, stderr } = await replay('(temp REAL)', [[['regex', 'settings.pattern=(?<temp>'], '']]);
  expect([status, stderr]).toEqual([2, expect.stringContaining('missing closing )')]);
});

test('damaged hexadecimal is counted, and none of its message is read', async () => {
  const [birth, data] = [NBIRTH, NDATA].map((bytes) => bytes.toString('hex'));
  // The damage comes just after the first metric, where the message could end.
  const damaged = [`${data.slice(0, 46)}zz${data.slice(48)}`, `${data}0`];
  const lines = [`NBIRTH/pump 1 ${birth}`, ...[...damaged, data.toUpperCase()].map((hex) => `NDATA/pump 1 ${hex}`)];
  const recording = lines.map((line) => `spBv1.0/g/${line}\n`).join('');
  const { rows, stderr } = await replay('(node TEXT, temp REAL)', [[['sparkplug'], recording]]);
  expect(rows[0].flat()).toEqual(['pump 1', 21.5, 'pump 1', 22.25]);
  expect(stderr).toMatch(/0:2: rejected as bad-hex.*2 accepted, 0 late, 2 rejected \(2 bad-hex\)/s);
});

test('a file of CBOR is known by its start, and may hold many messages', async () => {
  const messages = Buffer.concat([1, 2, 3].map((temp) => encodeCbor({ temp })));
  const files = [
    [['senml'], encodeCbor(PACK)],
    [['cbor', 'topic=probes/#'], messages.subarray(0, -1)],
  ];
  const { rows, stderr } = await replay('(temp REAL)', files);
  expect(rows.flat(2)).toEqual([21.5, 22.25, 1, 2]);
  expect(stderr).toContain('R1: 2 accepted, 0 late, 1 rejected (1 bad-cbor)');
});

test('the path of a field may start with a bracket', async () => {
  const { rows } = await replay('(temp REAL)', [[['json', 'fields.temp=[1]'], '[3,21.5]\n[4,20]\n']]);
  expect(rows[0].flat()).toEqual([21.5, 20]);
});
