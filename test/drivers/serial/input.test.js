/** The watch over a port, on a virtual clock, with the test standing in for the port. */
import { expect, test } from 'vitest';
import { openSerialInput } from '../../../drivers/serial/input.ts';
import { everyCut } from '../../support/decode.js';
import { VirtualClock } from '../../support/virtual-clock.js';

const SETTINGS = { path: 'nowhere', baudRates: [9600], parity: 'none', stopBits: 1, isText: true };

function open(settings = {}, converse = () => undefined) {
  const rig = { clock: new VirtualClock(), news: [], frames: [], speeds: [], sent: [], openCount: 0, fault: undefined };
  const openPort = async ({ baudRate }, { onData, onGone }) => {
    if (rig.fault !== undefined) throw new Error(rig.fault);
    rig.speeds.push(baudRate);
    rig.openCount++;
    rig.send = (bytes) => onData(Buffer.from(bytes));
    rig.unplug = onGone;
    return { write: (frame) => rig.sent.push(frame), probe() {}, close: async () => void rig.openCount-- };
  };
  rig.input = openSerialInput({ ...SETTINGS, ...settings }, openPort, rig.clock, {
    onStatus: ({ reason = 'up' }) => rig.news.push(reason),
    onFrame: (frame) => rig.frames.push(frame),
    onRejected: ({ reason }) => rig.news.push(reason),
    onWarning: (message) => rig.news.push(message),
    converse,
    get understoodCount() {
      return rig.frames.filter((frame) => /^good/.test(frame)).length;
    },
  });
  return rig;
}

const saying = (words) => expect.stringContaining(words);

test('lines do not depend on where the reads are split', async () => {
  const rig = open();
  await rig.clock.pass(100);
  for (const pieces of everyCut(Buffer.from('good 22.5°C\r\ngood 2\r'))) {
    for (const piece of pieces) rig.send(piece);
    expect(rig.frames.splice(0)).toEqual(['good 22.5°C', 'good 2']);
  }
});

test('a line that is under way as the port opens is not taken for a whole one', async () => {
  const rig = open({ distrustsFirstLine: true });
  await rig.clock.pass(1);
  rig.send('3,21.5\n13,21.5\n');
  expect([rig.frames, rig.news]).toEqual([['13,21.5'], ['cut-line']]);
});

test('a silent port is opened afresh, and is an outage until the device makes sense', async () => {
  const rig = open({ silenceMs: 5000 });
  await rig.clock.pass(100);
  rig.send('good 1\ngoo');
  await rig.clock.pass(8000);
  expect([rig.news, rig.speeds.length]).toEqual([['up', saying('silent for 5'), 'cut-line'], 2]);
  rig.send('good 2\n');
  expect([rig.news.at(-1), rig.frames]).toEqual(['up', ['good 1', 'good 2']]);
});

test('with no limit on silence it is told of once, and the port is left open', async () => {
  const rig = open();
  await rig.clock.pass(60_000);
  expect([rig.news, rig.speeds]).toEqual([['up', saying('silent since it opened')], [9600]]);
});

test('megabytes with no line break are one rejection', async () => {
  const rig = open();
  await rig.clock.pass(100);
  for (let count = 0; count < 1000; count++) rig.send('x'.repeat(8000));
  rig.send('\ngood\n');
  expect([rig.news, rig.frames]).toEqual([['up', 'too-long'], ['good']]);
});

test('garble suggests the speed, but noise between good lines does not', async () => {
  const rig = open();
  await rig.clock.pass(100);
  for (let count = 0; count < 50; count++) rig.send([0xfe, 0x00, 0x0a, ...Buffer.from('good\n')]);
  expect(rig.news).toEqual(['up']);
  rig.send(Buffer.alloc(30, 0xf8));
  expect(rig.news).toEqual(['up', saying('set to 9600 baud')]);
});

test('a farewell is given time to leave before the port closes', async () => {
  const rig = open({ farewell: 'stop' }, function* () {
    yield { send: 'start', waitMs: 60_000 };
  });
  await rig.clock.pass(100);
  const closed = rig.input.close();
  await rig.clock.pass(10);
  expect([rig.sent, rig.openCount]).toEqual([['start', 'stop'], 1]);
  await Promise.all([rig.clock.pass(1000), closed]);
  expect([rig.openCount, rig.clock.timerCount]).toEqual([0, 0]);
});

test('a device that gives no answer is asked at each of its speeds', async () => {
  const rig = open({ baudRates: [115_200, 57_600] }, function* () {
    yield { send: '?', waitMs: 1000 };
    return 'no answer';
  });
  await rig.clock.pass(3000);
  expect(rig.speeds).toEqual([115_200, 57_600, 115_200]);
  expect(rig.news).toEqual(['up', ...Array(2).fill('no answer; is the device set to 115200 or 57600 baud?')]);
});

test.each([
  ['Error: Permission denied, cannot open /dev/ttyUSB0', 'dialout'],
  ['Error Resource temporarily unavailable Cannot lock port', 'another program'],
  ['Opening COM3: File not found', 'weir ports'],
  ['Opening COM3: Access denied', 'another program'],
])('explains %j, and tries again', async (fault, advice) => {
  const rig = open();
  await rig.clock.pass(100);
  rig.fault = fault;
  rig.unplug();
  await rig.clock.pass(300);
  rig.fault = undefined;
  await rig.clock.pass(1000);
  expect(rig.news).toEqual(['up', 'the device went away', saying(advice), 'up']);
});

test('closing leaves no port or timer, even while the port is being opened', async () => {
  for (const waitMs of [undefined, 10, 2000]) {
    const rig = open();
    if (waitMs !== undefined) await rig.clock.pass(waitMs);
    await rig.input.close();
    expect([rig.speeds.length, rig.openCount, rig.clock.timerCount]).toEqual([1, 0, 0]);
  }
});
