/**
 * NXP's PN532, which reads 13.56 MHz cards, on its serial interface. It acknowledges each command and then replies:
 *
 *     zeros | FF | length | length's check | sender | command, plus one in a reply | data | check | zero
 *
 * Each check brings its sum to zero. What is set here is lost at power-off, and no command reaches a card's memory.
 */
import { SECOND_MS } from '../../../runtime/time.js';
import type { Dialogue } from '../../dialogue.js';
import type { Decoder } from '../../formats/decoder.js';
import type { Frame } from '../../text.js';
import type { Device, Records } from '../device.js';
import { FrameScanner, type Verdict } from '../scanner.js';
import { BAD_CHECKSUM, hexOf, sumOf } from './bytes.js';

export const SENDER = { host: 0xd4, chip: 0xd5, error: 0x7f };
export const COMMAND = { samConfiguration: 0x14, rfConfiguration: 0x32, listTargets: 0x4a };
export const RF_ITEM = { field: 0x01, retries: 0x05 };
const START = 0xff;
const ACK = [START, 0x00, 0xff, 0x00];
/** A long frame has `FF FF` and two bytes of length in place of the one. */
const HEADER_BYTES = { short: 3, long: 6 };
const BODY_BYTES_MAX = 265;
const UID_LENGTHS = [4, 7, 10];

const REPLY_MS_MAX = SECOND_MS;
const PAUSE_MS = 100;
const WAKE_TRIES_MAX = 3;

export function frameOf(...body: number[]): Uint8Array {
  return Uint8Array.of(0, 0, START, body.length, -body.length, ...body, -sumOf(body), 0);
}

const ask = (...body: number[]): Uint8Array => frameOf(SENDER.host, ...body);
const WAKE = Uint8Array.of(0x55, 0x55, ...new Uint8Array(14), ...ask(COMMAND.samConfiguration, 0x01));
/** Left alone, it looks for a card for ever, and no card sounds the same as no reader. */
const LIMIT_RETRIES = ask(COMMAND.rfConfiguration, RF_ITEM.retries, 0xff, 0x01, 0x02);
const FIND_CARD = ask(COMMAND.listTargets, 0x01, 0x00);
/** A card that has been selected may not answer again until it has lost power. The next search brings the field back. */
const DROP_FIELD = ask(COMMAND.rfConfiguration, RF_ITEM.field, 0x00);

function headerBytesOf(frame: Uint8Array): number {
  return frame[1] === 0xff && frame[2] === 0xff ? HEADER_BYTES.long : HEADER_BYTES.short;
}

function isAck(bytes: Uint8Array): boolean {
  return ACK.every((byte, index) => bytes[index] === byte);
}

function examine(bytes: Uint8Array): Verdict {
  if (bytes[0] !== START) return bytes[0] === 0 ? 'padding' : 'noise';
  if (isAck(bytes)) return ACK.length;
  const bodyAt = headerBytesOf(bytes);
  if (bytes.length <= bodyAt) return 'more';
  const isLong = bodyAt === HEADER_BYTES.long;
  const length = isLong ? bytes[3] * 256 + bytes[4] : bytes[1];
  const isLengthGood = length > 0 && length <= BODY_BYTES_MAX && sumOf(bytes.subarray(isLong ? 3 : 1, bodyAt)) === 0;
  if (!isLengthGood || !Object.values(SENDER).includes(bytes[bodyAt])) return 'noise';
  const end = bodyAt + length + 1;
  if (bytes.length < end) return 'more';
  return sumOf(bytes.subarray(bodyAt, end)) === 0 ? end : BAD_CHECKSUM;
}

/** How far the chip has got with a command. */
type Answer = 'none' | 'ack' | 'reply' | 'card';

class Pn532Decoder implements Decoder {
  #answer: Answer = 'none';
  readonly #scanner: FrameScanner;
  readonly #records: Records;

  constructor(records: Records) {
    const frameBytesMax = HEADER_BYTES.long + BODY_BYTES_MAX + 1;
    this.#scanner = new FrameScanner({ frameBytesMax, examine, onFrame: (frame) => this.#take(frame) }, records);
    this.#records = records;
  }

  decode(chunk: Frame): void {
    this.#scanner.decode(chunk);
  }

  end(): void {
    this.#scanner.end();
  }

  *converse(): Dialogue {
    // A chip that falls silent has most likely lost power for a moment, and is asleep again.
    while (yield* this.#wake()) {
      yield* this.#command(LIMIT_RETRIES);
      if (!(yield* this.#watch())) break;
    }
    this.end();
    return 'the reader does not answer (its switches must select HSU)';
  }

  *#wake(): Dialogue<boolean> {
    for (let tries = 0; tries < WAKE_TRIES_MAX; tries++) if ((yield* this.#command(WAKE)) === 'reply') return true;
    return false;
  }

  /** Looks for cards until the chip falls silent. Returns whether it ever did look. */
  *#watch(): Dialogue<boolean> {
    for (let hasLooked = false; ; hasLooked = true) {
      const answer = yield* this.#command(FIND_CARD);
      if (answer === 'none') return hasLooked;
      if (answer === 'card') yield* this.#command(DROP_FIELD);
      // With only an ACK it is still looking, as it does when it has no limit on retries.
      if (answer === 'ack') this.#records.idle();
      else this.decode((yield { waitMs: PAUSE_MS }).bytes);
    }
  }

  /** Takes each chunk as it comes, until the reply is among them or the time is up. */
  *#command(send: Uint8Array): Dialogue<Answer> {
    const nextChunk = { waitMs: REPLY_MS_MAX, isWhole: () => true };
    this.#answer = 'none';
    let reply = yield { ...nextChunk, send };
    const deadlineMs = reply.atMs + REPLY_MS_MAX;
    while (reply.bytes.length > 0) {
      this.decode(reply.bytes);
      if (this.#hasReplied || reply.atMs >= deadlineMs) return this.#answer;
      reply = yield nextChunk;
    }
    this.end();
    return this.#answer;
  }

  get #hasReplied(): boolean {
    return this.#answer === 'reply' || this.#answer === 'card';
  }

  #take(frame: Uint8Array): void {
    if (isAck(frame)) {
      if (this.#answer === 'none') this.#answer = 'ack';
      return;
    }
    const body = frame.subarray(headerBytesOf(frame), -1);
    const [sender, command, cardCount] = body;
    // Our own words, from an adapter that echoes or in a capture of both wires.
    if (sender === SENDER.host) return;
    const hasCards = sender === SENDER.chip && command === COMMAND.listTargets + 1 && cardCount > 0;
    this.#answer = hasCards ? 'card' : 'reply';
    if (hasCards) this.#takeCard(body.subarray(3), frame);
    else if (sender === SENDER.chip) this.#records.idle();
    else this.#records.reject({ reason: 'reader-error', detail: 'the reader did not understand a command' }, frame);
  }

  /** Its number, two bytes of ATQA, the SAK, and the UID after its length. A smart card has more to say after that. */
  #takeCard(card: Uint8Array, frame: Uint8Array): void {
    const length = card[4];
    const uid = card.subarray(5, 5 + length);
    if (UID_LENGTHS.includes(length) && uid.length === length) this.#records.add({ tag: hexOf(uid) });
    else this.#records.reject({ reason: 'bad-tag', detail: 'expected a UID of 4, 7 or 10 bytes' }, frame);
  }
}

export const pn532: Device = {
  offers: { tag: 'TEXT' },
  framing: 'chunk',
  serial: { baudRates: [115_200], heartbeatMs: REPLY_MS_MAX },
  createDecoder: (records) => new Pn532Decoder(records),
};
