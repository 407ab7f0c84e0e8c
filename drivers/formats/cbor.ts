// This build never compiles code from the keys that it reads.
import { Decoder as CborDecoder, Encoder, setSizeLimits } from 'cbor-x/index-no-eval';
import { messageOf } from '../../runtime/errors.js';
import type { Decoder, Field, Readings } from './decoder.js';
import { RecordReader } from './records.js';

/** Five bytes can claim a list of millions, and the library allocates before it reads. */
const ITEMS_MAX = 65_536;
setSizeLimits({ maxArraySize: ITEMS_MAX, maxMapSize: ITEMS_MAX, maxObjectSize: ITEMS_MAX });

const encoder = new Encoder({ useRecords: false, variableMapSize: true });

/** Plain RFC 8949, with none of the library's extensions. */
export function encodeCbor(value: unknown): Buffer {
  // The library's result is a view of its whole working buffer, which a waiting message should not keep alive.
  return Buffer.from(encoder.encode(value));
}

/** One map, or a list of them. */
export function createCborDecoder(fields: readonly Field[], readings: Readings, listPath?: string): Decoder {
  const reader = new RecordReader(fields, readings, listPath);
  const decoder = new CborDecoder({ useRecords: false, mapsAsObjects: true });
  return {
    decode(frame) {
      let document: unknown;
      try {
        document = decoder.decode(typeof frame === 'string' ? Buffer.from(frame) : frame);
      } catch (error) {
        readings.reject({ reason: 'bad-cbor', detail: messageOf(error) });
        return;
      }
      reader.read(document);
    },
  };
}
