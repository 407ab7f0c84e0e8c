import { bytesOfFrame, type Frame } from '../text.js';
import { readCbor } from './cbor-reader.js';
import type { Decoder, Field, Readings, Remarks } from './decoder.js';
import { admit } from './limits.js';
import { orReject } from './malformed.js';
import { RecordReader } from './records.js';

/** The document in a frame, or undefined once the frame has been rejected. */
export function parseCbor(frame: Frame, remarks: Remarks): unknown {
  return admit(frame, remarks) ? orReject('bad-cbor', remarks, () => readCbor(bytesOfFrame(frame))) : undefined;
}

/** One map, a list of them, or an envelope with a list at `listPath`. */
export function createCborDecoder(fields: readonly Field[], readings: Readings, listPath?: string): Decoder {
  const reader = new RecordReader(fields, readings, listPath);
  return {
    decode(frame) {
      const document = parseCbor(frame, readings);
      if (document !== undefined) reader.read(document);
    },
  };
}
