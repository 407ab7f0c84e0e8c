import { expect, test } from 'vitest';
import { FrameScanner } from '../../../drivers/devices/scanner.ts';
import { everyCut } from '../../support/decode.js';

/** A frame is `<`, a digit that counts its letters, those, and `>`. Spaces may stand between frames. */
function examine(bytes) {
  const text = Buffer.from(bytes).toString();
  if (text[0] !== '<') return text[0] === ' ' ? 'padding' : 'noise';
  const length = Number(text[1] ?? 0) + 3;
  if (text.length < length) return 'more';
  return text[length - 1] === '>' ? length : { reason: 'bad-frame', detail: '' };
}

function open() {
  const log = [];
  const onFrame = (frame) => log.push(Buffer.from(frame).toString());
  const reject = ({ reason }, sample) => log.push(`${reason}: ${Buffer.from(sample)}`);
  return { log, scanner: new FrameScanner({ frameBytesMax: 10, examine, onFrame }, { reject }) };
}

test.each([
  ['frames and padding', ' <1a>  <2bc> ', ['<1a>', '<2bc>']],
  ['a run of noise is one rejection', 'x y<1a>z', ['noise: x y', '<1a>', 'noise: z']],
  ['a frame inside a false one', '<5<1a><1b>', ['bad-frame: <5', '<1a>', '<1b>']],
  ['a false start gives up its frames at the end', '<7<1a>', ['cut-frame: <7', '<1a>']],
  ['a frame that would be too long', '<9aaaaaaaaa><1a>', ['noise: <9aaaaaaaaa>', '<1a>']],
])('%s, however the bytes are cut', (_, text, expected) => {
  for (const chunks of everyCut(Buffer.from(text))) {
    const { log, scanner } = open();
    for (const chunk of chunks) scanner.decode(chunk);
    scanner.end();
    expect(log).toEqual(expected);
  }
});

test('half a frame is not joined to what comes after the end', () => {
  const { log, scanner } = open();
  scanner.decode('<2a');
  scanner.end();
  scanner.decode('b><1c>');
  expect(log).toEqual(['cut-frame: <2a', 'noise: b>', '<1c>']);
});

test('what is held is a copy, since a port may use its buffer again', () => {
  const { log, scanner } = open();
  const chunk = Buffer.from('<2a');
  scanner.decode(chunk);
  chunk.fill(0);
  scanner.decode('b>');
  expect(log).toEqual(['<2ab>']);
});

test('endless noise is reported as it goes, with a short sample', () => {
  const { log, scanner } = open();
  scanner.decode('x'.repeat(5000));
  expect(log).toEqual(new Array(4).fill(`noise: ${'x'.repeat(32)}`));
});
