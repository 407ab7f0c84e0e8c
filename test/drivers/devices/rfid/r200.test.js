import { expect, test } from 'vitest';
import { frameOf, r200 } from '../../../../drivers/devices/rfid/r200.ts';
import { R200Emulator } from '../../../../drivers/emulators/r200.ts';
import { everyCut, expectToSurviveFuzzing, feed, hex, openDevice, talkTo } from '../../../support/decode.js';

const EXAMPLES = [
  ['30751FEB705C5904E3D50D70', -55, hex('AA 02 22 00 11 C9 34 00 30 75 1F EB 70 5C 59 04 E3 D5 0D 70 3A 76 EF DD')],
  ['E28068900000500E88C6A4A7', -57, hex('AA 02 22 00 11 C7 30 00 E2 80 68 90 00 00 50 0E 88 C6 A4 A7 11 9B 29 DD')],
  ['3074257BF7194E40007E7EBB', -69, hex('BB 02 22 00 11 BB 30 00 30 74 25 7B F7 19 4E 40 00 7E 7E BB 79 83 B5 7E')],
];
const FRAMES = EXAMPLES.map((example) => example.at(-1));
const TAGS = EXAMPLES.map(([tag, rssi]) => ({ tag, rssi }));
const REQUESTS = { aa: 'aa0022000022dd', bb: 'bb00220000227e' };

const read = (...chunks) => feed(openDevice(r200), chunks);
const sentIn = (talk) => talk.sent.map((bytes) => bytes.toString('hex'));

function roundOf(tags, head) {
  return Buffer.from(Object.assign(new R200Emulator(head), { tags }).round());
}

test.each(EXAMPLES)('reads %s', (tag, rssi, frame) => {
  expect(read(frame)).toMatchObject({ rows: [{ tag, rssi }], rejected: [] });
});

test('the emulator writes what a module does', () => {
  expect([roundOf([TAGS[1]], 0xaa), roundOf([TAGS[2]], 0xbb)]).toEqual(FRAMES.slice(1));
});

test('EPCs have any length', () => {
  const tags = ['0042', 'AB'.repeat(62)].map((tag) => ({ tag, rssi: -40 }));
  expect(read(roundOf(tags)).rows).toEqual(tags);
});

test.each([
  'BB 01 FF 00 01 15 16 7E',
  'BB 01 03 00 0B 00 4D 31 30 30 20 56 31 2E 30 30 22 7E',
  'BB 01 28 00 01 00 2A 7E',
  'BB 01 B7 00 02 07 D0 91 7E',
  'BB 01 B6 00 01 00 B8 7E',
])('%s is a sign of life', (frame) => {
  expect(read(hex(frame))).toMatchObject({ rows: [], rejected: [], signs: [['idle', undefined]] });
});

test.each([
  ['bad-checksum', hex('BB 01 FF 00 01 15 17 7E')],
  ['bad-checksum', frameOf(0xaa, 2, 0x22, hex('C7 30 00 80 E2 68 90 00 00 50 0E 88 C6 A4 A7 11 9B'))],
  ['bad-frame', hex('BB 01 FF 00 01 15 16 DD')],
  ['bad-tag', frameOf(0xaa, 2, 0x22, [0xc7])],
  ['reader-error', hex('BB 01 FF 00 01 20 21 7E')],
  ['noise', hex('BB 02 22 FF FF')],
])('rejects a %s', (reason, frame) => {
  expect(read(frame)).toMatchObject({ rows: [], rejected: [reason], signs: [] });
});

test('frames are found among noise and false heads, however they are cut', () => {
  const bytes = Buffer.concat(FRAMES.flatMap((frame) => [hex('7E AA 02 22 00 40'), frame.subarray(0, 9), frame]));
  for (const chunks of everyCut(bytes)) {
    const { rows, rejected } = read(...chunks);
    expect([rows, rejected.length]).toEqual([TAGS, 3]);
  }
});

test.each(Object.keys(REQUESTS))('finds the %s variant, and asks for nothing but inventory', async (variant) => {
  const module = new R200Emulator(Number.parseInt(variant, 16));
  const talk = talkTo(openDevice(r200), (bytes) => [...module.answer(bytes)].map((byte) => Uint8Array.of(byte)));
  await talk.clock.pass(1000);
  expect(talk.found.signs.length).toBeGreaterThan(10);
  module.tags = TAGS;
  await talk.clock.pass(6000);
  expect(talk.found.rows.slice(0, 6)).toEqual([...TAGS, ...TAGS]);
  expect(new Set(sentIn(talk).slice(1))).toEqual(new Set([REQUESTS[variant]]));
  expect([talk.gaveUp, talk.found.rejected]).toEqual([undefined, []]);
});

test('a read behind a false head comes out once the line is quiet', async () => {
  const talk = talkTo(openDevice(r200), () => []);
  talk.receive(Buffer.concat([hex('AA 02 22 00 40'), FRAMES[0]]));
  await talk.clock.pass(1500);
  expect(talk.found).toMatchObject({ rows: [TAGS[0]], rejected: ['cut-frame'] });
});

test.each([
  ['silence', () => []],
  ['an echo', (bytes) => [bytes]],
  ['the wrong speed', () => [hex('00 F8 80 FE')]],
])('gives up on %s', async (_, answer) => {
  const talk = talkTo(openDevice(r200), answer);
  await talk.clock.pass(6000);
  expect([talk.gaveUp, talk.found.signs]).toEqual(['the reader does not answer', []]);
  expect(new Set(sentIn(talk))).toEqual(new Set(Object.values(REQUESTS)));
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(r200), FRAMES);
});
