import { expect, test } from 'vitest';
import { createValueDecoder as value } from '../../../drivers/formats/value.ts';
import { decode, expectToSurviveFuzzing, openFormat } from '../../support/decode.js';

const ROOM = { temp: 'REAL', Humidity: 'REAL' };

test('it fills the only field, less padding and quotes', () => {
  expect(decode(value, { temp: 'REAL' }, [' 4.3 ', '"ON"', '0042\0', '""']).rows).toEqual([
    ['4.3'],
    ['ON'],
    ['0042'],
    [null],
  ]);
});

test('among several it fills value, or else the one that its topic names', () => {
  expect(decode(value, { ...ROOM, value: 'REAL' }, [['a/temp', '1']]).rows).toEqual([[undefined, undefined, '1']]);
  expect(
    decode(value, ROOM, [['a/temp', '1'], ['temp/humidity/state', '2'], ['a/status', 'online'], '3']),
  ).toMatchObject({
    rows: [
      ['1', undefined],
      [undefined, '2'],
    ],
    rejected: ['no-fields', 'no-fields'],
  });
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(
    () => openFormat(value, ROOM),
    [
      ['a/temp', '"21.5"'],
      ['a/status', 'online'],
    ],
  );
});
