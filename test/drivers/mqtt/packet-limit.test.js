import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PacketTrimmer } from '../../../drivers/mqtt/packet-limit.ts';
import { everyCut, hex } from '../../support/decode.js';

const SMALL = hex('30 05 0001 61 3432  d0 00');
const HUGE = Buffer.concat([hex('32 808010 0001 61 0007'), Buffer.alloc(2 ** 18 - 5, 0xff)]);
/** With a limit of 8 on the payload, 131,088 bytes of a body are kept. */
const TRIMMED = Buffer.concat([hex('32 908008'), HUGE.subarray(4, 4 + 131_088)]);

function trim(chunks) {
  const trimmer = new PacketTrimmer(8);
  return Buffer.concat(chunks.map((chunk) => trimmer.trim(chunk)));
}

test('small packets pass unchanged, wherever they are cut', () => {
  const bytes = Buffer.concat([SMALL, hex('30 8001'), Buffer.alloc(128, 0xff), SMALL]);
  for (const pieces of everyCut(bytes)) expect(trim(pieces).equals(bytes)).toBe(true);
});

test('a large message is cut short, and its neighbours are not touched', () => {
  const bytes = Buffer.concat([SMALL, HUGE, HUGE, SMALL]);
  const expected = Buffer.concat([SMALL, TRIMMED, TRIMMED, SMALL]);
  const edges = [0, TRIMMED.length, HUGE.length, 2 * HUGE.length].map((edge) => SMALL.length + edge);
  const cut = fc.tuple(fc.constantFrom(...edges), fc.integer({ min: -5, max: 5 })).map(([edge, step]) => edge + step);
  const property = fc.property(fc.array(cut), (cuts) => {
    const starts = [0, ...cuts.sort((a, b) => a - b)];
    return trim(starts.map((start, index) => bytes.subarray(start, starts[index + 1]))).equals(expected);
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});

test.each(['10 ffffff7f', '30 ffffffff 01'])('%s is refused before any of its body comes', (header) => {
  expect(new PacketTrimmer(8).trim(hex(header))).toBeUndefined();
});
