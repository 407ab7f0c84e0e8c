/**
 * UHF modules sold as R200, M100 and YRM100. Asked for a round of inventory, they send a notice for each tag:
 *
 *     head | type | command | length, 2 bytes | payload | sum | tail
 *
 * Nothing is escaped, so head and tail turn up inside frames too. Rounds are asked for one at a time: a module that is
 * asked for many goes on transmitting after we have gone.
 */
import { SECOND_MS } from '../../../runtime/time.js';
import type { Dialogue } from '../../dialogue.js';
import type { Decoder } from '../../formats/decoder.js';
import type { Frame } from '../../text.js';
import type { Device, Records } from '../device.js';
import { FrameScanner, type Verdict } from '../scanner.js';
import { BAD_CHECKSUM, hexOf, sumOf } from './bytes.js';

/** The two variants differ in nothing else. */
const HEADS = [0xaa, 0xbb];
const TAILS = [0xdd, 0x7e];
export const TYPE = { command: 0, reply: 1, notice: 2 };
export const COMMAND = { inventory: 0x22, manyInventories: 0x27, error: 0xff };
export const NO_TAG = 0x15;
const HEADER_BYTES = 5;
const TRAILER_BYTES = 2;
/** That of a notice with the longest EPC. A false head holds good frames back for no longer than this. */
const PAYLOAD_BYTES_MAX = 67;

const ROUND_MS_MAX = 250;
/** Nothing marks the end of a round. This is longer than the 16 ms for which a USB adapter may hold bytes back. */
const ROUND_QUIET_MS = 40;
const PART_FRAME_MS_MAX = SECOND_MS;
const UNANSWERED_MS_MAX = 5 * SECOND_MS;

export function frameOf(head: number, type: number, command: number, payload: ArrayLike<number> = []): Uint8Array {
  const body = [type, command, 0, payload.length, ...Array.from(payload)];
  return Uint8Array.of(head, ...body, sumOf(body), TAILS[HEADS.indexOf(head)]);
}

/** The CRC-16 that a tag sends after its EPC. */
export function tagCrcOf(bytes: Uint8Array): number {
  let crc = 0xffff;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc ^ 0xffff;
}

function examine(bytes: Uint8Array): Verdict {
  const [head, type, , lengthHigh, length] = bytes;
  if (!HEADS.includes(head) || type > TYPE.notice || lengthHigh > 0 || length > PAYLOAD_BYTES_MAX) return 'noise';
  const sumAt = HEADER_BYTES + (length ?? 0);
  if (bytes.length < sumAt + TRAILER_BYTES) return 'more';
  if (bytes[sumAt + 1] !== TAILS[HEADS.indexOf(head)])
    return { reason: 'bad-frame', detail: 'it does not end where it says' };
  return sumOf(bytes.subarray(1, sumAt)) === bytes[sumAt] ? sumAt + TRAILER_BYTES : BAD_CHECKSUM;
}

class R200Decoder implements Decoder {
  /** That of the module's frames, once it has sent one. */
  #head: number | undefined;
  #isAnswered = false;
  readonly #scanner: FrameScanner;
  readonly #records: Records;

  constructor(records: Records) {
    const frameBytesMax = HEADER_BYTES + PAYLOAD_BYTES_MAX + TRAILER_BYTES;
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
    this.#head = undefined;
    let answeredMs: number | undefined;
    for (let round = 0, unansweredMs = 0; unansweredMs < UNANSWERED_MS_MAX; round++) {
      // A module ignores the other variant, so they take turns until it answers.
      const send = frameOf(this.#head ?? HEADS[round % HEADS.length], TYPE.command, COMMAND.inventory);
      const { bytes, atMs } = yield { send, waitMs: ROUND_MS_MAX, quietMs: ROUND_QUIET_MS };
      this.#isAnswered = false;
      this.decode(bytes);
      if (this.#isAnswered || answeredMs === undefined) answeredMs = atMs;
      unansweredMs = atMs - answeredMs;
      if (bytes.length === 0 && unansweredMs >= PART_FRAME_MS_MAX) this.end();
    }
    this.end();
    return 'the reader does not answer';
  }

  #take(frame: Uint8Array): void {
    const [head, type, command] = frame;
    const payload = frame.subarray(HEADER_BYTES, -TRAILER_BYTES);
    // Our own words, from an adapter that echoes or in a capture of both wires.
    if (type === TYPE.command) return;
    this.#head = head;
    this.#isAnswered = true;
    if (command === COMMAND.error && payload[0] !== NO_TAG) {
      const detail = `the reader reports error ${hexOf(payload.subarray(0, 1))}`;
      this.#records.reject({ reason: 'reader-error', detail }, frame);
    } else if (type === TYPE.notice && (command === COMMAND.inventory || command === COMMAND.manyInventories)) {
      this.#takeTag(Buffer.from(payload), frame);
    } else {
      this.#records.idle();
    }
  }

  /** RSSI, two bytes of protocol control, the EPC and the tag's CRC, which catches damage that a one-byte sum lets by. */
  #takeTag(payload: Buffer, frame: Uint8Array): void {
    const epc = payload.subarray(3, -2);
    if (epc.length === 0) this.#records.reject({ reason: 'bad-tag', detail: 'the read has no EPC' }, frame);
    else if (tagCrcOf(payload.subarray(1, -2)) !== payload.readUInt16BE(payload.length - 2))
      this.#records.reject(BAD_CHECKSUM, frame);
    else this.#records.add({ tag: hexOf(epc), rssi: payload.readInt8(0) });
  }
}

export const r200: Device = {
  offers: { tag: 'TEXT', rssi: 'REAL' },
  framing: 'chunk',
  serial: { baudRates: [115_200], heartbeatMs: 2 * ROUND_MS_MAX },
  createDecoder: (records) => new R200Decoder(records),
};
