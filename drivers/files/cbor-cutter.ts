/** A file of CBOR messages one after another, which RFC 8742 calls a sequence. */
import { lengthOfFirstItem } from '../formats/cbor-reader.js';
import { FRAME_LENGTH_MAX } from '../formats/limits.js';
import type { BytePiece } from './cutter.js';

const SELF_DESCRIBED = 0xd9d9;
const DAMAGED = {
  reason: 'bad-cbor',
  detail: 'a message is cut off, damaged or too long, and nothing shows where the next starts, so the rest is left out',
};

/** No text in UTF-8 starts as a list, a map or the tag that marks CBOR does. */
export function startsAsCbor([first, second]: Uint8Array): boolean {
  return (first >= 0x80 && first < 0xc0) || first * 256 + second === SELF_DESCRIBED;
}

/** Stops at the first message that is damaged. Memory: `FRAME_LENGTH_MAX` and one chunk. */
export async function* cborMessagesOf(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<BytePiece[]> {
  let held: Uint8Array = new Uint8Array();
  let offset = 0;
  for await (const chunk of bytes) {
    held = Buffer.concat([held, chunk]);
    const frames: BytePiece[] = [];
    for (let length = lengthOfFirstItem(held); length !== undefined; length = lengthOfFirstItem(held)) {
      frames.push({ frame: held.subarray(0, length), number: offset });
      held = held.subarray(length);
      offset += length;
    }
    yield frames;
    if (held.length > FRAME_LENGTH_MAX) break;
  }
  if (held.length > 0) yield [{ frame: held, number: offset, rejection: DAMAGED }];
}
