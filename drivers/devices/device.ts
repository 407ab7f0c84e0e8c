import type { Format } from '../formats/decoder.js';

/** A sensor that Weir knows by name. */
export interface Device extends Format {
  /** The fields that its readings have. */
  readonly offers: readonly string[];
  readonly baudRate: number;
}
