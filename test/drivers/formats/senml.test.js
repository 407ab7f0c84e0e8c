import { expect, test } from 'vitest';
import { SinceArrival } from '../../../drivers/formats/decoder.ts';
import { createSenmlDecoder as senml } from '../../../drivers/formats/senml.ts';
import { decode, expectToSurviveFuzzing, hex, openFormat } from '../../support/decode.js';

const LONG = { name: 'TEXT', value: 'REAL', unit: 'TEXT', time: 'TIMESTAMP' };
const WIDE = { device: 'TEXT', temp: 'REAL', door: 'BOOLEAN', time: 'TIMESTAMP' };
const NOW = new SinceArrival(0);
const at = (seconds) => new Date(seconds * 1000);

const FRIDGE_JSON = '[{"bn":"fridge1:","bt":1700000000,"n":"temp","u":"Cel","v":4.5},{"n":"door","t":10,"vb":true}]';
const FRIDGE_CBOR = hex('82a5006474656d70016343656c02f944802168667269646765313a221a6553f100a30064646f6f7204f5060a');
const METER_CBOR = hex(`87a721781b75726e3a6465763a6f773a3130653230373361303130383030363a22fb41d303a15b0010622361412005
  0067766f6c7461676501615602fb405e066666666666a3006763757272656e74062402fb3ff3333333333333
  a3006763757272656e74062302fb3ff4cccccccccccda3006763757272656e74062202fb3ff6666666666666
  a3006763757272656e74062102f93e00a3006763757272656e74062002fb3ff999999999999a
  a3006763757272656e74060002fb3ffb333333333333`);

test.each([
  ['JSON', FRIDGE_JSON],
  ['JSON as bytes', Buffer.from(FRIDGE_JSON)],
  ['CBOR', FRIDGE_CBOR],
])('a pack in %s gives long rows or wide ones, as the stream asks', (_, pack) => {
  expect(decode(senml, LONG, [pack]).rows).toEqual([
    ['fridge1:temp', 4.5, 'Cel', at(1_700_000_000)],
    ['fridge1:door', true, null, at(1_700_000_010)],
  ]);
  expect(decode(senml, WIDE, [pack]).rows).toEqual([
    ['fridge1', 4.5, undefined, at(1_700_000_000)],
    ['fridge1', undefined, true, at(1_700_000_010)],
  ]);
});

test('base fields hold until they are set again, and small times count from now', () => {
  expect(
    decode(senml, LONG, ['[{"bn":"a","bu":"Cel","bv":20,"t":-60,"v":0.5},{"v":1},{"bn":"b","bv":0},{"v":1}]']).rows,
  ).toEqual([
    ['a', 20.5, 'Cel', new SinceArrival(-60_000)],
    ['a', 21, 'Cel', NOW],
    ['b', 1, 'Cel', NOW],
  ]);
});

test('the example of the RFC gives a row for each time, oldest first', () => {
  const { rows } = decode(senml, { voltage: 'REAL', current: 'REAL', time: 'TIMESTAMP' }, [METER_CBOR]);
  expect(rows).toEqual(
    [1.2, 1.3, 1.4, 1.5, 1.6, 1.7].map((current, index) => [
      index === 5 ? 120.1 : undefined,
      current,
      new Date(1_276_020_071_001 + index * 1000),
    ]),
  );
});

test.each([
  '[{"bn":"a/","n":"temp","v":1},{"n":"door","vb":false},{"bn":"b/","n":"temp","v":2}]',
  '[{"n":"a:temp","v":1},{"n":"b:temp","v":2},{"n":"a:door","vb":false}]',
  '[{"bn":"a/temp","v":1},{"bn":"a","n":":door","vb":false},{"bn":"b:temp","v":2}]',
])('each device in %s has its own row', (pack) => {
  expect(decode(senml, WIDE, [pack]).rows).toEqual([
    ['a', 1, false, NOW],
    ['b', 2, undefined, NOW],
  ]);
});

test('a name that comes twice loses neither value', () => {
  expect(decode(senml, { temp: 'REAL' }, ['[{"n":"temp","v":1},{"n":"temp","v":2}]']).rows).toEqual([[1], [2]]);
});

test('text, bytes and sums have columns of their own, and null is never the base value', () => {
  const packs = ['[{"n":"a","vs":"ok"},{"n":"a","bs":5,"s":2},{"n":"a","bv":20,"v":null}]', hex('81a20061610842fbff')];
  expect(decode(senml, { value: 'REAL', text: 'TEXT', sum: 'REAL' }, packs).rows).toEqual([
    [undefined, 'ok', undefined],
    [7, undefined, 7],
    [null, undefined, undefined],
    [undefined, '-_8', undefined],
  ]);
});

test.each([
  ['{"n":"temp"}', 1],
  ['{"v":1}', 1],
  ['{"n":"temp","v":1,"vb":true}', 1],
  ['{"n":"temp","v":1,"t":"noon"}', 1],
  ['{"n":"temp","v":1,"x_":1}', 0],
  ['{"bver":11}', 0],
  ['{"bt":"noon"}', 0],
  ['7', 0],
])('%s is rejected, which leaves %i other row', (record, count) => {
  const { rows, rejected } = decode(senml, WIDE, [`[${record},{"n":"temp","v":4,"other":1}]`]);
  expect([rows.length, rejected]).toEqual([count, ['bad-senml']]);
});

test('a pack with none of the values is no reading', () => {
  expect(decode(senml, WIDE, ['[{"bn":"a:","n":"rssi","v":1}]'])).toMatchObject({ rows: [], rejected: ['no-fields'] });
});

test.each([LONG, WIDE])('survives fuzzing (%#)', (fields) => {
  expectToSurviveFuzzing(() => openFormat(senml, fields), [FRIDGE_JSON, FRIDGE_CBOR, METER_CBOR]);
});
