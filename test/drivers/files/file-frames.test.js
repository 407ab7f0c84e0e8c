import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compile } from '../../../runtime/planning/compile.ts';
import { damagedFrames, everyCut } from '../../support/decode.js';
import { readContent } from '../../support/files.js';

const streamOf = (columns) => compile(`CREATE STREAM R (${columns})`).streams[0];
const read = (columns, content, pairs) => readContent(streamOf(columns), content, pairs);

const READINGS = 'time TIMESTAMP, site TEXT, temp REAL';
const [TEN, ELEVEN] = [10, 11].map((hour) => Date.UTC(2024, 4, 13, hour));
const ROWS = [
  [TEN, 'Café€', 21.5],
  [ELEVEN, '007', 1234.5],
];
const HEADER = 'time,site,temp\n';
const BODY = '2024-05-13 10:00,Café€,21.5\n2024-05-13 11:00,007,1234.5\n';
const CSV = HEADER + BODY;
const OBJECTS = ROWS.map(([time, site, temp]) => ({ time, site, temp }));
const windows1252 = (text) => Buffer.from(text.replaceAll('€', '\x80'), 'latin1');

test.each([
  ['Windows-1252', windows1252(CSV)],
  ['gzipped UTF-16, big end first', gzipSync(Buffer.from(`\uFEFF${CSV}`, 'utf16le').swap16())],
  ['accents stored apart', CSV.normalize('NFD')],
  ['zeros left by a power cut', `${CSV}${'\0'.repeat(500)}`],
  ['two files joined', `\uFEFF${HEADER}${BODY.replace('\n', `\n\uFEFF${HEADER}`)}`],
  ['titles and details', `Site report,,\n\nSite,Lab\nInterval,60\n${CSV}`],
  ['comments', `#LOGGER,2024-05-13, started\n// note\n${HEADER}#EVENT battery low\n${BODY}`],
  ['a German export', 'sep=;\nTIME ;Site;Temp [°C]\n13.05.2024 10:00;Café€;21,5\n;;\n13.05.2024 11:00;007;1.234,5\n'],
  ['an American one', 'Date/Time,Site,Temp\n5/13/2024 10:00 AM,Café€,21.5\n5/13/2024 11:00 AM, "007" ,"1,234.5"\n'],
  ['date and time apart', `Date,${HEADER}${BODY.replaceAll(' ', ',')}`],
  ['semicolons and no header', BODY.replaceAll(',', ';').replaceAll('.', ',')],
  ['runs of spaces', CSV.replaceAll(',', '   ')],
  ['runs of tabs and no header', BODY.replaceAll(',', '\t\t')],
  ['a heading of two lines', CSV.replace('temp', '"Temp\r\n(°C)"')],
  ['a JSON array laid out', JSON.stringify(OBJECTS, null, 2)],
  ['JSON objects laid out', OBJECTS.map((object) => JSON.stringify(object, null, '\t')).join('\r\n')],
  ['a JSON array on one line', JSON.stringify(OBJECTS)],
])('reads %s', async (_, content) => {
  expect(await read(READINGS, content)).toMatchObject({ rows: ROWS, rejected: [] });
});

test.each([
  ['UTF-8', Buffer.from(CSV)],
  ['Windows-1252', windows1252(CSV)],
  ['JSON', Buffer.from(JSON.stringify(OBJECTS, null, 1).replaceAll('\n', '\r\n'))],
])('%s reads the same wherever it is split', async (_, bytes) => {
  const stream = streamOf(READINGS);
  for (const chunks of everyCut(bytes))
    expect(await readContent(stream, chunks)).toMatchObject({ rows: ROWS, rejected: [] });
});

test.each([CSV, JSON.stringify(OBJECTS, null, 2), `Report\n${CSV.replaceAll(',', '\t')}`])(
  'the topic of a config does not change how %j is read',
  async (content) => {
    expect(await read(READINGS, content, ['topic=#'])).toMatchObject({ rows: ROWS, rejected: [] });
  },
);

test('a workbook is named for what it is', async () => {
  await expect(read(READINGS, 'PK\x03\x04…')).rejects.toThrow(/save the sheet as CSV/);
});

describe('the header', () => {
  test('details above it are no rows, even where they would fit', async () => {
    const { rows, warnings } = await read('site TEXT, temp REAL', 'Interval,60\nsite,temp\na,1\n');
    expect([rows, warnings]).toEqual([[['a', 1]], [expect.stringContaining('1 line above the header')]]);
  });

  test('readings above it are, as in a capture of a sensor that restarted', async () => {
    expect((await read(READINGS, BODY + CSV)).rows).toEqual([...ROWS, ...ROWS]);
  });

  test('columns stands in for it', async () => {
    const content = 'LOGGER7\n21.5 x 05/13/24 10:00:00 Café€\n';
    expect(await read(READINGS, content, ['settings.columns=temp,_,time,site'])).toEqual({
      rows: [ROWS[0]],
      rejected: ['1 no-header'],
      warnings: [expect.stringContaining('--dates MDY')],
    });
  });

  test('two headings that could be one field are warned of', async () => {
    const { warnings } = await read('temp REAL', 'Temp (°F),Temp (°C)\n50,10\n');
    expect(warnings).toEqual([expect.stringContaining('any of Temp (°F), Temp (°C)')]);
  });
});

test.each([
  ['a,b\n1,"1,234"\n', [], 'ambiguous'],
  ['a,b\n1,"1,234"\n', ['settings.decimal=point'], 1234],
  ['a,b\n1,"1,234"\n', ['settings.decimal=comma'], 1.234],
  ['a,b\n1,"1,234"\n1,2.5\n', [], 1234],
  ['a,b\n1,"1,234"\n1,"2,5"\n', [], 1.234],
  ['a,b\n1,1.234\n', [], 1.234],
  ['a;b\n1;1,234\n', [], 1.234],
  ['a;b\n1;1.234\n1;2,5\n', [], 1234],
  ['a;b\n2,5;1.234\n', [], 'ambiguous'],
  ['a;b\n2.5;1,234\n', [], 'ambiguous'],
  ['a;b\n1;1\u00a0234,5\n', [], 1234.5],
  ["a;b\n1;1'234'567\n", [], 1234567],
])('the number in %j with %j is %s', async (content, pairs, expected) => {
  const { rows, rejected } = await read('a REAL, b REAL', content, pairs);
  expect(rejected[0] ?? rows[0][1]).toBe(expected === 'ambiguous' ? '2 ambiguous-number' : expected);
});

test('with nothing to go by, 1.234 between semicolons is warned of, and is whole in an INT column', async () => {
  expect((await read('a INT, b REAL', 'a;b\n1;1.234\n')).warnings).toEqual([expect.stringContaining('decimal=comma')]);
  expect((await read('a INT, b REAL', 'a;b\n1.234;1\n')).rows).toEqual([[1234, 1]]);
});

test('a cell may hold line breaks, and a stray quote still costs one row', async () => {
  const content = 'n,note\r\n1,"a, ""b""\r\n\r\nc"\r\n2,"cut\r\n3,"whole"\r\n4,"stray\r\n5,5" pipe\r\n6,"last';
  expect(await read('n INT, note TEXT', content)).toMatchObject({
    rows: [
      [1, 'a, "b"\n\nc'],
      [3, 'whole'],
      [5, '5" pipe'],
    ],
    rejected: ['5 bad-csv', '7 bad-csv', '9 bad-csv'],
  });
});

test('a damaged item of a JSON array costs no other', async () => {
  const content = '[\n {"n": 1, "x": {"y": "}"}},\n {"n": 2,\n {"n": "3},\n {"n": 4},\n {"n": 5';
  expect(await read('n INT', content)).toMatchObject({
    rows: [[1], [4]],
    rejected: ['3 bad-json', '4 bad-json', '6 bad-json'],
  });
});

test('a JSON array may be longer than a line may, but an item may not', async () => {
  const items = [{ n: 1, x: 'x'.repeat(700_000) }, { n: 2, x: 'x'.repeat(1_100_000) }, { n: 3 }];
  expect(await read('n INT', JSON.stringify(items))).toMatchObject({ rows: [[1], [3]], rejected: ['1 too-long'] });
});

test('no damage to the middle of a CSV file throws, or costs the rows at its end', async () => {
  const stream = streamOf(READINGS);
  const property = fc.asyncProperty(damagedFrames([BODY, '1,"a\nb",2\n', HEADER]), async (damage) => {
    const { rows } = await readContent(stream, [CSV, damage, `\n${CSV}`]);
    expect(rows.slice(-2)).toEqual(ROWS);
  });
  await fc.assert(property, { seed: 4, numRuns: Number(process.env.WEIR_FUZZ_RUNS ?? 200) });
});
