import { expect, test } from 'vitest';
import { createKeyValueDecoder as kv } from '../../../drivers/formats/key-value.ts';
import { decode, expectToSurviveFuzzing, openFormat } from '../../support/decode.js';

const FIELDS = { tag: 'TEXT', temp: 'REAL' };

test.each([
  ['tag=007 temp=1.5', ['007', '1.5']],
  ['event.tag.report TAG=0x35E0, type=ISOC, temp=-1,', ['0x35E0', '-1']],
  ['temp = 1.5;tag = cold store', ['cold store', '1.5']],
  ['tag=a&temp=1|x=2', ['a', '1']],
  ['tag="a temp=2, \\"b\\"" temp=1', ['a temp=2, "b"', '1']],
  ["tag='a, b=c'\ttemp=1", ['a, b=c', '1']],
  ['tag=2024-05-01 10:15:00 temp=21,5', ['2024-05-01 10:15:00', '21,5']],
  ['tag=YQ== temp=', ['YQ==', null]],
  ['temp= tag=a', ['a', null]],
  ['__proto__= temp=1', [undefined, '1']],
])('reads %s', (line, row) => {
  expect(decode(kv, FIELDS, [line])).toMatchObject({ rows: [row], rejected: [] });
});

test('a colon may separate, and times and addresses keep theirs', () => {
  const lines = ['Tag: 2024-05-01 10:15:00, Temp: 4', 'tag: A4:C1:38:00:11:22 temp:5'];
  expect(decode((...ends) => kv(...ends, ':'), FIELDS, lines).rows).toEqual([
    ['2024-05-01 10:15:00', '4'],
    ['A4:C1:38:00:11:22', '5'],
  ]);
});

test('each bad line is rejected by itself', () => {
  const lines = ['booting', 'tag=a temp=2 tag=b temp=3', 'tag="a temp=1', 'rssi=1', `tag=${'a'.repeat(70_000)}`];
  expect(decode(kv, FIELDS, lines)).toMatchObject({
    rows: [],
    rejected: ['bad-line', 'bad-line', 'bad-line', 'no-fields', 'too-long'],
  });
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => openFormat(kv, FIELDS), ['report tag="a \\" b", temp=1.5'], { asText: true });
});
