import { expect, test } from 'vitest';
import { ds18b20 } from '../../../../drivers/devices/temperature/ds18b20.ts';
import { Ds18b20Emulator } from '../../../../drivers/emulators/ds18b20.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';
import { folderWith, parseLines, weir } from '../../../support/process.js';

const [PROBE, OTHER] = ['28-0316a2795bff', '10-000802b4e1a7'];
const WARM = '72 01 4b 46 7f ff 0e 10 57 : crc=57 YES\n72 01 4b 46 7f ff 0e 10 57 t=23125\n';
const COLD = '5e ff 4b 46 7f ff 02 10 b6 : crc=b6 YES\n5e ff 4b 46 7f ff 02 10 b6 t=-10125\n';
const ABSENT = 'ff ff ff ff ff ff ff ff ff : crc=c9 NO\n8c 01 4b 46 7f ff 04 10 2e t=-62\n';
const RESET = '50 05 4b 46 7f ff 0c 10 1c : crc=1c YES\n50 05 4b 46 7f ff 0c 10 1c t=85000\n';

const linesOf = (file, probe = PROBE) => file.match(/.+/g).map((line) => [probe, line]);
const read = (file, probe) => feed(openDevice(ds18b20), linesOf(file, probe));
const measured = (celsius) => new Ds18b20Emulator().measure(celsius);

test.each([[23.125, WARM], [-10.125, COLD], ...[85, 0, -55, 125, -0.062].map((temp) => [temp, measured(temp)])])(
  'reads a true %d',
  (temp, file) => {
    expect(read(file)).toMatchObject({ rows: [{ sensor: PROBE, temp }], rejected: [] });
  },
);

test.each([
  ['checksum', ABSENT],
  ['power-on', RESET],
  ['bus-fault', new Ds18b20Emulator().shortedBus()],
  ['out-of-range', measured(127.9375)],
  ['bad-line', WARM.split('\n')[0]],
  ['bad-line', WARM.split('\n')[1]],
  ['too-long', '0'.repeat(1000)],
])('rejects as %s', (reason, file) => {
  expect(read(file)).toMatchObject({ rows: [], rejected: [reason] });
});

test("a thermocouple may pass the chip's range", () => {
  expect(read(measured(400), '3b-000000183368').rows).toMatchObject([{ temp: 400 }]);
});

test("one probe's verdict does not vouch for another's measurement", () => {
  expect(feed(openDevice(ds18b20), [linesOf(WARM)[0], linesOf(ABSENT, OTHER)[1]]).rows).toEqual([]);
});

test('the emulator writes the files that Linux does', () => {
  const probe = new Ds18b20Emulator();
  expect([probe.measure(23.125), probe.measure(-10.125), probe.powerOn()]).toEqual([WARM, COLD, RESET]);
  probe.measure(24.75);
  expect(probe.noAnswer()).toBe(ABSENT);
});

test('a bad read that is cut at any offset gives no reading, and costs the next nothing', () => {
  for (const file of [ABSENT, RESET]) {
    for (let offset = 1; offset < file.indexOf('t=') + 2; offset++)
      expect(read(`${file.slice(0, offset)}\n\xfe noise\n${WARM}`).rows).toEqual([{ sensor: PROBE, temp: 23.125 }]);
  }
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(ds18b20), linesOf(WARM + RESET + COLD), { asText: true });
});

test.each([
  ['grep', (probe, file) => file.replace(/.+/g, `/sys/bus/w1/devices/${probe}/w1_slave:$&`), [PROBE, OTHER]],
  ['tail', (probe, file) => `==> ${probe}/w1_slave <==\n${file}\n`, [PROBE, OTHER]],
  ['cat', (_, file) => file, [null, null]],
])('replays what %s captured', async (_, capture, sensors) => {
  const folder = folderWith({
    'q.sql': 'CREATE STREAM R (sensor TEXT, temp REAL); CREATE STREAM copy AS SELECT * FROM R',
    capture: capture(PROBE, WARM) + capture(PROBE, RESET) + capture(OTHER, COLD),
  });
  const { stdout, stderr } = await weir(['replay', 'q.sql', '--input', 'R=capture', '--decode', 'R=ds18b20'], folder);
  expect(parseLines(stdout).map(({ row }) => row)).toEqual([
    { sensor: sensors[0], temp: 23.125 },
    { sensor: sensors[1], temp: -10.125 },
  ]);
  expect(stderr).toContain('1 rejected (1 power-on)');
});
