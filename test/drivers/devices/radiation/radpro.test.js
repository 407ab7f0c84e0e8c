import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { radPro } from '../../../../drivers/devices/radiation/radpro.ts';
import { RadProEmulator } from '../../../../drivers/emulators/radpro.ts';
import { damagedFrames, everyCut, expectToSurviveFuzzing, feed, openDevice, talkTo } from '../../../support/decode.js';

const IDENTITY = 'OK FS2011 (STM32F051C8);Rad Pro 2.0/en;b5706d937087f975b5812810';
const DATALOG = 'OK time,tubePulseCount;;1690000000,1542;1690000060,1618;1690000120,1693';
const REPLIES = { deviceId: IDENTITY, tubeSensitivity: 'OK 153.800', tubeRate: 'OK 142.857' };
const READING = { cps: 3, cpm: 142.857, usvh: expect.closeTo(0.929, 3) };

/** Lets a counter give these lifetime counts in turn, where null is no reply. `cut` makes the pieces of a reply. */
async function counter(counts, { replies = REPLIES, settings = {}, cut = (reply) => [reply] } = {}) {
  const left = [...counts];
  const talk = talkTo(openDevice(radPro, settings), (request) => {
    const [, name] = /^GET (\w+)\r\n$/.exec(request);
    if (name !== 'tubePulseCount') return cut(Buffer.from(`${replies[name] ?? 'ERROR'}\r\n`));
    const count = left.shift() ?? null;
    return count === null ? [] : cut(Buffer.from(`OK ${count}\r\n`));
  });
  await talk.clock.pass(1000 * (counts.length + counts.filter((count) => count === null).length) - 500);
  return talk;
}

const cpsOf = ({ found }) => found.rows.map(({ cps }) => cps);

describe('on a port', () => {
  test('replies may be cut anywhere, and follow noise', async () => {
    for (let offset = 0; offset <= IDENTITY.length + 2; offset++) {
      const cut = (reply) => [Buffer.from([0xfe, 0x0a, 0]), ...everyCut(reply)[Math.min(offset, reply.length)]];
      expect((await counter([1500, 1503], { cut })).found).toMatchObject({ rows: [READING], rejected: [] });
    }
  });

  test.each([
    ['a wrap', [2 ** 32 - 2, 1, 3], [3, 2], []],
    ['a reset', [1500, 0, 2, 5], [null, null, 3], ['count-reset']],
    ['a reset of a high count', [3e9, 0, 2, 5], [null, null, 3], ['count-reset']],
    ['a lost digit', [1500, 150, 1506, 1509], [null, null, 3], ['count-reset']],
    ['a lost reply', [1500, null, 1509, 1511], [3, 2], ['no-reply']],
    ['a damaged reply', [1500, '15x3', 1506], [3], ['bad-reply']],
  ])('%s is no burst of pulses', async (_, counts, cps, rejected) => {
    const talk = await counter(counts);
    expect([cpsOf(talk), talk.found.rejected]).toEqual([cps, rejected]);
  });

  test('older firmware has another name for the factor', async () => {
    const replies = { ...REPLIES, tubeSensitivity: undefined, tubeConversionFactor: 'OK 153.800' };
    expect((await counter([1500, 1503], { replies })).found).toMatchObject({ rows: [READING], rejected: [] });
  });

  test.each([
    ['0.0000000', 143.198],
    ['0.0002500', 142.857],
  ])('dead time is corrected once, where the counter allows for %s s', async (own, cpm) => {
    const replies = { ...REPLIES, tubeDeadTimeCompensation: `OK ${own}` };
    const { found } = await counter([1500, 1503], { replies, settings: { deadTime: '1ms', cpmPerUsvh: 100 } });
    expect(found.rows).toEqual([{ cps: 3, cpm: expect.closeTo(cpm, 3), usvh: expect.closeTo(cpm / 100, 3) }]);
  });

  test('every pulse of the emulator is counted once', async () => {
    const emulator = new RadProEmulator(2 ** 32 - 5);
    const talk = talkTo(openDevice(radPro), (request) => [emulator.answer(request)]);
    await talk.clock.pass(500);
    const pulses = Array.from({ length: 90 }, (_, second) => second % 7);
    for (const count of pulses) {
      emulator.second(count);
      await talk.clock.pass(1000);
    }
    expect(cpsOf(talk)).toEqual(pulses);
  });

  test('silence ends the talk', async () => {
    const talk = talkTo(openDevice(radPro), () => []);
    await talk.clock.pass(3000);
    expect(talk.gaveUp).toMatch(/no Rad Pro/);
  });

  test('it survives damaged replies, and then reads again or gives up', async () => {
    const damaged = fc.array(fc.option(damagedFrames(['OK 1500\r\n', 'ERROR\r\n'])), { maxLength: 8 });
    const property = fc.asyncProperty(damaged, async ([...replies]) => {
      const emulator = new RadProEmulator();
      const talk = talkTo(openDevice(radPro), (request) => [replies.shift() ?? emulator.answer(request)]);
      await talk.clock.pass(20_000);
      if (talk.gaveUp === undefined) expect(talk.found.rows.at(-1)).toMatchObject({ cps: 0, cpm: 0 });
    });
    await fc.assert(property, { seed: 4, numRuns: 50 });
  });
});

describe('in a recording', () => {
  const read = (...lines) => feed(openDevice(radPro, {}), lines);

  test('a data log gives the rate between its records', () => {
    expect(feed(openDevice(radPro, { cpmPerUsvh: 100 }), [`${DATALOG};;1690009000,9000;16900`])).toMatchObject({
      rows: [
        { time: new Date(1_690_000_060_000), cps: 76 / 60, cpm: expect.closeTo(76), usvh: expect.closeTo(0.76) },
        { time: new Date(1_690_000_120_000), cps: 75 / 60, cpm: expect.closeTo(75) },
      ],
      rejected: ['bad-record'],
    });
  });

  test.each([
    [[IDENTITY, 'OK 153.800', 'OK 1500', 'OK 142.857', 'OK 1503']],
    [[IDENTITY, 'ERROR', 'OK 153.800', 'OK 0.0002500', 'OK 1500', 'OK 142.857', 'OK 1503']],
    [
      [
        'GET tubeSensitivity',
        'OK 153.800',
        'GET deviceTime',
        'OK 1690000000',
        'OK 1500',
        'GET tubeRate',
        'OK 142.857',
        'OK 1503',
      ],
    ],
  ])('reads %j', (lines) => {
    expect(read(...lines)).toMatchObject({ rows: [READING], rejected: [] });
  });

  test('either counts or rates will do, and an unknown factor is not guessed', () => {
    expect(read('OK 1500', 'OK 1503').rows).toEqual([{ cps: 3, cpm: 180, usvh: null }]);
    expect(read('OK 20.000', 'OK 21.000')).toMatchObject({
      rows: [20, 21].map((cpm) => ({ cps: null, cpm })),
      warnings: Array(2).fill(expect.stringContaining('cpmPerUsvh')),
    });
  });

  test('it survives fuzzing', () => {
    expectToSurviveFuzzing(() => openDevice(radPro), [IDENTITY, 'OK 153.800', 'OK 1500', DATALOG], { asText: true });
  });
});
