import { expect, test } from 'vitest';
import { frameOf, pn532 } from '../../../../drivers/devices/rfid/pn532.ts';
import { Pn532Emulator } from '../../../../drivers/emulators/pn532.ts';
import { everyCut, expectToSurviveFuzzing, feed, hex, openDevice, talkTo } from '../../../support/decode.js';

const ACK = hex('00 00 FF 00 FF 00');
const EXAMPLES = [
  ['9EB36E66', hex('00 00 FF 0C F4 D5 4B 01 01 00 04 08 04 9E B3 6E 66 A9 00')],
  ['8A4CB512', hex('00 00 FF 0C F4 D5 4B 01 01 00 02 18 04 8A 4C B5 12 23 00')],
  ['53BB1F05110001', hex('00 00 FF 0F F1 D5 4B 01 01 00 44 00 07 53 BB 1F 05 11 00 01 4F 00')],
  // In a long frame, and from a smart card that adds its ATS.
  ['9EB36E66', hex('00 FF FF FF 00 0C F4 D5 4B 01 01 00 04 08 04 9E B3 6E 66 A9 00')],
  ['0800FF00', frameOf(...hex('D5 4B 01 01 00 04 20 04 08 00 FF 00 05 78 80 70 02'))],
];
const FRAMES = EXAMPLES.map(([, frame]) => frame);
const WAKE = hex(`55 55 ${'00'.repeat(14)} 00 00 FF 03 FD D4 14 01 17 00`);
const LIMIT_RETRIES = hex('00 00 FF 06 FA D4 32 05 FF 01 02 F3 00');
const FIND_CARD = hex('00 00 FF 04 FC D4 4A 01 00 E1 00');
const DROP_FIELD = hex('00 00 FF 04 FC D4 32 01 00 F9 00');

const read = (...chunks) => feed(openDevice(pn532), chunks);
const singly = (bytes) => [...bytes].map((byte) => Uint8Array.of(byte));

test.each(EXAMPLES)('reads %s', (tag, frame) => {
  expect(read(ACK, frame)).toMatchObject({ rows: [{ tag }], rejected: [] });
});

test.each([
  '00 00 FF 03 FD D5 4B 00 E0 00',
  '00 00 FF 02 FE D5 15 16 00',
  '00 00 FF 06 FA D5 03 32 01 06 07 E8 00',
  '00 00 FF 02 FE D5 33 F8 00',
])('%s is a sign of life', (frame) => {
  expect(read(FIND_CARD, ACK, hex(frame))).toMatchObject({ rows: [], rejected: [], signs: [['idle', undefined]] });
});

test.each([
  ['bad-checksum', hex('00 00 FF 0C F4 D5 4B 01 01 00 04 08 04 9E B3 6E 67 A9 00')],
  ['reader-error', hex('00 00 FF 01 FF 7F 81 00')],
  ['bad-tag', frameOf(...hex('D5 4B 01 01 00 04 08 07 9E B3 6E 66'))],
  ['bad-tag', frameOf(...hex('D5 4B 01'))],
  ['cut-frame', hex('00 00 FF 0C F4 D5 4B')],
])('rejects a %s', (reason, frame) => {
  expect(read(frame)).toMatchObject({ rows: [], rejected: [reason], signs: [] });
});

test('frames are found among noise and half frames, however they are cut', () => {
  const bytes = Buffer.concat(FRAMES.flatMap((frame) => [ACK, frame.subarray(0, 9), hex('12 FF'), frame]));
  for (const chunks of everyCut(bytes)) {
    const { rows, rejected } = read(...chunks);
    expect([rows, rejected.length]).toEqual([EXAMPLES.map(([tag]) => ({ tag })), EXAMPLES.length]);
  }
});

test('the emulator sleeps until it is woken, and then writes what a chip does', () => {
  const chip = Object.assign(new Pn532Emulator(), { tag: '9EB36E66' });
  expect(chip.answer(FIND_CARD)).toHaveLength(0);
  expect(chip.answer(WAKE)).toEqual(Buffer.concat([ACK, hex('00 00 FF 02 FE D5 15 16 00')]));
  expect(Buffer.concat(singly(FIND_CARD).map((byte) => chip.answer(byte)))).toEqual(Buffer.concat([ACK, FRAMES[0]]));
});

test('wakes the chip, and reads a card for as long as it is in view', async () => {
  const chip = new Pn532Emulator();
  const talk = talkTo(openDevice(pn532), (bytes) => singly(chip.answer(bytes)));
  await talk.clock.pass(1000);
  expect(talk.sent.slice(0, 4)).toEqual([WAKE, LIMIT_RETRIES, FIND_CARD, FIND_CARD]);
  expect(talk.found.signs.length).toBeGreaterThan(5);
  chip.tag = '53BB1F05110001';
  await talk.clock.pass(1000);
  expect(talk.found.rows.slice(0, 5)).toEqual(new Array(5).fill({ tag: chip.tag }));
  expect(talk.sent.slice(2).filter((bytes) => !bytes.equals(FIND_CARD) && !bytes.equals(DROP_FIELD))).toEqual([]);
  expect(talk.found.rejected).toEqual([]);
});

test('a chip that has lost power is woken again', async () => {
  let chip = new Pn532Emulator();
  const talk = talkTo(openDevice(pn532), (bytes) => [chip.answer(bytes)]);
  await talk.clock.pass(500);
  chip = Object.assign(new Pn532Emulator(), { tag: '9EB36E66' });
  await talk.clock.pass(1500);
  expect([talk.found.rows[0], talk.gaveUp]).toEqual([{ tag: '9EB36E66' }, undefined]);
});

test('a chip that looks for ever is at work, and is heard when a card comes', async () => {
  const chip = new Pn532Emulator();
  const talk = talkTo(openDevice(pn532), (bytes) => (bytes.equals(LIMIT_RETRIES) ? [ACK] : [chip.answer(bytes)]));
  await talk.clock.pass(10_500);
  expect([talk.found.signs.length, talk.gaveUp]).toEqual([10, undefined]);
  talk.receive(FRAMES[0]);
  expect(talk.found.rows).toEqual([{ tag: '9EB36E66' }]);
});

test.each([
  ['silence', () => []],
  ['an echo', (bytes) => [bytes]],
  ['the wrong speed', () => singly(hex('F8 80 FF 00 FF 00 FE'.repeat(200)))],
])('gives up on %s', async (_, answer) => {
  const talk = talkTo(openDevice(pn532), answer);
  await talk.clock.pass(4000);
  expect([talk.gaveUp, talk.found.signs]).toEqual([expect.stringContaining('does not answer'), []]);
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(pn532), FRAMES);
});
