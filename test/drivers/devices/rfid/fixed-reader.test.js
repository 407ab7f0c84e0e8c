import { expect, test } from 'vitest';
import { impinj } from '../../../../drivers/devices/rfid/impinj.ts';
import { ImpinjEmulator } from '../../../../drivers/emulators/impinj.ts';
import { feed, openDevice } from '../../../support/decode.js';

const reader = new ImpinjEmulator();
const READ = reader.read({ tag: '8A450224', rssi: -60, antenna: 1, timeMs: 0 });
const SWITCH = '{"eventType":"gpiTransition","gpiTransitionEvent":{"gpi":1}}';

const read = (...messages) => feed(openDevice(impinj), messages);
const signsOf = (...messages) => read(...messages).signs.map(([sign]) => sign);

test('a bad event costs only itself', () => {
  expect(read(`[null, ${READ}, {"temp":3}, ${SWITCH}, ${READ}]`, '{"eventType":', ' '.repeat(2 ** 21))).toMatchObject({
    rows: [{ tag: '8A450224' }, { tag: '8A450224' }],
    rejected: ['unknown-event', 'unknown-event', 'bad-json', 'too-long'],
  });
});

test('a stopped reader stays offline through other events, until it reads or starts', () => {
  const stop = reader.status(false, 0);
  expect(signsOf(stop, SWITCH, '[]', READ, SWITCH)).toEqual(['offline', 'offline', 'offline', 'idle']);
  expect(signsOf(stop, reader.status(true, 0), SWITCH)).toEqual(['offline', 'idle', 'idle']);
  expect(signsOf(['r/1', stop], ['r/2', SWITCH])).toEqual(['offline', 'idle']);
});

test('a last will is news of an outage', () => {
  expect(signsOf('Offline', 'connected', 'connection lost')).toEqual(['offline', 'idle', 'offline']);
});

test('only so many stopped readers are remembered', () => {
  const stops = Array.from({ length: 1001 }, (_, index) => [`r/${index}`, 'offline']);
  expect(signsOf(...stops, ['r/999', SWITCH], ['r/1000', SWITCH]).slice(-2)).toEqual(['offline', 'idle']);
});
