/** A message that is too large for a broker goes in pieces. */
import { crc32 } from 'node:zlib';
import { MESSAGE_BYTES, PARCEL_BYTES_MAX, type Piece, Unusable, writePiece } from './wire.js';

/** At most, around a piece's bytes. */
const PIECE_ENVELOPE_BYTES = 24;
const WHOLE_BYTES_MAX = PARCEL_BYTES_MAX + MESSAGE_BYTES.usual;
const HELD_BYTES_MAX = 2 * WHOLE_BYTES_MAX;
/** What keeping a piece costs beyond its bytes. */
const KEEPING_BYTES = 200;

/** The same message in the same number of pieces is always cut alike, so that a second try can fill the gaps of the first. */
export function* cut(message: Buffer, payloadBytesMax: number): Generator<Buffer, void> {
  if (message.length <= payloadBytesMax) return yield message;
  const count = Math.ceil(message.length / (Math.max(payloadBytesMax, MESSAGE_BYTES.least / 2) - PIECE_ENVELOPE_BYTES));
  const [size, check] = [Math.ceil(message.length / count), crc32(message)];
  for (let index = 0; index < count; index++)
    yield writePiece({ bytes: message.subarray(index * size, (index + 1) * size), check, index, count });
}

interface Unfinished {
  readonly pieces: Map<number, Buffer>;
  bytes: number;
}

/** Memory: `HELD_BYTES_MAX`. Past that, the message that has waited longest for a piece is forgotten, to be sent again. */
export class Joiner {
  #heldBytes = 0;
  readonly #unfinished = new Map<string, Unfinished>();

  /** Returns the whole message at its last piece. */
  add(sender: string, { bytes, check, index, count }: Piece): Buffer | Unusable | undefined {
    if (index >= count) return new Unusable('garbage', `it is piece ${index + 1} of ${count}`);
    if (Math.max(1, bytes.length) * (count - 1) > WHOLE_BYTES_MAX)
      return new Unusable('too-long', `it is a piece of a message of more than ${WHOLE_BYTES_MAX} bytes`);
    const key = `${sender} ${check} ${count}`;
    const whole = this.#take(key) ?? { pieces: new Map(), bytes: 0 };
    if (!whole.pieces.has(index)) {
      // A view would keep all that came from the socket with it.
      whole.pieces.set(index, Buffer.from(bytes));
      whole.bytes += bytes.length + KEEPING_BYTES;
    }
    if (whole.pieces.size < count) return void this.#keep(key, whole);
    const message = Buffer.concat([...whole.pieces].sort(([one], [other]) => one - other).map(([, each]) => each));
    return crc32(message) === check ? message : new Unusable('garbage', 'its pieces do not fit together');
  }

  #take(key: string): Unfinished | undefined {
    const whole = this.#unfinished.get(key);
    this.#unfinished.delete(key);
    this.#heldBytes -= whole?.bytes ?? 0;
    return whole;
  }

  #keep(key: string, whole: Unfinished): void {
    this.#unfinished.set(key, whole);
    this.#heldBytes += whole.bytes;
    for (const oldest of this.#unfinished.keys()) {
      if (this.#heldBytes <= HELD_BYTES_MAX) return;
      this.#take(oldest);
    }
  }
}
