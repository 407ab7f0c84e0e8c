/**
 * The frames of Modbus RTU, for the four functions that read. Numbers are big-endian, but the CRC goes low byte first.
 *
 *     request:    address | function | first (2) | count (2) | CRC (2)
 *     reply:      address | function | byte count | data… | CRC (2)
 *     exception:  address | function + 0x80 | code | CRC (2)
 *
 * On the wire a pause ends a frame, but USB adapters move pauses about. So frames are found by their length and CRC.
 */
import type { Rejection } from '../../../runtime/input/batch.js';
import type { Remarks } from '../../formats/decoder.js';
import { FrameScanner, type Verdict } from '../scanner.js';

export const ADDRESS_MAX = 247;
export const REQUEST_BYTES = 8;
export const EXCEPTION_FLAG = 0x80;
const HEAD_BYTES = 3;
const CRC_BYTES = 2;
const DATA_BYTES_MAX = 250;

/** Coils, discrete inputs, holding registers and input registers. No other function is ever sent. */
export type ReadFunction = 1 | 2 | 3 | 4;

/** What one request asks for. */
export interface Span {
  readonly function: number;
  readonly first: number;
  readonly count: number;
}

export interface Request extends Span {
  readonly kind: 'request';
  readonly address: number;
}

/** An exception's data is its code. Neither kind says which registers it is about. */
export interface Answer {
  readonly kind: 'reply' | 'exception';
  readonly address: number;
  readonly function: number;
  readonly data: Uint8Array;
}

const BAD_CRC: Rejection = { reason: 'bad-crc', detail: "a frame was damaged; check the bus's wiring and termination" };

const EXCEPTIONS: Readonly<Record<number, string>> = {
  1: 'it does not have that function',
  2: 'it has no such register; one that a manual calls 30001 or 40001 is often register 0',
  3: 'it does not take that request',
  4: 'it has failed',
  5: 'it needs more time',
  6: 'it is busy',
  7: 'it refuses',
  8: 'its memory is faulty',
  10: 'the gateway has no path to it',
  11: 'it does not answer the gateway',
};

export function crc16(bytes: Uint8Array): number {
  let crc = 0xffff;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0xa001 : crc >>> 1;
  }
  return crc;
}

export function withCrc(body: readonly number[]): Uint8Array {
  const crc = crc16(Uint8Array.from(body));
  return Uint8Array.of(...body, crc & 0xff, crc >> 8);
}

export function encodeRequest(address: number, { function: code, first, count }: Span): Uint8Array {
  return withCrc([address, code, first >> 8, first & 0xff, count >> 8, count & 0xff]);
}

/** Whether a function reads single bits, eight to a byte, rather than 16-bit registers. */
export function readsBits(code: number): boolean {
  return code <= 2;
}

export function countMaxOf(code: number): number {
  return readsBits(code) ? DATA_BYTES_MAX * 8 : DATA_BYTES_MAX / 2;
}

function dataBytesOf({ function: code, count }: Span): number {
  return readsBits(code) ? Math.ceil(count / 8) : count * 2;
}

/** Whether the replies to two requests cannot be told apart. */
export function looksLike(span: Span, other: Span): boolean {
  return span.function === other.function && dataBytesOf(span) === dataBytesOf(other);
}

/** Whether it could be the answer to such a request. */
export function fits(answer: Answer, span: Span): boolean {
  return answer.function === span.function && (answer.kind === 'exception' || answer.data.length === dataBytesOf(span));
}

export function describeRequest(address: number, { function: code, first, count }: Span): string {
  const noun = readsBits(code) ? 'bit' : 'register';
  const what = count === 1 ? `${noun} ${first}` : `${noun}s ${first} to ${first + count - 1}`;
  return `address ${address}, asked for ${what} with function ${code},`;
}

export function rejectException({ address, data: [code] }: Answer, asked: Span | undefined): Rejection {
  const who = asked === undefined ? `address ${address}` : describeRequest(address, asked);
  return { reason: 'exception', detail: `${who} gave exception ${code}: ${EXCEPTIONS[code] ?? 'see its manual'}` };
}

/** The span that these bytes ask for, if they are a request. */
export function spanAt(bytes: Uint8Array): Span {
  return { function: bytes[1], first: (bytes[2] << 8) | bytes[3], count: (bytes[4] << 8) | bytes[5] };
}

/**
 * Finds the frames of both directions. A frame with a zero after it still passes the CRC, so the same bytes can be both
 * a request and a reply. They are a request if they ask for one of the `expected` spans, and otherwise a reply.
 */
export function scanBus(
  expected: readonly Span[],
  remarks: Pick<Remarks, 'reject'>,
  onMessage: (message: Request | Answer, frame: Uint8Array) => void,
): FrameScanner {
  const isExpected = (bytes: Uint8Array): boolean => {
    const { function: code, first, count } = spanAt(bytes);
    return expected.some((span) => span.function === code && span.first === first && span.count === count);
  };
  const onFrame = (frame: Uint8Array): void => {
    const [address, code] = frame;
    if (code & EXCEPTION_FLAG)
      onMessage({ kind: 'exception', address, function: code - EXCEPTION_FLAG, data: frame.subarray(2, 3) }, frame);
    else if (frame.length === REQUEST_BYTES && (isExpected(frame) || replyBytesAt(frame) !== REQUEST_BYTES))
      onMessage({ kind: 'request', address, ...spanAt(frame) }, frame);
    else onMessage({ kind: 'reply', address, function: code, data: frame.subarray(HEAD_BYTES, -CRC_BYTES) }, frame);
  };
  const reject = (rejection: Rejection, sample: Uint8Array): void => {
    // Many adapters make a zero each time that the line turns round.
    if (sample.length > 2 || sample.some((byte) => byte !== 0)) remarks.reject(rejection, sample);
  };
  const frameBytesMax = HEAD_BYTES + DATA_BYTES_MAX + CRC_BYTES;
  return new FrameScanner({ frameBytesMax, examine: (bytes) => examine(bytes, isExpected), onFrame }, { reject });
}

function replyBytesAt([, code, dataBytes]: Uint8Array): number | undefined {
  const isPossible = dataBytes > 0 && dataBytes <= DATA_BYTES_MAX && (readsBits(code) || dataBytes % 2 === 0);
  return isPossible ? HEAD_BYTES + dataBytes + CRC_BYTES : undefined;
}

function examine(bytes: Uint8Array, isExpected: (bytes: Uint8Array) => boolean): Verdict {
  if (bytes[0] < 1 || bytes[0] > ADDRESS_MAX) return 'noise';
  if (bytes.length < 2) return 'more';
  const code = bytes[1] & ~EXCEPTION_FLAG;
  if (code < 1 || code > 4) return 'noise';
  const tryLength = (length: number): Verdict => {
    if (bytes.length < length) return 'more';
    return crc16(bytes.subarray(0, length)) === 0 ? length : BAD_CRC;
  };
  if (code !== bytes[1] || bytes.length < HEAD_BYTES + CRC_BYTES) return tryLength(HEAD_BYTES + CRC_BYTES);
  const { count } = spanAt(bytes);
  const replyBytes = replyBytesAt(bytes);
  const asReply = replyBytes === undefined ? 'noise' : tryLength(replyBytes);
  const asRequest = bytes.length < 6 || (count > 0 && count <= countMaxOf(code)) ? tryLength(REQUEST_BYTES) : 'noise';
  const [likelier, other] = isExpected(bytes) ? [asRequest, asReply] : [asReply, asRequest];
  return likelier === 'noise' || (likelier === BAD_CRC && other !== 'noise') ? other : likelier;
}
