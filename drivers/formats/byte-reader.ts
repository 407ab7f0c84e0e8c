import { Malformed } from './malformed.js';

/** A number, if one holds it exactly. */
export function narrow(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/** Walks through a binary message, and never past its end. */
export class ByteReader {
  #offset = 0;
  readonly #bytes: Buffer;

  constructor(bytes: Uint8Array) {
    this.#bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get offset(): number {
    return this.#offset;
  }

  get isAtEnd(): boolean {
    return this.#offset === this.#bytes.length;
  }

  byte(): number {
    return this.#bytes[this.#advance(1)];
  }

  /** A view of the message, not a copy. */
  take(count: number | bigint): Buffer {
    return this.#bytes.subarray(this.#advance(Number(count)), this.#offset);
  }

  /** Passes over this byte, if it is the next. */
  skip(byte: number): boolean {
    if (this.#bytes[this.#offset] !== byte) return false;
    this.#offset++;
    return true;
  }

  #advance(count: number): number {
    if (count > this.#bytes.length - this.#offset) throw new Malformed('it ends in the middle of a value');
    this.#offset += count;
    return this.#offset - count;
  }
}
