import type { Rejection } from '../../runtime/input/batch.js';
import type { ColumnType } from '../../runtime/values.js';
import type { Frame } from '../transport.js';

/** A value to take from each reading. */
export interface Field {
  /** Its name in the payload; dots lead into nested objects. */
  readonly name: string;
  readonly type: ColumnType;
  /** Taken if it is there, but not expected: it has no place in a CSV row without a header. */
  readonly isOptional?: boolean;
}

/** Where a decoder puts what it finds. */
export interface Readings {
  /** One raw value for each field, `undefined` where it is absent. The array is the decoder's again on return. */
  add(values: readonly unknown[]): void;
  reject(rejection: Rejection): void;
  /** Something that the user should hear once, though no reading is lost. */
  warn(message: string): void;
}

/** Turns frames into readings. It does no I/O and never throws: what it cannot read it rejects. */
export interface Decoder {
  decode(frame: Frame): void;
  /** Forgets what the lines of one message have set, since the next may be another sender's. */
  endMessage?(): void;
}

/** A payload format, or a device's protocol. */
export interface Format {
  /** Whether a message with several lines is several frames. */
  readonly isLines: boolean;
  createDecoder(fields: readonly Field[], readings: Readings): Decoder;
}
