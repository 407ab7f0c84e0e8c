import { expect, test } from 'vitest';
import { SinceArrival } from '../../../drivers/formats/decoder.ts';
import { createInfluxDecoder } from '../../../drivers/formats/influx.ts';
import { expectToSurviveFuzzing, feed, openFormat } from '../../support/decode.js';

const TIME = new Date('2023-11-14T22:13:20Z');

function open(names, settings = {}) {
  const fields = Object.fromEntries(names.map((name) => [name, 'TEXT']));
  return openFormat((wanted, readings) => createInfluxDecoder(wanted, readings, settings), fields);
}

const POINTS = [
  [
    'temp,site=lab,probe=28-01 value=21.5 1700000000000000000',
    { site: 'lab', probe: '28-01', value: 21.5, temp: 21.5, time: TIME },
  ],
  [
    String.raw`geiger,room=cold\ store cpm=18i,usv=0.10,ok=t`,
    { room: 'cold store', cpm: 18, usv: 0.1, ok: true, time: new SinceArrival(0) },
  ],
  [
    String.raw`rfid epc="3074,A \"x\"",rssi=-61i 1700000000123456789`,
    { epc: '3074,A "x"', rssi: -61, time: new Date(1_700_000_000_123) },
  ],
  [
    String.raw`a\,b\ c=d,k\=\ \,=v\=\ \,"q" f\=\ \,="\\ = \n"`,
    { measurement: 'a,b c=d', 'k= ,': 'v= ,"q"', 'f= ,': '\\ = \\n' },
  ],
  [
    String.raw`m,path=C:\tmp a=-1.2e+78,b=18446744073709551615u,c=FALSE,d="",e=nan`,
    { path: 'C:\\tmp', a: -1.2e78, b: 2n ** 64n - 1n, c: false, d: '', e: Number.NaN },
  ],
];

test.each(POINTS)('reads %s', (line, row) => {
  expect(feed(open(Object.keys(row)), [line])).toMatchObject({ rows: [Object.values(row)], rejected: [] });
});

test.each([
  ['1700000000', undefined, TIME],
  ['1700000000000', undefined, TIME],
  ['1700000000000000', undefined, TIME],
  ['1700000000999999999', undefined, new Date(1_700_000_000_999)],
  ['5000000', undefined, new Date(5)],
  ['1700000000', 'ns', new Date(1700)],
  ['5000', 'us', new Date(5)],
  ['5', 'ms', new Date(5)],
  ['-5', 's', new Date(-5000)],
  ['5', 'm', new Date(300_000)],
  ['5', 'h', new Date(18_000_000)],
])('the timestamp %s with precision %s', (timestamp, precision, time) => {
  expect(feed(open(['a', 'time'], { precision }), [`m a=1 ${timestamp}`]).rows).toEqual([[1, time]]);
});

test.each([
  'm',
  'm,a=1',
  'm,t= a=1',
  'm a=',
  'm a=1,',
  'm a=warm',
  'm a="x',
  'm a="x"y',
  'm a=-1u',
  'm a=1.5i',
  'm a=1 noon',
  'm a=1 1 2',
])('rejects %s', (line) => {
  expect(feed(open(['a']), [line])).toMatchObject({ rows: [], rejected: ['bad-line'] });
});

test('comments, other measurements and points with none of the values give no row', () => {
  const lines = ['# m a=1', 'cpu,site=x a=1', 'm,site=x b=1', 'm,site=x a=2'];
  expect(feed(open(['site', 'a'], { measurement: 'm' }), lines)).toMatchObject({
    rows: [['x', 2]],
    rejected: ['other-measurement', 'no-fields'],
  });
});

test('a column named field asks for a row for each', () => {
  expect(feed(open(['site', 'field', 'value']), ['m,site=x a=1,b=2']).rows).toEqual([
    ['x', 'a', 1],
    ['x', 'b', 2],
  ]);
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(
    () => open(['value', 'cpm', 'time']),
    POINTS.map(([line]) => line),
    { asText: true },
  );
});
