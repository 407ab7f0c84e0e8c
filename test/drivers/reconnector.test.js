import { expect, test } from 'vitest';
import { Reconnector } from '../../drivers/reconnector.ts';
import { VirtualClock } from '../support/virtual-clock.js';

function watch() {
  const clock = new VirtualClock();
  const link = { clock, startsMs: [], closedCount: 0, isAccepting: false };
  const connect = (attempt) => {
    link.startsMs.push(Math.round(clock.monotonicMs));
    link.attempt = attempt;
    queueMicrotask(() => (link.isAccepting ? attempt.up() : attempt.down('refused')));
    return { close: async () => link.closedCount++ };
  };
  link.reconnector = new Reconnector(connect, clock, () => {});
  return link;
}

test('the wait doubles up to a cap, and each failed connection is closed', async () => {
  const link = watch();
  await link.clock.pass(17_000);
  expect(link.startsMs).toEqual([0, 200, 600, 1400, 3000, 6200, 11_200, 16_200]);
  expect(link.closedCount).toBe(8);
});

test('a connection that has lasted starts the waits afresh', async () => {
  const link = watch();
  await link.clock.pass(10_000);
  link.isAccepting = true;
  await link.clock.pass(10_000);
  link.attempt.down('lost');
  link.attempt.down('lost twice');
  await link.clock.pass(1000);
  expect(link.startsMs.slice(-2)).toEqual([11_200, 20_200]);
});

test('closing leaves no timer', async () => {
  const link = watch();
  await link.clock.pass(100);
  await link.reconnector.close();
  expect(link.clock.timerCount).toBe(0);
});
