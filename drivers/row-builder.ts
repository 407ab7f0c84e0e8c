import { Batch, type Rejection } from '../runtime/input/batch.js';
import { doubtOfTime } from '../runtime/input/timestamps.js';
import type { ColumnSource } from './column-sources.js';
import type { Columns } from './decoding.js';
import type { Field } from './formats/decoder.js';

/** Puts a decoder's values together with constants, topic captures and the time of arrival, as rows of a batch. */
export class RowBuilder {
  readonly batch: Batch;
  /** What to ask of the decoder. */
  readonly fields: readonly Field[];
  #hasRows = false;
  readonly #warn: (message: string) => void;
  readonly #sources: readonly ColumnSource[];
  readonly #values: unknown[] = [];

  constructor({ stream, sources }: Columns, warn: (message: string) => void, capacity?: number) {
    this.#warn = warn;
    this.batch = new Batch(stream, capacity);
    this.#sources = sources;
    this.fields = sources.flatMap((source, index) =>
      source.kind === 'field'
        ? [{ name: source.name, type: stream.columns[index].type, isOptional: source.isOptional ?? false }]
        : [],
    );
  }

  add(
    fieldValues: readonly unknown[],
    captures: readonly string[] | undefined,
    arrivalMs: number,
  ): Rejection | undefined {
    let field = 0;
    for (let index = 0; index < this.#sources.length; index++) {
      const source = this.#sources[index];
      if (source.kind === 'field') this.#values[index] = fieldValues[field++];
      else if (source.kind === 'capture') this.#values[index] = captures?.[source.index];
      else this.#values[index] = source.kind === 'constant' ? source.value : new Date(arrivalMs);
    }
    const rejection = this.batch.append(this.#values, arrivalMs);
    if (rejection === undefined && !this.#hasRows) this.#lookAtFirstTimes();
    return rejection;
  }

  /** The raw value that the latest call to `add` had for a column. */
  latestOf(column: number): unknown {
    return this.#values[column];
  }

  #lookAtFirstTimes(): void {
    const { stream } = this.batch;
    this.#hasRows = true;
    stream.columns.forEach((column, index) => {
      const doubt = column.type === 'TIMESTAMP' && doubtOfTime(this.#values[index], column, stream);
      if (doubt) this.#warn(`${column.name}: ${doubt}`);
    });
  }
}
