import { expect, test } from 'vitest';
import { crc16, encodeRequest, withCrc } from '../../../../drivers/devices/modbus/frames.ts';
import { modbus } from '../../../../drivers/devices/modbus/modbus.ts';
import { xyMd02 } from '../../../../drivers/devices/modbus/xy-md02.ts';
import { XyMd02Emulator } from '../../../../drivers/emulators/modbus.ts';
import { everyCut, expectToSurviveFuzzing, feed, hex, openDevice } from '../../../support/decode.js';

const BOTH = '01 04 00 01 00 02 20 0B';
const WARM = '01 04 04 01 31 02 22 2A CE';
const COLD = '01 04 04 FF 33 02 22 BA E6';

function read(chunks, settings) {
  const found = feed(openDevice(xyMd02, settings), chunks);
  return { ...found, rows: found.rows.map(({ address, temp, humidity }) => [address, temp, humidity]) };
}

test('the CRC has its published check value', () => {
  expect(crc16(Buffer.from('123456789'))).toBe(0x4b37);
});

test.each([
  [BOTH, WARM, 30.5, 54.6],
  [BOTH, COLD, -20.5, 54.6],
  ['01 04 00 01 00 01 60 0A', '01 04 02 01 31 79 74', 30.5, null],
  ['01 04 00 02 00 01 90 0A', '01 04 02 02 22 38 49', null, 54.6],
])('%s is answered by %s', (request, reply, temp, humidity) => {
  expect(read([hex(request + reply)])).toMatchObject({ rows: [[1, temp, humidity]], rejected: [] });
  const probe = new XyMd02Emulator();
  probe.measure(temp ?? 0, humidity ?? 0);
  expect(probe.answer(hex(request))).toEqual(hex(reply));
});

test('a holding register is a field only if the map has it', () => {
  const [request, reply] = [hex('01 03 01 01 00 01 D4 36'), hex('01 03 02 00 01 79 84')];
  expect(new XyMd02Emulator().answer(request)).toEqual(reply);
  expect(read([request, reply])).toMatchObject({ rows: [], rejected: [], signs: [['idle', undefined]] });
  const opened = openDevice(modbus, { registers: { own: { register: '0x0101' } } });
  expect(feed(opened, [request, reply]).rows).toEqual([{ address: 1, sensor: 1, own: 1 }]);
});

test.each([
  [4, '01 84 02 C2 C1'],
  [3, '01 83 02 C0 F1'],
])('a bad register with function %i is an exception', (code, reply) => {
  expect(new XyMd02Emulator().answer(encodeRequest(1, { function: code, first: 9, count: 1 }))).toEqual(hex(reply));
  expect(read([hex(reply)])).toMatchObject({ rows: [], rejected: ['exception'] });
});

test('registers that were asked for singly make one reading', () => {
  const round = hex('01 04 00 01 00 01 60 0A  01 04 02 01 31 79 74  01 04 00 02 00 01 90 0A  01 04 02 02 22 38 49');
  expect(read([round, round]).rows).toEqual(new Array(2).fill([1, 30.5, 54.6]));
});

test('frames are found among noise and damage, wherever the bytes are cut', () => {
  const bytes = hex(`FF 13 FE ${BOTH} 00 ${WARM} 01 04 04 01 31 02 23 2A CE ${COLD} 07 03 F0 ${WARM} 01 04`);
  for (const chunks of everyCut(bytes)) {
    const { rows, rejected } = read(chunks);
    expect(rows.map(([, temp]) => temp)).toEqual([30.5, -20.5, 30.5]);
    expect(rejected).toEqual(['noise', 'bad-crc', expect.any(String), 'cut-frame']);
  }
});

test('a capture may hold any address, unless some are listed', () => {
  const chunks = [withCrc([7, 4, 4, 0, 10, 0, 20]), hex(WARM)];
  expect(read(chunks).rows.map(([address]) => address)).toEqual([7, 1]);
  expect(read(chunks, { addresses: 7 }).rows).toEqual([[7, 1, 2]]);
});

test('with no requests, replies that look alike are not guessed at', () => {
  const opened = openDevice(modbus, { function: 4, registers: { a: { register: 1 }, b: { register: 5 } } });
  expect(feed(opened, [hex('01 04 02 01 31 79 74')])).toMatchObject({ rows: [], rejected: ['stray-reply'] });
});

test('a request with a zero after it is not taken for the reply that it spells', () => {
  const opened = openDevice(modbus, { registers: { energy: { register: 0x0400, type: 'uint32' } } });
  const request = encodeRequest(1, { function: 3, first: 0x0400, count: 2 });
  const { rows } = feed(opened, [request, hex('00'), withCrc([1, 3, 4, 0, 0, 0, 9])]);
  expect(rows).toMatchObject([{ energy: 9 }]);
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(xyMd02), [BOTH + WARM, COLD, '01 84 02 C2 C1'].map(hex));
});
