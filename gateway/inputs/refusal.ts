/** A reading that was turned away, and whose it was. */
import type { Decoding } from '../../drivers/decoding.js';
import type { Delivery } from '../../drivers/intake.js';
import { sampleOf } from '../../drivers/text.js';
import type { Batch, Rejection } from '../../runtime/input/batch.js';
import { coerceNumber, coerceText, Misfit } from '../../runtime/input/coerce.js';
import type { StreamSchema } from '../../runtime/input/schema.js';
import { HEADER_WIDTH } from '../../runtime/rows.js';
import { isNull, type Value } from '../../runtime/values.js';

export interface Refused extends Rejection, Delivery {
  readonly stream: string;
  /** By its key where that is known, and otherwise by its topic or its input. */
  readonly sensor: string;
  /** If it got as far as being one. */
  readonly reading?: Readonly<Record<string, Value>>;
}

function valueAt({ stream, rows, stride, texts }: Batch, reading: number, column: number): Value {
  const value = rows[reading * stride + HEADER_WIDTH + column];
  const { type } = stream.columns[column];
  if (isNull(value)) return null;
  return type === 'TEXT' ? texts[value] : type === 'BOOLEAN' ? value === 1 : value;
}

export function readingAt(batch: Batch, reading: number): Record<string, Value> {
  return Object.fromEntries(batch.stream.columns.map(({ name }, column) => [name, valueAt(batch, reading, column)]));
}

/** The columns that tell sensors apart. With no KEY they are those of the topic, if it has any. */
export function sensorColumns({ stream, sources, presence }: Decoding): readonly number[] {
  // The rows of a table and the events of presence are no sensor's readings.
  if (stream.kind === 'table' || presence !== undefined) return [];
  return stream.key.length > 0 ? stream.key : sources.flatMap(({ kind }, column) => (kind === 'capture' ? column : []));
}

export function sensorAt(batch: Batch, reading: number, columns: readonly number[]): string | undefined {
  return nameOf(columns.map((column) => valueAt(batch, reading, column)));
}

/** For a reading that was rejected, with what is known of each column. It gives the same name as a good one would. */
export function sensorOf(
  stream: StreamSchema,
  columns: readonly number[],
  rawOf: (column: number) => unknown,
): string | undefined {
  const key = columns.map((index) => {
    const column = stream.columns[index];
    const value =
      column.type === 'TEXT' ? coerceText(rawOf(index), column.lengthMax) : coerceNumber(rawOf(index), column, stream);
    if (value instanceof Misfit || Number.isNaN(value)) return null;
    return column.type === 'BOOLEAN' ? value === 1 : value;
  });
  return nameOf(key);
}

/** Undefined unless the whole key is there. */
function nameOf(key: readonly Value[]): string | undefined {
  return key.length === 0 || key.includes(null) ? undefined : sampleOf(key.join('/'));
}
