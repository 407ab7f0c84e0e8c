import { expect, test } from 'vitest';
import { mightyOhm } from '../../../../drivers/devices/radiation/mightyohm.ts';
import { MightyOhmEmulator } from '../../../../drivers/emulators/mightyohm.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

function read(...lines) {
  const found = feed(openDevice(mightyOhm), lines);
  return { ...found, rows: found.rows.map(Object.values) };
}

test.each([
  ['CPS, 0, CPM, 13, uSv/hr, 0.07, SLOW', [0, 13, 0.07, 'SLOW']],
  ['CPS, 22, CPM, 1260, uSv/hr, 7.18, FAST', [22, 1260, 7.18, 'FAST']],
  ['CPS, 300, CPM, 18000, uSv/hr, 102.60, INST', [300, 18000, 102.6, 'INST']],
  ['CPS, 1, CPM, 20, uSv/hr, 0.11', [1, 20, 0.11, null]],
  ['CPS, 1, CPM, 20, uSv/hr, 0.11, SLOW, 402V', [1, 20, 0.11, 'SLOW']],
])('reads %s', (line, values) => {
  expect(read(line)).toMatchObject({ rows: [values], rejected: [] });
});

test.each([
  '13, uSv/hr, 0.07, SLOW',
  'CPS, 22, CPM, 1260, uSv/hr, 7',
  'CPS, 70000, CPM, 1, uSv/hr, 0.00',
  'CPS, -1, CPM, 1, uSv/hr, 0.00',
])('rejects %s', (line) => {
  expect(read(line)).toMatchObject({ rows: [], rejected: ['bad-line'] });
});

test('a line that runs into the next costs only itself', () => {
  expect(read('CPS, 2, CPCPS, 3, CPM, 20, uSv/hr, 0.11, SLOW')).toMatchObject({
    rows: [[3, 20, 0.11, 'SLOW']],
    rejected: ['bad-line'],
  });
});

test('the banner is news of a restart, not a fault', () => {
  expect(read('mightyohm.com Geiger Counter 1.00')).toMatchObject({
    rows: [],
    rejected: [],
    warnings: [expect.stringContaining('restarted')],
  });
});

test('the emulator changes mode as the firmware does', () => {
  const emulator = new MightyOhmEmulator();
  expect([13, 92, 300].map((pulses) => emulator.second(pulses))).toEqual([
    'CPS, 13, CPM, 13, uSv/hr, 0.07, SLOW\r\n',
    'CPS, 92, CPM, 1260, uSv/hr, 7.18, FAST\r\n',
    'CPS, 300, CPM, 18000, uSv/hr, 102.60, INST\r\n',
  ]);
});

test.each([
  [{ cpmPerUsvh: 100 }, 1260, 12.6],
  [{ deadTime: '190us' }, 1265.05, 7.21],
])('with %j the dose is worked out anew, and cps stays raw', (settings, cpm, usvh) => {
  const { rows } = feed(openDevice(mightyOhm, settings), ['CPS, 22, CPM, 1260, uSv/hr, 7.18, FAST']);
  expect(rows).toMatchObject([{ cps: 22, cpm: expect.closeTo(cpm), usvh: expect.closeTo(usvh) }]);
});

test('a line that is cut anywhere gives its own values or none', () => {
  const line = 'CPS, 22, CPM, 1260, uSv/hr, 7.18, FAST';
  for (let offset = 1; offset < line.length; offset++) {
    const { rows } = read(`${line.slice(0, offset)}\u00fe\0${line}`, line.slice(0, offset), line.slice(offset));
    expect(new Set(rows.map((row) => row.slice(0, 3).join()))).toEqual(new Set(['22,1260,7.18']));
  }
});

test('it survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(mightyOhm), ['CPS, 22, CPM, 1260, uSv/hr, 7.18, FAST'], { asText: true });
});
