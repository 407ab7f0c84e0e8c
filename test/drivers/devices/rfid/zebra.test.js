import { expect, test } from 'vitest';
import { zebra } from '../../../../drivers/devices/rfid/zebra.ts';
import { ZebraEmulator } from '../../../../drivers/emulators/zebra.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

const PLAIN =
  '{"data":{"antenna":1,"eventNum":0,"format":"epc","idHex":"e280699500007003a33462c4","peakRssi":-71,"reads":1},"timestamp":"2025-09-12T01:46:31.120+0000","type":"SIMPLE"}';
const NAMED =
  '{"type":"SIMPLE","timestamp":"2024-01-01T00:00:00.000+0000","data":{"MAC":"C4:7D:CC:FF:FF:FF","antenna":1,"eventNum":1,"format":"epc","idHex":"7EDA9038051002710002C0AE","peakRssi":-70,"reads":1}}';

const read = (...messages) => feed(openDevice(zebra), messages);

test('reads events, singly or in a list', () => {
  const rows = [
    { tag: 'E280699500007003A33462C4', rssi: -71, antenna: 1, time: '2025-09-12T01:46:31.120+0000', reader: null },
    {
      tag: '7EDA9038051002710002C0AE',
      rssi: -70,
      antenna: 1,
      time: '2024-01-01T00:00:00.000+0000',
      reader: 'C4:7D:CC:FF:FF:FF',
    },
  ];
  expect(read(PLAIN, NAMED)).toMatchObject({ rows, rejected: [] });
  expect(read(`[${PLAIN},${NAMED}]`)).toMatchObject({ rows, rejected: [] });
});

test('fields that are switched off are NULL', () => {
  expect(read('{"data":{"idHex":"0042"}}').rows).toEqual([
    { tag: '0042', rssi: null, antenna: null, time: null, reader: null },
  ]);
});

test('a heartbeat says whether the radio is on', () => {
  const emulator = new ZebraEmulator();
  const found = read(emulator.status(true, 0), '{"type":"gpi","data":{"pin":1}}', emulator.status(false, 0));
  expect(found.signs.map(([sign]) => sign)).toEqual(['idle', 'idle', 'offline']);
  expect(found).toMatchObject({ rows: [], rejected: [] });
});

test('the emulator writes what a reader does', () => {
  const seen = { tag: 'E280699500007003A33462C4', rssi: -71, antenna: 1, timeMs: 1_757_641_591_120 };
  expect(new ZebraEmulator().read(seen)).toBe(PLAIN);
  expect(read(new ZebraEmulator('dock').read(seen)).rows[0].reader).toBe('dock');
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(zebra), [PLAIN, `[${NAMED}]`]);
});
