import { ByteReader } from '../byte-reader.js';
import { Malformed } from '../malformed.js';

export const WIRE = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 };

/** One Protocol Buffers message, read by field number. Where a field comes twice the last wins. Throws `Malformed`. */
export class ProtobufMessage {
  /** By key, which is the field number and the wire type together. */
  readonly #values = new Map<number, (bigint | Buffer)[]>();

  constructor(bytes: Uint8Array) {
    for (const reader = new ByteReader(bytes); !reader.isAtEnd; ) {
      const key = readVarint(reader);
      if (key < 8n || key >= 2n ** 32n) throw new Malformed('a field has an impossible number');
      const value = readValue(reader, Number(key & 7n));
      if (!this.#values.get(Number(key))?.push(value)) this.#values.set(Number(key), [value]);
    }
  }

  integer(field: number): bigint | undefined {
    return this.#all(field, WIRE.varint).at(-1) as bigint | undefined;
  }

  float(field: number): number | undefined {
    return (this.#all(field, WIRE.fixed32).at(-1) as Buffer | undefined)?.readFloatLE();
  }

  double(field: number): number | undefined {
    return (this.#all(field, WIRE.fixed64).at(-1) as Buffer | undefined)?.readDoubleLE();
  }

  text(field: number): string | undefined {
    return this.parts(field).at(-1)?.toString();
  }

  /** Each occurrence of a string of bytes or a nested message. */
  parts(field: number): Buffer[] {
    return this.#all(field, WIRE.delimited) as Buffer[];
  }

  #all(field: number, wire: number): (bigint | Buffer)[] {
    return this.#values.get(field * 8 + wire) ?? [];
  }
}

function readValue(reader: ByteReader, wire: number): bigint | Buffer {
  switch (wire) {
    case WIRE.varint:
      return readVarint(reader);
    case WIRE.fixed64:
      return reader.take(8);
    case WIRE.delimited:
      return reader.take(readVarint(reader));
    case WIRE.fixed32:
      return reader.take(4);
    default:
      throw new Malformed('it is not Protocol Buffers');
  }
}

function readVarint(reader: ByteReader): bigint {
  let value = 0n;
  for (let shift = 0n; shift < 64n; shift += 7n) {
    const byte = reader.byte();
    value |= BigInt(byte & 0x7f) << shift;
    if (byte < 0x80) return BigInt.asUintN(64, value);
  }
  throw new Malformed('an integer has more than 64 bits');
}
