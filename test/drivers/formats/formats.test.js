import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createCborDecoder as cbor } from '../../../drivers/formats/cbor.ts';
import { csvDecoders } from '../../../drivers/formats/csv.ts';
import { createJsonDecoder as json } from '../../../drivers/formats/json.ts';
import { encodeCbor } from '../../../drivers/results/cbor.ts';
import { decode, hex } from '../../support/decode.js';

const csv = csvDecoders({});
const FIELDS = { tag: 'TEXT', temp: 'REAL' };

describe('JSON', () => {
  test('numbers in a TEXT field stay as written', () => {
    const frame = '[{"tag":9007199254740993,"temp":1.50},{"tag":12E3,"note":"\\"5"},{"tag":"0042"}]';
    expect(decode(json, FIELDS, [frame]).rows).toEqual([
      ['9007199254740993', 1.5],
      ['12E3', undefined],
      ['0042', undefined],
    ]);
  });

  test('fields match in any case and by path, and never by inheritance', () => {
    const fields = { 'probe.temp': 'REAL', Site: 'TEXT', constructor: 'TEXT' };
    expect(decode(json, fields, ['{"Probe":{"TEMP":4},"site":"x"}']).rows).toEqual([[4, 'x', undefined]]);
  });

  test('a bare NaN does not cost the reading', () => {
    expect(decode(json, FIELDS, ['{"tag":"nan inf","temp":NaN}']).rows).toEqual([['nan inf', 'NaN']]);
  });

  test('each bad frame or item is rejected by itself', () => {
    const { rows, rejected } = decode(json, FIELDS, [
      '{"temp":',
      '[1,{"temp":2},null]',
      '{"status":"online"}',
      '{"temp":null}',
    ]);
    expect(rejected).toEqual(['bad-json', 'not-an-object', 'not-an-object', 'no-fields']);
    expect(rows.map(([, temp]) => temp)).toEqual([2, null]);
  });
});

describe('CBOR', () => {
  test('half floats and 64-bit integers are read', () => {
    expect(decode(cbor, FIELDS, [hex('a2637461671bffffffffffffffff6474656d70f94d60')]).rows).toEqual([
      [2n ** 64n - 1n, 21.5],
    ]);
  });

  test('cut, padded and boastful frames are rejected', () => {
    const { rows, rejected } = decode(cbor, FIELDS, [
      hex('a16474656d'),
      hex('a16474656d700101'),
      hex('9a05ffffff'),
      hex('a16474656d7001'),
    ]);
    expect([rows, rejected]).toEqual([[[undefined, 1]], ['bad-cbor', 'bad-cbor', 'bad-cbor']]);
  });

  test('what is written is plain RFC 8949, with no record extension', () => {
    expect(encodeCbor([{ a: 1 }, { a: null }]).toString('hex')).toBe('82a1616101a16161f6');
  });
});

describe('CSV', () => {
  test.each([
    ['a header in another order', ['temp,other,tag', '1.5,x,007']],
    ['no header', ['007,1.5']],
    ['semicolons and decimal commas', ['sep=;', 'tag;temp', '007;1,5']],
    ['tabs', ['tag\ttemp', '007\t1.5']],
    ['quotes and padding', ['"tag", "temp"', ' "007", "1.5" ']],
    [
      'titles, comments and blank rows',
      ['# exported', ',,', 'TAG,Temp (°C),,', '# a note, of sorts', '007,1.5,,', ',,,'],
    ],
    ['a column with no heading', ['tag,temp,', '007,1.5,x']],
    ['a header behind a #, and a later comment that looks like one', ['# tag, temp', '# temp, tag', '#', '007,1.5']],
    ['a heading with a million spaces', [`tag,temp,a${' '.repeat(1_000_000)}b`, '007,1.5,x']],
    ['a header that comes again', ['tag,temp', 'temp,tag', '1.5,007']],
  ])('reads %s', (_, lines) => {
    expect(decode(csv, FIELDS, lines)).toMatchObject({ rows: [['007', '1.5']], rejected: [] });
  });

  test('a damaged row costs no other', () => {
    const { rows, rejected } = decode(csv, FIELDS, [
      'Cold room report',
      'tag,temp',
      '"a,1',
      'b',
      'c,1,2',
      '"d,""e""",',
      'temp,',
    ]);
    expect(rejected).toEqual(['no-header', 'bad-csv', 'bad-csv', 'bad-csv']);
    expect(rows).toEqual([
      ['d,"e"', null],
      ['temp', null],
    ]);
  });

  test('a # with no space after it starts no comment', () => {
    expect(decode(csv, FIELDS, ['#1,20', '#3', '#2,21'])).toMatchObject({
      rows: [
        ['#1', '20'],
        ['#2', '21'],
      ],
      rejected: ['bad-csv'],
    });
  });

  test('1,234 is not guessed at', () => {
    expect(decode(csv, FIELDS, ['tag,temp', 'a,"1,234"']).rejected).toEqual(['ambiguous-number']);
  });

  test('a column that the header lacks is warned of', () => {
    expect(decode(csv, FIELDS, ['tag,tmp', 'a,1']).warnings).toEqual([expect.stringContaining('no temp')]);
  });
});

test.each([
  ['JSON', json, Buffer.from('[{"tag":12,"temp":1.5,"cps":3}]')],
  ['CBOR', cbor, encodeCbor([{ tag: 'a', temp: 1.5 }])],
  ['CSV', csv, Buffer.from('"a ""b""",1.5')],
])('damaged %s never throws, and never spoils the next frame', (_, format, good) => {
  const fields = FIELDS;
  const [expected] = decode(format, fields, [good]).rows;
  const survives = (edits) => {
    const damaged = Buffer.from(good);
    for (const [at, byte] of edits) damaged[at] = byte;
    expect(decode(format, fields, [good, damaged, good]).rows.at(-1)).toEqual(expected);
  };
  fc.assert(fc.property(fc.array(fc.tuple(fc.nat(good.length - 1), fc.nat(255)), { maxLength: 4 }), survives), {
    seed: 6,
    numRuns: 1000,
  });
});
