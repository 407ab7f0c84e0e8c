import type { Field } from '../../drivers/formats/decoder.js';
import type { ColumnSource } from '../../drivers/intake.js';
import { coerceNumber } from '../../runtime/input/coerce.js';
import type { StreamColumn, StreamSchema } from '../../runtime/input/schema.js';
import { SECOND_MS } from '../../runtime/time.js';
import { NULL } from '../../runtime/values.js';

const USUAL_COLUMNS = ['time', 'timestamp'].map(
  (name): StreamColumn => ({ name, type: 'TIMESTAMP', inSeconds: false }),
);

/**
 * When each recorded reading arrived, for a stream that goes by arrival. A file can say so in one of the stream's
 * TIMESTAMP columns, or in a field named `time` or `timestamp`. If its first reading does not, they are a second apart.
 */
export class RecordedArrivals {
  readonly fields: readonly Field[];
  #isCounting: boolean | undefined;
  #count = 0;
  readonly #columns: readonly StreamColumn[];
  readonly #stream: StreamSchema;
  readonly #warn: (message: string) => void;

  constructor(stream: StreamSchema, sources: readonly ColumnSource[], warn: (message: string) => void) {
    const isNeeded = stream.timeColumn === undefined || sources[stream.timeColumn].kind === 'arrival';
    this.#columns = isNeeded ? [...stream.columns.filter(({ type }) => type === 'TIMESTAMP'), ...USUAL_COLUMNS] : [];
    this.fields = this.#columns.map(({ name, type }) => ({ name, type, isOptional: true }));
    this.#stream = stream;
    this.#warn = warn;
  }

  /** Given the values of `fields`. NULL if the reading should have a time and has none. */
  next(values: readonly unknown[]): number {
    if (this.#columns.length === 0) return NULL;
    const index = values.findIndex((value) => value !== undefined);
    if (this.#isCounting === undefined && index < 0)
      this.#warn('the readings have no time, so they are taken to be a second apart');
    this.#isCounting ??= index < 0;
    if (this.#isCounting) return this.#count++ * SECOND_MS;
    const timeMs = index < 0 ? NULL : coerceNumber(values[index], this.#columns[index], this.#stream.zone);
    return typeof timeMs === 'number' ? timeMs : NULL;
  }
}
