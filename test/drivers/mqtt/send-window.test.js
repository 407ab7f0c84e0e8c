import { expect, test } from 'vitest';
import { SendWindow } from '../../../drivers/mqtt/send-window.ts';

function sizeAfter(window, tookMs, inFlightCount) {
  for (let answers = 0; answers < 200; answers++) window.noteAnswer(tookMs, inFlightCount ?? window.size);
  return window.size;
}

test('it grows to the limit while it is full and answers are quick, and shrinks back when they are slow', () => {
  const window = new SendWindow(100);
  expect([sizeAfter(window, 1, 5), sizeAfter(window, 1), sizeAfter(window, 1000)]).toEqual([20, 100, 20]);
});

test('it never passes a limit that is below its usual start', () => {
  const window = new SendWindow(3);
  expect([window.size, sizeAfter(window, 1), sizeAfter(window, 1000)]).toEqual([3, 3, 3]);
});
