import { expect, test } from 'vitest';
import { cut, Joiner } from '../../../../gateway/tree/links/pieces.ts';
import { readUp } from '../../../../gateway/tree/links/wire.ts';

const messageOf = (length, fill = 0) => Buffer.from(Array.from({ length }, (_, index) => (index + fill) % 251));

test.for([513, 976, 977, 5000, 100_003])('%i bytes are cut to fit, and joined in any order', (length) => {
  const [message, joiner] = [messageOf(length), new Joiner()];
  const payloads = [...cut(message, 512)].reverse();
  expect(Math.max(...payloads.map((payload) => payload.length))).toBeLessThanOrEqual(512);
  const outcomes = [payloads[0], ...payloads].map((payload) => joiner.add('gate', readUp(payload)));
  expect(outcomes.pop().equals(message)).toBe(true);
  expect(outcomes.filter(Boolean)).toEqual([]);
});

test("one sender's pieces never finish another's message", () => {
  const [joiner, pieces] = [new Joiner(), [...cut(messageOf(600), 512)].map(readUp)];
  expect([joiner.add('gate', pieces[0]), joiner.add('roof', pieces[1])]).toEqual([undefined, undefined]);
});

test('unfinished messages make way for newer ones', () => {
  const [joiner, pieces] = [new Joiner(), [...cut(messageOf(600), 512)].map(readUp)];
  joiner.add('gate', pieces[0]);
  const bytes = Buffer.alloc(200_000);
  for (let check = 0; check < 200; check++) joiner.add('roof', { bytes, check, index: 0, count: 2 });
  expect(joiner.add('gate', pieces[1])).toBeUndefined();
  expect(joiner.add('gate', pieces[0])).toHaveLength(600);
});
