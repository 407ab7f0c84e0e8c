import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { gmc } from '../../../../drivers/devices/radiation/gmc.ts';
import { GmcEmulator } from '../../../../drivers/emulators/gmc.ts';
import {
  damagedFrames,
  everyCut,
  expectToSurviveFuzzing,
  feed,
  hex,
  openDevice,
  talkTo,
} from '../../../support/decode.js';

const GMC_500 = { '<GETVER>>': 'GMC-500+Re 2.22', '<GETCPM>>': hex('000004BA'), '<GETCPS>>': hex('00000013') };
const READING_500 = { cps: 19, cpm: 1210, usvh: 1210 / 153.8 };

/** A counter that gives these replies. `change` may turn one into other pieces. */
function counter(replies, change = (reply) => [reply], settings = {}) {
  return talkTo(openDevice(gmc, settings), (command) =>
    replies[command] === undefined ? [] : change(Buffer.from(replies[command]), String(command)),
  );
}

describe('on a port', () => {
  test.each([
    ['GMC-300SRe 1.14', '0017', '8002', 23, 2, 153.8],
    ['GMC-320Re 4.26', '01B6', '001C', 438, 28, 153.8],
    ['GMC-300Re 2.10', 'FFFF', '101C', 65_535, 4124, 153.8],
    ['GMC-SE Re 1.05', '0017', '0000', 23, 0, 153.8],
    ['GMC-500+Re 2.22', '000004BA', '00000013', 1210, 19, 153.8],
    ['GMC-600+Re 1.14', '000104BA', '00004013', 66_746, 16_403, 379],
    ['GMC-800Re1.08', '000009BF', '00000027', 2495, 39, 153.8],
  ])('%s is read, and is only asked questions', async (version, cpmBytes, cpsBytes, cpm, cps, factor) => {
    const talk = counter({ '<GETVER>>': version, '<GETCPM>>': hex(cpmBytes), '<GETCPS>>': hex(cpsBytes) });
    await talk.clock.pass(2000);
    expect(talk.found).toMatchObject({ rows: [{ cps, cpm, usvh: cpm / factor }], rejected: [] });
    expect(talk.sent.join('')).toBe('<HEARTBEAT0>><GETVER>><GETCPS>><GETCPS>><GETCPM>>');
  });

  test('replies may be cut anywhere', async () => {
    for (let offset = 0; offset <= 15; offset++) {
      const talk = counter(GMC_500, (reply) => everyCut(reply)[Math.min(offset, reply.length)]);
      await talk.clock.pass(2000);
      expect(talk.found).toMatchObject({ rows: [READING_500], rejected: [] });
    }
  });

  test('it is asked once a second, without drift', async () => {
    const talk = counter(GMC_500);
    await talk.clock.pass(61_000);
    expect(talk.found.rows).toHaveLength(60);
  });

  test.each([
    ['is lost', () => [], 'no-reply'],
    ['is short', (reply) => [reply.subarray(1)], 'bad-reply'],
    ['follows a stray byte', (reply) => [hex('00'), reply.subarray(0, 3), reply.subarray(3)], 'bad-reply'],
    ['is beyond any tube', () => [hex('FFFFFFFF')], 'bad-reply'],
  ])('a reply that %s costs one reading, and shifts no other', async (_, damage, reason) => {
    let asked = 0;
    const talk = counter(GMC_500, (reply, command) =>
      command === '<GETCPM>>' && ++asked === 2 ? damage(reply) : [reply],
    );
    await talk.clock.pass(5000);
    expect(talk.found).toMatchObject({ rows: Array(3).fill(READING_500), rejected: [reason] });
  });

  test('noise between questions costs nothing', async () => {
    const talk = counter(GMC_500);
    await talk.clock.pass(2000);
    talk.receive(Buffer.alloc(5000, 7));
    await talk.clock.pass(1000);
    expect(talk.found).toMatchObject({ rows: [READING_500, READING_500], rejected: ['noise', 'noise'] });
  });

  test('a counter with no GETCPS is followed by its heartbeat, which a lost byte does not shift', async () => {
    const emulator = new GmcEmulator('GMC-320Re 4.26');
    emulator.answer(Buffer.from('<HEARTBEAT1>>'));
    const talk = talkTo(openDevice(gmc), (command) => [emulator.answer(command)].filter(({ length }) => length > 0));
    for (const pulses of [1, 2, 3, 4, 5, 6, 7]) {
      talk.receive(emulator.second(pulses).subarray(pulses === 6 ? 1 : 0));
      await talk.clock.pass(1000);
    }
    expect(talk.found).toMatchObject({
      rows: [
        { cps: 4, cpm: 10 },
        { cps: 5, cpm: 15 },
        { cps: 7, cpm: 28 },
      ],
      rejected: ['bad-reply'],
    });
  });

  test('two bytes of noise between heartbeats are no reading', async () => {
    const emulator = new GmcEmulator('GMC-320Re 4.26');
    const talk = talkTo(openDevice(gmc), (command) => [emulator.answer(command)].filter(({ length }) => length > 0));
    for (let second = 0; second < 8; second++) {
      talk.receive(emulator.second(1));
      await talk.clock.pass(400);
      if (second === 6) talk.receive(hex('2FF0'));
      await talk.clock.pass(600);
    }
    expect(talk.found).toMatchObject({ rows: Array(5).fill({ cps: 1 }), rejected: ['noise'] });
  });

  test('one with no heartbeat either still gives cpm', async () => {
    const talk = counter({ '<GETVER>>': 'GMC-300Re 2.10', '<GETCPM>>': hex('0017') }, undefined, { cpmPerUsvh: 100 });
    await talk.clock.pass(9000);
    expect(talk.found).toMatchObject({ rows: [{ cps: null, cpm: 23, usvh: 0.23 }], warnings: [expect.any(String)] });
  });

  test.each([[{}], [{ '<GETVER>>': hex('F8 80 FE 00') }]])('silence or garble ends the talk', async (replies) => {
    const talk = counter(replies);
    await talk.clock.pass(3000);
    expect(talk.gaveUp).toMatch(/no GQ counter/);
  });

  test('so does a counter that stops answering', async () => {
    const replies = { ...GMC_500 };
    const talk = counter(replies);
    await talk.clock.pass(2000);
    delete replies['<GETCPS>>'];
    await talk.clock.pass(6000);
    expect([talk.gaveUp, talk.clock.timerCount]).toEqual(['the counter has stopped answering', 0]);
  });

  test('it survives damaged replies, and then reads again or gives up', async () => {
    const damaged = fc.array(fc.option(damagedFrames(Object.values(GMC_500))), { maxLength: 8 });
    const property = fc.asyncProperty(damaged, async ([...replies]) => {
      const talk = counter(GMC_500, (reply) => [replies.shift() ?? reply]);
      await talk.clock.pass(20_000);
      if (talk.gaveUp === undefined) expect(talk.found.rows.at(-1)).toMatchObject({ cpm: expect.any(Number) });
    });
    await fc.assert(property, { seed: 4, numRuns: 50 });
  });
});

describe('in a log', () => {
  const CPS_MODE = "#LOGGING with cycle 1.0 sec, and mode 'CPS', using device 'GMC-300E Plus v4.20'";
  const time = '2020-01-02 03:04:05';
  const read = (...lines) => feed(openDevice(gmc), lines);

  test('the mode follows the comments', () => {
    const lines = [`  1,${time}, 13`, CPS_MODE, `  1,${time}, 120`, "# now logging, and mode 'CPM'", `2,${time}, 120`];
    expect(read(...lines).rows).toEqual([
      { time, cps: null, cpm: 13, usvh: 13 / 153.8 },
      { time, cps: 2, cpm: 120, usvh: 120 / 153.8 },
      { time, cps: null, cpm: 120, usvh: 120 / 153.8 },
    ]);
  });

  test('a history has a column for each', () => {
    expect(read(`12, ${time},   13,   `, `13, ${time},   14,  1`, `14, ${time},   ,  2`).rows).toMatchObject([
      { cps: null, cpm: 13 },
      { cps: 1, cpm: 14 },
      { cps: 2, cpm: 120 },
    ]);
  });

  test('cut and damaged lines are rejected', () => {
    const found = read(CPS_MODE, `1,${time}, 25`, `2,${time},`, '3,2020-01-0', `4,${time}, -60`, `5,${time}, 6x`);
    expect(found).toMatchObject({ rows: [], rejected: ['bad-count', ...Array(4).fill('bad-line')] });
  });

  test('it survives fuzzing', () => {
    expectToSurviveFuzzing(() => openDevice(gmc), [CPS_MODE, `1,${time}, 120`], { asText: true });
  });
});
