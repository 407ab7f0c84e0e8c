import fc from 'fast-check';
import { expect, test } from 'vitest';
import { modbus } from '../../../../drivers/devices/modbus/modbus.ts';
import { xyMd02 } from '../../../../drivers/devices/modbus/xy-md02.ts';
import { ModbusEmulator, XyMd02Emulator } from '../../../../drivers/emulators/modbus.ts';
import { damagedFrames, everyCut, hex, openDevice, talkTo } from '../../../support/decode.js';

const REQUEST = hex('01 04 00 01 00 02 20 0B');
const REPLY = hex('01 04 04 01 31 02 22 2A CE');
const READING = { address: 1, sensor: 1, temp: 30.5, temperature: 30.5, humidity: 54.6 };

const busOf = (devices) => (request) => devices.map((device) => device.answer(request));
const rowsFrom = ({ found }, address) => found.rows.filter((row) => row.address === address);

function probeAt(address) {
  const probe = new XyMd02Emulator(address);
  probe.measure(address, 50);
  return probe;
}

test('a bare probe is asked once a second, without drifting', async () => {
  const talk = talkTo(openDevice(xyMd02), () => [REPLY]);
  await talk.clock.pass(60_000);
  expect(talk.sent).toEqual(new Array(60).fill(REQUEST));
  expect(talk.found).toMatchObject({ rows: new Array(60).fill(READING), rejected: [], warnings: [] });
});

test.each([
  ['alone', '', []],
  ['after an echo and a stray zero', `${REQUEST.toString('hex')} 00`, []],
  ['after noise', 'FF 00 FE', ['noise']],
  ['after what looks like the start of a long frame', '01 04 F0', ['cut-frame']],
  ["after another address's reply", '02 04 04 00 01 00 02 18 85', ['stray-reply']],
])('a reply is read %s, wherever it is cut', async (_, before, rejected) => {
  for (const pieces of everyCut(Buffer.concat([hex(before), REPLY]))) {
    const talk = talkTo(openDevice(xyMd02, { every: '1m' }), () => pieces);
    await talk.clock.pass(2000);
    expect(talk.found).toMatchObject({ rows: [READING], rejected });
  }
});

test.each([
  ['bad-crc', '01 04 04 01 31 02 23 2A CE'],
  ['exception', '01 84 02 C2 C1'],
  ['no-answer', ''],
  ['no-answer', REQUEST.toString('hex')],
])('one %s costs one reading', async (reason, bad) => {
  const replies = [REPLY, hex(bad)];
  const talk = talkTo(openDevice(xyMd02), () => [replies.shift() ?? REPLY]);
  await talk.clock.pass(3500);
  expect(talk.found).toMatchObject({ rows: new Array(3).fill(READING), rejected: [reason], warnings: [] });
});

test('dead addresses are reported, cost the live one little, and are heard when they return', async () => {
  const devices = [probeAt(3)];
  const talk = talkTo(openDevice(xyMd02, { addresses: [1, 2, 3, 4, 5] }), busOf(devices));
  await talk.clock.pass(10_000);
  expect(talk.found.warnings.map((warning) => warning.split(';')[0])).toEqual(
    [1, 2, 4, 5].map((address) => `address ${address} is not answering`),
  );
  const before = rowsFrom(talk, 3).length;
  await talk.clock.pass(60_000);
  expect(rowsFrom(talk, 3).length - before).toBeGreaterThanOrEqual(57);
  expect(new Set(talk.found.rejected)).toEqual(new Set(['no-answer']));

  devices.push(probeAt(5));
  await talk.clock.pass(25_000);
  expect(talk.found.warnings.slice(4)).toEqual(['address 5 answers again']);
  expect([rowsFrom(talk, 5)[0].temp, talk.gaveUp]).toEqual([5, undefined]);
});

test('with time to spare, every dead address is tried in every round', async () => {
  const talk = talkTo(openDevice(xyMd02, { addresses: [1, 2, 3], every: '10s' }), busOf([probeAt(3)]));
  await talk.clock.pass(50_000);
  expect([rowsFrom(talk, 3).length, talk.found.rejected.length]).toEqual([5, 10]);
});

test('a bus on which nothing answers is given up', async () => {
  const talk = talkTo(openDevice(xyMd02), () => []);
  await talk.clock.pass(6000);
  expect([talk.sent.length, talk.gaveUp]).toEqual([5, expect.stringContaining('nothing on the bus answers')]);
});

test('a refused register leaves its own field NULL, and each kind of device has its own map', async () => {
  const meter = new ModbusEmulator(9);
  meter.set(3, 0, [0x4366, 0x199a]);
  meter.set(1, 0, [0, 0, 0, 0, 0, 0, 0, 0, 1]);
  const registers = {
    volts: { register: 0, type: 'float32' },
    amps: { register: 50 },
    ...Object.fromEntries([7, 8].map((register) => [`relay${register}`, { register, function: 1 }])),
  };
  const talk = talkTo(openDevice(xyMd02, { also: [{ addresses: 9, registers }] }), busOf([probeAt(1), meter]));
  await talk.clock.pass(900);
  expect(talk.found).toMatchObject({
    rows: [
      { address: 1, temp: 1, volts: null },
      { address: 9, temp: null, volts: 230.1, amps: null, relay7: false, relay8: true },
    ],
    rejected: ['exception'],
  });
  await talk.clock.pass(5000);
  expect(talk.found.warnings).toEqual([expect.stringMatching(/^address 9, asked for register 50 .* no such register/)]);
});

test('a late reply is never taken for that of other registers', async () => {
  const device = new ModbusEmulator();
  device.set(3, 0, [111, 0, 222]);
  const settings = { registers: { a: { register: 0 }, b: { register: 2 } }, every: '100ms', timeout: '200ms' };
  const delays = fc.array(fc.oneof(fc.constant(5), fc.integer({ min: 1, max: 390 })), { maxLength: 12 });
  const property = fc.asyncProperty(delays, async (delaysMs) => {
    const left = [...delaysMs];
    const talk = talkTo(openDevice(modbus, settings), (request) => {
      const reply = device.answer(request);
      talk.clock.after(left.shift() ?? 5, () => talk.receive(reply));
      return [];
    });
    await talk.clock.pass(5000);
    expect(talk.found.rows.filter(({ a, b }) => (a ?? 111) !== 111 || (b ?? 222) !== 222)).toEqual([]);
    if (talk.gaveUp === undefined) expect(talk.found.rows.at(-1)).toMatchObject({ a: 111, b: 222 });
  });
  await fc.assert(property, { seed: 4, numRuns: 60 });
});

test('damaged replies and floods give no wrong reading, and polling goes on', async () => {
  const replies = fc.sample(damagedFrames([REPLY]), { seed: 4, numRuns: 200 });
  replies.push(Buffer.alloc(20_000, hex('01 04 FA')));
  const talk = talkTo(openDevice(xyMd02), () => [(talk.sent.length % 2 === 0 && replies.shift()) || REPLY]);
  await talk.clock.pass(450_000);
  expect([replies.length, talk.gaveUp]).toEqual([0, undefined]);
  expect(talk.found.rows.length).toBeGreaterThan(200);
  expect(new Set(talk.found.rows.map(({ temp, humidity }) => `${temp} ${humidity}`))).toEqual(new Set(['30.5 54.6']));
});
