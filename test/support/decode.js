/** Ways to run decoders with no transport. */
import fc from 'fast-check';
import { expect } from 'vitest';
import { Conversation } from '../../drivers/dialogue.ts';
import { bytesOfFrame } from '../../drivers/text.ts';
import { VirtualClock } from './virtual-clock.js';

export const hex = (text) => Buffer.from(text.replace(/\s/g, ''), 'hex');

function listen(copy) {
  const found = { rows: [], rejected: [], warnings: [], signs: [] };
  const sink = {
    add: (row) => found.rows.push(copy(row)),
    reject: ({ reason }) => found.rejected.push(reason),
    warn: (message) => found.warnings.push(message),
    idle: (sender) => found.signs.push(['idle', sender]),
    offline: (sender) => found.signs.push(['offline', sender]),
  };
  return { found, sink };
}

/** A device's decoder, and what it has `found`: its rows are records. `settings` are as a user writes them. */
export function openDevice(device, settings = {}) {
  const { found, sink } = listen((record) => ({ ...record }));
  return { found, decoder: device.createDecoder(sink, device.settings?.parse(settings)) };
}

/** The same for a format, whose rows are lists. `fields` gives each one's type by name. */
export function openFormat(createDecoder, fields) {
  const { found, sink } = listen((values) => [...values]);
  const wanted = Object.entries(fields).map(([name, type]) => ({ name, type }));
  return { found, decoder: createDecoder(wanted, sink) };
}

export function decode(createDecoder, fields, frames) {
  return feed(openFormat(createDecoder, fields), frames);
}

/** Runs frames through an opened decoder to their end. A frame may be `[topic, payload]`. */
export function feed({ decoder, found }, frames) {
  for (const frame of frames) decoder.decode(...(Array.isArray(frame) ? frame.toReversed() : [frame]));
  decoder.end?.();
  return found;
}

/** The bytes in two pieces at each offset, and then one at a time. */
export function everyCut(bytes) {
  const halves = Array.from(bytes, (_, offset) => [bytes.subarray(0, offset), bytes.subarray(offset)]);
  return [...halves, Array.from(bytes, (_, offset) => bytes.subarray(offset, offset + 1))];
}

/**
 * Joins an opened device to an emulator on a virtual clock: `await talk.clock.pass(ms)` lets them talk. `answer` takes
 * what the driver sends, and returns the pieces of the reply. `talk.receive` is for bytes that come unasked.
 */
export function talkTo({ decoder, found }, answer) {
  const clock = new VirtualClock();
  const talk = { clock, found, sent: [], gaveUp: undefined, receive: (bytes) => conversation.receive(bytes) };
  const wire = {
    write(frame) {
      talk.sent.push(Buffer.from(frame));
      for (const [index, piece] of answer(Buffer.from(frame)).entries())
        clock.after(index + 1, () => talk.receive(piece));
    },
    giveUp(reason) {
      talk.gaveUp = reason;
    },
  };
  const conversation = new Conversation(decoder.converse(), wire, clock);
  return talk;
}

const damage = fc.array(fc.tuple(fc.nat(), fc.nat(4), fc.uint8Array({ maxLength: 4 })), { maxLength: 4 });

/** Random bytes, and samples that have been damaged and run together. */
export function damagedFrames(samples) {
  const damaged = fc.tuple(fc.constantFrom(...samples), damage).map(([sample, edits]) =>
    edits.reduce((bytes, [place, lost, added]) => {
      const at = place % (bytes.length + 1);
      return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + lost)]);
    }, bytesOfFrame(sample)),
  );
  const joined = fc.array(damaged, { minLength: 2, maxLength: 3 }).map((pieces) => Buffer.concat(pieces));
  return fc.oneof(damaged, damaged, joined, fc.uint8Array({ maxLength: 300 }));
}

/**
 * Seeded fuzzing. The decoder that `open` gives must not throw, must reject some of the damage, and must still give a
 * reading for the good `samples` after it. A sample may be `[topic, payload]`.
 */
export function expectToSurviveFuzzing(open, samples, { asText = false } = {}) {
  const topics = samples.map((sample) => (Array.isArray(sample) ? sample[0] : undefined));
  const payloads = damagedFrames(samples.map((sample) => (Array.isArray(sample) ? sample[1] : sample)));
  const frame = fc.tuple(
    fc.constantFrom(...topics),
    asText ? payloads.map((bytes) => `${Buffer.from(bytes)}`) : payloads,
  );
  let rejectedCount = 0;
  const property = fc.property(fc.array(frame, { minLength: 1, maxLength: 8 }), (frames) => {
    const opened = open();
    const before = feed(opened, frames).rows.length;
    rejectedCount += opened.found.rejected.length;
    opened.decoder.endMessage?.();
    expect(feed(opened, samples).rows.length).toBeGreaterThan(before);
  });
  fc.assert(property, { seed: 4, numRuns: Number(process.env.WEIR_FUZZ_RUNS ?? 200) });
  expect(rejectedCount).toBeGreaterThan(0);
}
