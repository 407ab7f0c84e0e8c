import { expect, test } from 'vitest';
import { formatOfDevice } from '../../../../drivers/devices/device.ts';
import { radPro } from '../../../../drivers/devices/radiation/radpro.ts';
import { ratesOf, TUBE_SETTINGS } from '../../../../drivers/devices/radiation/tube.ts';
import { decode } from '../../../support/decode.js';

test('2467 CPM at 120 µs is 2479.2', () => {
  const tube = TUBE_SETTINGS.parse({ cpmPerUsvh: '153.8', deadTime: '120us' });
  expect(ratesOf(2467, tube)).toEqual({ cpm: expect.closeTo(2479.2, 1), usvh: expect.closeTo(16.12) });
});

test('a saturated tube reads ten times its count, never infinite or negative', () => {
  expect([500_000, 600_000].map((cpm) => ratesOf(cpm, { deadTime: 0.12 }).cpm)).toEqual([5e6, 6e6]);
});

test.each([
  [{ cpmPerUsvh: 0.0065 }, /1 divided by it/],
  [{ deadTime: 120 }, /120us/],
  [{ deadTime: '120ms' }, /120us/],
])('refuses %j', (settings, hint) => {
  expect(() => TUBE_SETTINGS.parse(settings)).toThrow(hint);
});

test.each([
  ['INT', 143],
  ['REAL', 142.857],
])('a rate fits a column of type %s', (type, cpm) => {
  expect(decode(formatOfDevice(radPro, {}).createDecoder, { CPM: type }, ['OK 142.857']).rows).toEqual([[cpm]]);
});
