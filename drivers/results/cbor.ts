import { Encoder } from 'cbor-x/index-no-eval';

const encoder = new Encoder({ useRecords: false, variableMapSize: true });

/** Plain RFC 8949, with none of the library's extensions. */
export function encodeCbor(value: unknown): Buffer {
  // The library's result is a view of its whole working buffer, which a waiting message should not keep alive.
  return Buffer.from(encoder.encode(value));
}
