import { expect, test } from 'vitest';
import { bGeigie, checksumOf } from '../../../../drivers/devices/radiation/bgeigie.ts';
import { BGeigieEmulator } from '../../../../drivers/emulators/bgeigie.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

const FLIGHT = '$BNRDD,204,2012-09-20T23:08:52Z,1097,100,372600,A,5737.5154,N,12243.5482,E,11801.60,A,177,6*7F';

const read = (...lines) => feed(openDevice(bGeigie), lines);
const near = (degrees) => expect.closeTo(degrees, 4);

/** The sentence above with a change, and a checksum to match. */
function changed(old, replacement) {
  const body = FLIGHT.slice(1, -3).replace(old, replacement);
  return `$${body}*${checksumOf(body).toString(16).padStart(2, '0')}`;
}

test.each([
  [FLIGHT, { device: '204', time: '2012-09-20T23:08:52Z', cpm: 1097, counts: 100, usvh: expect.closeTo(3.28) }],
  [FLIGHT, { lat: near(57.62526), lon: near(122.7258), valid: true }],
  [
    '$BMRDD,028,2011-12-08T18:17:41Z,39,1,97,A,4141.8347,N,07355.3557,W,640.1,A,1.4,1*49',
    { device: '028', cpm: 39, lat: near(41.69725), lon: near(-73.9226) },
  ],
  ['$BMRDD,153,2015-02-25T20:52:06Z,40,4,40,V,,,,,,V,,0*60', { cpm: 40, lat: null, lon: null, valid: false }],
  [
    '$BNRDD,5002,2000-01-01T00:00:00Z,67,5,53857,A,0000.0000,N,0000.0000,E,231.0,V,15,132*5B',
    { cpm: 67, time: null, lat: null, lon: null, valid: true },
  ],
  [changed('12243.5482', '445.6503'), { lon: near(4.76084) }],
  [changed('N,12243.5482,E', 'S,-8312.4727,W'), { lat: near(-57.62526), lon: near(-83.20788) }],
  [changed('12243.5482', '12243.42949611801.60'), { cpm: 1097, lat: null, lon: null }],
  [changed('BNRDD', 'CZRA1'), { usvh: 1097 / 328.5 }],
  ...['BGRDD', 'BNXRDD', 'PNTDD', 'CZRDD'].map((header) => [changed('BNRDD', header), { cpm: 1097 }]),
])('reads %s', (line, row) => {
  expect(read(line)).toMatchObject({ rows: [row], rejected: [] });
});

test.each([
  ['$BNRDD,2709,2016-09-20T04:09:17Z,42,2,3423,A,5147.9350,N,00010>5185,U,84.10,A,10,83*79', 'bad-field'],
  [changed('1097', ''), 'bad-field'],
  [changed('5737', '5777'), 'bad-field'],
  [changed('5737', '9137'), 'bad-field'],
  [changed(/,A,5737.*/, ''), 'bad-field'],
  [changed('BNRDD', 'GPGGA'), 'unknown-sentence'],
  [FLIGHT.replace('1097', '1096'), 'checksum'],
  [FLIGHT.slice(0, -1), 'cut-line'],
  [FLIGHT.slice(9), 'bad-line'],
])('rejects %s as %s', (line, reason) => {
  expect(read(line)).toMatchObject({ rows: [], rejected: [reason] });
});

test('comments and status sentences are neither readings nor faults', () => {
  const found = read('# NEW LOG', `# ${FLIGHT}`, changed('BNRDD', 'BNXSTS'));
  expect(found).toMatchObject({ rows: [], rejected: [], signs: [['idle', undefined]] });
});

test('a damaged line ending costs nothing', () => {
  const found = read(`${FLIGHT}-`, `*${FLIGHT}`, `${FLIGHT}${FLIGHT}`, `# deadtime=on${FLIGHT}`);
  expect([found.rows.length, found.rejected]).toEqual([5, []]);
});

test('a sentence that is cut anywhere costs only itself', () => {
  for (let offset = 1; offset < FLIGHT.length; offset++) {
    const found = read(`${FLIGHT.slice(0, offset)}\u00fe\0${FLIGHT}`);
    expect(found).toMatchObject({ rows: [{ cpm: 1097 }], rejected: ['cut-line'] });
  }
});

test('the emulator warms up for a minute, and its places read back', () => {
  const emulator = new BGeigieEmulator('007');
  const place = { lat: -33.999_999_99, lon: 4.5 };
  const lines = Array.from({ length: 13 }, (_, step) => emulator.sentence(2, 1.7e12, step > 0 ? place : undefined));
  const { rows } = feed(openDevice(bGeigie, { cpmPerUsvh: 100 }), lines);
  expect([rows[0], rows[10], rows[12]]).toMatchObject([
    { device: '007', cpm: 2, lat: null, valid: false },
    { cpm: 22, valid: false },
    { cpm: 24, usvh: 0.24, lat: -34, lon: 4.5, valid: true },
  ]);
});

test('it survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(bGeigie), [FLIGHT], { asText: true });
});
