import { expect, test } from 'vitest';
import { createJsonDecoder as json, parseJson } from '../../../drivers/formats/json.ts';
import { decode, expectToSurviveFuzzing, openFormat } from '../../support/decode.js';

const FIELDS = { tag: 'TEXT', temp: 'REAL' };

function parse(frame) {
  const rejected = [];
  return [parseJson(frame, { reject: ({ reason }) => rejected.push(reason) }), ...rejected];
}

test('parseJson gives text only for what a number cannot hold', () => {
  const frame = '[9007199254740991,-9007199254740993,0.12345678901234567,"a 9007199254740993",NaN]\0';
  expect(parse(frame)).toEqual([
    [2 ** 53 - 1, '-9007199254740993', 0.123_456_789_012_345_66, 'a 9007199254740993', 'NaN'],
  ]);
});

test('parseJson rejects what it cannot read, and then gives undefined', () => {
  expect(['{9007199254740993:1}', '', ' '.repeat(2 ** 21), 'null'].map(parse)).toEqual([
    [undefined, 'bad-json'],
    [undefined, 'bad-json'],
    [undefined, 'too-long'],
    [null],
  ]);
});

test('deep nesting and long runs cost only their own frame', () => {
  const deep = '['.repeat(100_000);
  const frames = [
    deep,
    `{"tag":1,"x":${deep}${']'.repeat(100_000)}}`,
    `"${'\\"'.repeat(400_000)}`,
    '"'.repeat(100_001),
  ];
  expect(decode(json, FIELDS, frames)).toMatchObject({
    rows: [['1', undefined]],
    rejected: ['bad-json', 'bad-json', 'bad-json'],
  });
});

test('survives fuzzing', () => {
  const open = () => openFormat((fields, readings) => json(fields, readings, 'a.list'), FIELDS);
  expectToSurviveFuzzing(open, ['{"tag":12345678901234567890,"a":{"list":[{"temp":NaN},{"tag":"\\"","temp":1e3},7]}}']);
});
