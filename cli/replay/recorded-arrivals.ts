import { OWN_TIME_NAME, TIME_NAMES } from '../../drivers/column-sources.js';
import type { Decoding } from '../../drivers/decoding.js';
import type { Field } from '../../drivers/formats/decoder.js';
import { type Rejection, rejectionOf } from '../../runtime/input/batch.js';
import { coerceNumber, Misfit } from '../../runtime/input/coerce.js';
import type { StreamColumn } from '../../runtime/input/schema.js';
import { doubtOfTime } from '../../runtime/input/timestamps.js';
import { findByName } from '../../runtime/names.js';
import { SECOND_MS } from '../../runtime/time.js';
import { NULL } from '../../runtime/values.js';

function timeColumn(name: string): StreamColumn {
  return { name, type: 'TIMESTAMP', inSeconds: false };
}

/** The fields in which a recording may say when a reading came, each under its name in the payload. */
function candidatesOf({ stream, sources, presence }: Decoding): StreamColumn[] {
  if (presence !== undefined) return (presence.timeField ? [presence.timeField] : TIME_NAMES).map(timeColumn);
  if (stream.timeColumn !== undefined && sources[stream.timeColumn].kind !== 'arrival') return [];
  const declared = stream.columns.flatMap((column, index) => {
    const source = sources[index];
    return column.type === 'TIMESTAMP' ? [source.kind === 'field' ? { ...column, name: source.name } : column] : [];
  });
  return [timeColumn(OWN_TIME_NAME), ...declared, ...TIME_NAMES.map(timeColumn)];
}

/**
 * When each recorded reading arrived, for a stream that goes by arrival. A file can say so in one of the stream's
 * TIMESTAMP columns, or in a field named `time` or `timestamp`. If its first reading does not, they are a second apart.
 */
export class RecordedArrivals {
  readonly fields: readonly Field[];
  /** Readings of a device with no trusted clock that were given the time of the one before. */
  movedCount = 0;
  #isCounting: boolean | undefined;
  #lastMs = -Infinity;
  readonly #columns: readonly StreamColumn[];
  readonly #isClockDoubted: boolean;
  readonly #decoding: Decoding;
  readonly #warn: (message: string) => void;

  constructor(decoding: Decoding, warn: (message: string) => void) {
    const offers = decoding.format?.offers;
    this.#columns = candidatesOf(decoding);
    this.fields = this.#columns.map(({ name, type }) => ({ name, type, isOptional: true }));
    this.#isClockDoubted = offers !== undefined && !offers.includes('time');
    // A `time` that the stream declares as TEXT need not be a time at all.
    this.#isClockDoubted ||= TIME_NAMES.some((name) => findByName(decoding.stream.columns, name)?.type === 'TEXT');
    this.#decoding = decoding;
    this.#warn = warn;
  }

  /** Given the values of `fields`. NULL if the reading should have a time and has none. */
  next(values: readonly unknown[]): number | Rejection {
    if (this.#columns.length === 0) return NULL;
    const index = values.findIndex((value) => value !== undefined);
    const written = index < 0 ? NULL : coerceNumber(values[index], this.#columns[index], this.#decoding.stream);
    if (written instanceof Misfit && (!this.#isClockDoubted || written.reason !== 'bad-value'))
      return rejectionOf(this.#columns[index].name, values[index], written);
    const timeMs = typeof written === 'number' ? written : NULL;
    // A device with a clock says null while that is not set, and its reading is still good.
    const isDoubted = this.#isClockDoubted || (values[index] === null && this.#decoding.format?.device !== undefined);
    if (this.#isCounting === undefined) {
      this.#isCounting = index < 0 || (isDoubted && Number.isNaN(timeMs));
      if (this.#isCounting) this.#warn('the readings have no time, so they are taken to be a second apart');
      else this.#tellOfDoubt(values[index], this.#columns[index]);
    }
    if (this.#isCounting) this.#lastMs = Math.max(0, this.#lastMs + SECOND_MS);
    else if (!isDoubted || timeMs >= this.#lastMs) this.#lastMs = timeMs;
    else this.movedCount++;
    return this.#lastMs;
  }

  #tellOfDoubt(raw: unknown, column: StreamColumn): void {
    const doubt = doubtOfTime(raw, column, this.#decoding.stream);
    if (doubt !== undefined) this.#warn(`${column.name}: ${doubt}`);
  }
}
