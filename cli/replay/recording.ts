import { columnSources } from '../../drivers/column-sources.js';
import { DEVICES, type DeviceName } from '../../drivers/devices/index.js';
import { decodeTextStream } from '../../drivers/files/text-file.js';
import { GUESS_LINES_MAX, guessFormat } from '../../drivers/formats/guess.js';
import type { FormatName } from '../../drivers/formats/index.js';
import { Intake } from '../../drivers/intake.js';
import { FILE_LINE_LENGTH_MAX, type Line, LineSplitter } from '../../drivers/lines.js';
import { isDeviceName, loadFormat } from '../../drivers/load-format.js';
import { explain } from '../../drivers/system-errors.js';
import { sampleOf } from '../../drivers/text.js';
import type { Batch, Rejection } from '../../runtime/input/batch.js';
import type { StreamSchema } from '../../runtime/input/schema.js';
import type { Untimely } from '../../runtime/input/source.js';
import { RecordedArrivals } from './recorded-arrivals.js';
import { TimeOrder } from './time-order.js';

const SAMPLES_MAX = 3;

export interface RecordingFile {
  /** As the user wrote it. */
  readonly name: string;
  readonly stream: StreamSchema;
  /** Left out, the first lines decide between JSON and CSV. */
  readonly format: FormatName | DeviceName | undefined;
  readonly bytes: AsyncIterable<Uint8Array>;
}

export interface RecordingHost {
  readonly untilMs: number | undefined;
  /** Hands a batch to the engine, and returns the readings that its time left out. */
  push(batch: Batch): readonly Untimely[];
  warn(message: string): void;
}

/** One recorded file, read a batch at a time. Memory: one chunk of the file and one batch, whatever its length. */
export class Recording {
  readonly rejected: Record<string, number> = {};
  readonly order = new TimeOrder((kind, number, describe) =>
    this.#tell(kind, SAMPLES_MAX, () => `${this.file.name}:${number}: ${describe()}`),
  );
  bytesRead = 0;
  #isAtEnd = false;
  #intake: Intake<Line> | undefined;
  /** Split off but not decoded yet, last first. */
  #lines: Line[] = [];
  readonly #told = new Map<string, number>();
  readonly #text: AsyncIterator<string>;
  readonly #splitter: LineSplitter;
  readonly #host: RecordingHost;

  constructor(
    readonly file: RecordingFile,
    host: RecordingHost,
  ) {
    this.#host = host;
    this.#text = decodeTextStream(this.#countBytes(file.bytes));
    this.#splitter = new LineSplitter(FILE_LINE_LENGTH_MAX, {
      onLine: (frame, number) => this.#addLine({ frame, number }),
      onTooLong: (rejection, frame, number) => this.#reject(rejection, { frame, number }),
    });
  }

  /** The readings that `read` has made ready, if any. */
  get batch(): Batch | undefined {
    return this.#intake?.batch.length ? this.#intake.batch : undefined;
  }

  get beyondCount(): number {
    return this.#intake?.beyondCount ?? 0;
  }

  /** Fills the batch from the text at hand, and waits for more only while it is empty. It stays empty at the end. */
  async read(): Promise<void> {
    for (;;) {
      const isFormatClear = this.#intake !== undefined || this.file.format !== undefined || this.#isAtEnd;
      if (this.#lines.length > (isFormatClear ? 0 : 1)) {
        this.#intake ??= await this.#createIntake();
        while (this.#lines.length > 0 && !this.#intake.batch.isFull) this.#intake.take(this.#lines.pop() as Line);
      }
      if (this.batch !== undefined || this.#isAtEnd) return;
      await this.#readChunk();
    }
  }

  push(): void {
    this.#intake?.flush();
  }

  async *#countBytes(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of bytes) {
      this.bytesRead += chunk.length;
      yield chunk;
    }
  }

  async #readChunk(): Promise<void> {
    const chunk = await this.#text.next().catch((error) => {
      throw new Error(`cannot read ${this.file.name}: ${explain(error)}`, { cause: error });
    });
    if (chunk.done) {
      const { text, number } = this.#splitter.takeRest();
      this.#addLine({ frame: text, number });
      this.#isAtEnd = true;
    } else {
      this.#splitter.write(chunk.value);
    }
    this.#lines.reverse();
  }

  #addLine(line: Line): void {
    if (line.frame.trim() !== '') this.#lines.push(line);
  }

  async #createIntake(): Promise<Intake<Line>> {
    const { name, stream } = this.file;
    const firstLines = this.#lines.slice(-GUESS_LINES_MAX).map(({ frame }) => frame);
    const format = this.file.format ?? guessFormat(name, firstLines);
    const sources = columnSources(stream, { device: isDeviceName(format) ? DEVICES[format] : undefined });
    const warn = (message: string): void => this.#tell(message, 1, () => `${name}: ${message}`);
    const arrivals = new RecordedArrivals(stream, sources, warn);
    return new Intake<Line>({
      stream,
      sources,
      format: await loadFormat(format),
      untilMs: this.#host.untilMs,
      timeFields: arrivals.fields,
      arrivalMs: (values) => arrivals.next(values),
      onWarning: warn,
      onRejected: (rejection, line) => this.#reject(rejection, line),
      onBatch: (batch, lines) => this.order.follow(batch, lines, this.#host.push(batch)),
    });
  }

  #reject({ reason, detail }: Rejection, { frame, number }: Line): void {
    this.rejected[reason] = (this.rejected[reason] ?? 0) + 1;
    this.#tell(
      reason,
      SAMPLES_MAX,
      () => `${this.file.name}:${number}: rejected as ${reason}: ${detail}. The line: ${sampleOf(frame)}`,
    );
  }

  /** Warns of only the first few of each kind; the totals come at the end. */
  #tell(kind: string, timesMax: number, describe: () => string): void {
    const times = this.#told.get(kind) ?? 0;
    if (times === timesMax) return;
    this.#told.set(kind, times + 1);
    this.#host.warn(describe());
  }
}
