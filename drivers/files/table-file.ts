import { stat } from 'node:fs/promises';
import { Batch } from '../../runtime/input/batch.js';
import { TABLE_ROWS_MAX } from '../../runtime/input/table.js';
import { offsetOfColumn } from '../../runtime/rows.js';
import { NULL } from '../../runtime/values.js';
import type { Decoding } from '../decoding.js';
import { Intake } from '../intake.js';
import { explain } from '../system-errors.js';
import { sampleOf } from '../text.js';
import { type FileFrame, type NamedBytes, openFile, placeOf } from './file-frames.js';
import { bytesOfFile } from './text-file.js';

const TEXT_LENGTH_MAX = 16 * 1024 * 1024;
const WARNINGS_MAX = 3;

export interface TableFile extends NamedBytes {
  readonly decoding: Decoding;
}

export interface TableContent {
  readonly batches: readonly Batch[];
  readonly rowCount: number;
  readonly warnings: readonly string[];
}

/** A table is taken whole or not at all. A fault names the file and, if it has one, the line. */
export type TableOutcome = TableContent | { readonly fault: string };

/** Reads a chunk at a time, so that other work goes on meanwhile. Memory: up to `TABLE_ROWS_MAX` rows and their keys. */
export async function readTable(file: TableFile): Promise<TableOutcome> {
  const reader = new TableReader(file);
  try {
    await reader.read();
  } catch (error) {
    return { fault: `cannot read ${file.name}: ${explain(error)}` };
  }
  return reader.outcome;
}

export function readTableAt(path: string, decoding: Decoding): Promise<TableOutcome> {
  return readTable({ name: path, decoding, bytes: bytesOfFile(path) });
}

/** Differs whenever the file at a path has been written, replaced or removed. */
export async function versionOfFile(path: string): Promise<string> {
  try {
    const { ino, size, mtimeMs, ctimeMs } = await stat(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch (error) {
    return explain(error);
  }
}

class TableReader {
  #fault: string | undefined;
  #rowCount = 0;
  readonly #batches: Batch[] = [];
  readonly #warnings: string[] = [];
  readonly #lineByKey = new Map<string, number>();
  readonly #file: TableFile;

  constructor(file: TableFile) {
    this.#file = file;
  }

  get outcome(): TableOutcome {
    if (this.#fault !== undefined) return { fault: this.#fault };
    return { batches: this.#batches, rowCount: this.#rowCount, warnings: this.#warnings };
  }

  async read(): Promise<void> {
    const { name, decoding } = this.#file;
    const onWarning = (message: string): void => {
      if (this.#warnings.length < WARNINGS_MAX) this.#warnings.push(`${name}: ${message}`);
    };
    const { format, frames } = await openFile(this.#file, decoding, onWarning);
    const intake = new Intake<FileFrame>({
      decoding,
      format,
      arrivalMs: () => NULL,
      onBatch: (batch, origins) => this.#keep(batch, origins),
      onRejected: ({ detail }, line) => this.#fail(detail, line),
      onWarning,
    });
    let length = 0;
    for await (const lines of frames) {
      for (const line of lines) {
        length += line.frame.length;
        if (line.rejection === undefined) intake.take(line);
        else this.#fail(line.rejection.detail, line);
      }
      if (length > TEXT_LENGTH_MAX) throw new Error(`a table's file may hold ${TEXT_LENGTH_MAX / 2 ** 20} MiB at most`);
      intake.flush();
      if (this.#fault !== undefined) return;
    }
    intake.end();
    intake.flush();
  }

  #keep(batch: Batch, lines: readonly FileFrame[]): void {
    for (let row = 0; row < batch.length; row++) {
      if (++this.#rowCount > TABLE_ROWS_MAX)
        this.#fail(`a table's file may hold ${TABLE_ROWS_MAX} rows at most`, lines[row]);
      else if (batch.stream.key.length > 0) this.#checkKey(keyOf(batch, row), lines[row]);
    }
    const copy = new Batch(batch.stream, batch.length);
    copy.rows.set(batch.rows.subarray(0, copy.rows.length));
    for (const text of batch.texts) copy.texts.push(text);
    copy.length = batch.length;
    this.#batches.push(copy);
  }

  /** The engine would refuse a duplicate too, but it knows nothing of lines. */
  #checkKey(key: string, line: FileFrame): void {
    const first = this.#lineByKey.get(key);
    if (first === undefined) this.#lineByKey.set(key, line.number);
    else this.#fail(`duplicate key: line ${first} has the same primary key`, line);
  }

  #fail(detail: string, line: FileFrame): void {
    this.#fault ??= `${placeOf(this.#file.name, line)}: ${detail}. The line: ${sampleOf(line.frame)}`;
  }
}

function keyOf({ stream, rows, stride, texts }: Batch, row: number): string {
  return JSON.stringify(
    stream.key.map((column) => {
      const value = rows[row * stride + offsetOfColumn(column)];
      return stream.columns[column].type === 'TEXT' ? texts[value] : value;
    }),
  );
}
