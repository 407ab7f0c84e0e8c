import { expect, test } from 'vitest';
import { impinj } from '../../../../drivers/devices/rfid/impinj.ts';
import { ImpinjEmulator } from '../../../../drivers/emulators/impinj.ts';
import { expectToSurviveFuzzing, feed, openDevice } from '../../../support/decode.js';

const EXAMPLES = [
  [
    '{"timestamp":"2025-05-17T16:03:13.944189383Z","eventType":"tagInventory","tagInventoryEvent":{"epc":"4oARkaUDAGXybMv_","antennaPort":1,"peakRssiCdbm":-7300,"frequency":919750,"transmitPowerCdbm":3000}}',
    { tag: 'E2801191A5030065F26CCBFF', rssi: -73, antenna: 1, time: '2025-05-17T16:03:13.944189383Z', reader: null },
  ],
  [
    '{"timestamp":"2026-02-26T17:13:37.432087177Z","eventType":"tagInventory","tagInventoryEvent":{"epc":"ikUCJA==","antennaPort":3,"peakRssiCdbm":-7400,"frequency":866900,"transmitPowerCdbm":3150}}',
    { tag: '8A450224', rssi: -74, antenna: 3 },
  ],
  [
    '{"timestamp":"2024-01-01T00:00:00.000Z","hostname":"impinj-01-23-45","eventType":"tagInventory","tagInventoryEvent":{"epc":"ftqQOAUQAnEAAsCu","epcHex":"7EDA9038051002710002C0AE","tid":"4oARcCAAFM2bWgjs","tidHex":"E2801170200014CD9B5A08EC","pc":"NAA=","antennaPort":1,"peakRssiCdbm":-7000,"frequency":927250,"lastSeenTime":"2024-01-01T00:00:00.000Z","phaseAngle":69.0}}',
    { tag: '7EDA9038051002710002C0AE', rssi: -70, antenna: 1, reader: 'impinj-01-23-45' },
  ],
  ['{"tagInventoryEvent":{"epcHex":"8a450224"}}', { tag: '8A450224', rssi: null, antenna: null, time: null }],
];

const read = (...messages) => feed(openDevice(impinj), messages);

test.each(EXAMPLES)('reads example %#', (message, row) => {
  expect(read(message)).toMatchObject({ rows: [row], rejected: [] });
});

test.each([{}, { epc: '' }, { epc: 'ik!UCJA==' }, { epc: 'ikUCJ' }, { epc: 7 }, { epcHex: 'tag' }])(
  'rejects %j',
  (members) => {
    const message = JSON.stringify({ eventType: 'tagInventory', tagInventoryEvent: members });
    expect(read(message)).toMatchObject({ rows: [], rejected: ['bad-tag'] });
  },
);

test('what the emulator sees is what is read', () => {
  const emulator = new ImpinjEmulator('r1');
  const seen = { tag: 'FBFF0224', rssi: -61.5, antenna: 2, timeMs: 1500 };
  expect(read(emulator.status(true, 0), emulator.read(seen), emulator.status(false, 2000))).toMatchObject({
    rows: [{ tag: 'FBFF0224', rssi: -61.5, antenna: 2, time: '1970-01-01T00:00:01.500000000Z', reader: 'r1' }],
    signs: [
      ['idle', 'r1'],
      ['offline', 'r1'],
    ],
  });
});

test('survives fuzzing', () => {
  const messages = EXAMPLES.map(([message]) => message);
  expectToSurviveFuzzing(() => openDevice(impinj), messages);
});
