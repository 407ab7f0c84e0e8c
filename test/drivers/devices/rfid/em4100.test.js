import { expect, test } from 'vitest';
import { em4100Reader } from '../../../../drivers/devices/rfid/em4100.ts';
import { Em4100Emulator } from '../../../../drivers/emulators/em4100.ts';
import { everyCut, expectToSurviveFuzzing, feed, hex, openDevice } from '../../../support/decode.js';

const EXAMPLES = [
  ['id12', '0C000621A5', 401_829, hex('02 30 43 30 30 30 36 32 31 41 35 38 45 0D 0A 03')],
  ['id12', '7C0055F8C4', 5_634_244, hex('02 37 43 30 30 35 35 46 38 43 34 31 35 0D 0A 03')],
  ['rdm6300', '01103F8146', 272_597_318, hex('02 30 31 31 30 33 46 38 31 34 36 45 39 03')],
  ['rdm6300', '06200001F0', 536_871_408, hex('02 30 36 32 30 30 30 30 31 46 30 44 37 03')],
];
const FRAMES = EXAMPLES.map((example) => example.at(-1));

const read = (...chunks) => feed(openDevice(em4100Reader), chunks);

test.each(EXAMPLES)('the %s reads %s', (model, tag, number, frame) => {
  expect(read(frame)).toMatchObject({ rows: [{ tag, number }], rejected: [] });
  expect(Buffer.from(new Em4100Emulator(model).read(tag))).toEqual(frame);
});

test('a tag is in upper case', () => {
  expect(read('\x0201103f8146e9\x03').rows[0].tag).toBe('01103F8146');
});

test.each([
  ['bad-checksum', '\x0201103F8147E9\x03'],
  ['bad-frame', '\x0201103F8146\x03'],
  ['zero-tag', '\x02000000000000\x03'],
  ['cut-frame', '\x0201103F81'],
])('rejects a %s', (reason, frame) => {
  expect(read(frame)).toMatchObject({ rows: [], rejected: [reason] });
});

test('frames are found among noise and half frames, however they are cut, and at once', () => {
  const bytes = Buffer.concat(
    FRAMES.flatMap((frame, index) => [hex('FF 03'), frame.subarray(0, 1 + index * 4), frame]),
  );
  for (const chunks of everyCut(bytes)) {
    const { decoder, found } = openDevice(em4100Reader);
    for (const chunk of chunks) decoder.decode(chunk);
    expect([found.rows.map(({ tag }) => tag), found.rejected.length]).toEqual([EXAMPLES.map(([, tag]) => tag), 4]);
  }
});

test('survives fuzzing', () => {
  expectToSurviveFuzzing(() => openDevice(em4100Reader), FRAMES);
});
