import { expect, test } from 'vitest';
import { LineSplitter } from '../../drivers/lines.ts';

function split(chunks, lengthMax = 10) {
  const seen = [];
  const splitter = new LineSplitter(lengthMax, {
    onLine: (line, number) => seen.push(`${number}:${line}`),
    onTooLong: (_rejection, _start, number) => seen.push(`${number} is too long`),
  });
  for (const chunk of chunks) splitter.write(chunk);
  return [...seen, `rest ${splitter.takeRest().text}`];
}

test('lines are the same wherever the chunks are cut', () => {
  const text = 'one\r\ntwo\rthree\n\nmuch too long a line\r\nlast';
  for (let first = 0; first <= text.length; first++) {
    for (let second = first; second <= text.length; second++) {
      const chunks = [text.slice(0, first), text.slice(first, second), text.slice(second)];
      expect(split(chunks)).toEqual(['1:one', '2:two', '3:three', '4:', '5 is too long', 'rest last']);
    }
  }
});

test('endless text with no line break is reported once, and none of it is held', () => {
  expect(split(new Array(1000).fill('x'.repeat(7)))).toEqual(['1 is too long', 'rest ']);
});
