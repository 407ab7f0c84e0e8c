import { Batch, type Rejection } from '../runtime/input/batch.js';
import type { StreamSchema } from '../runtime/input/schema.js';
import type { Value } from '../runtime/values.js';
import type { Decoder, Field, Format, Readings } from './formats/decoder.js';
import { textOfFrame } from './text.js';
import type { Frame } from './transport.js';

/** Where one of a stream's columns gets its value. */
export type ColumnSource =
  | { readonly kind: 'field'; readonly name: string }
  | { readonly kind: 'capture'; readonly index: number }
  | { readonly kind: 'constant'; readonly value: Value }
  /** The time of arrival, for a device that has no clock. */
  | { readonly kind: 'arrival' };

/** A frame, with whatever its taker needs to say where it came from. */
export interface Delivery {
  readonly frame: Frame;
  /** A frame with a topic is a message, which stands alone. One without is a line among others. */
  readonly topic?: string | undefined;
  /** The parts of its topic that stand for columns. */
  readonly captures?: readonly string[] | undefined;
}

export interface IntakeOptions<Origin extends Delivery> {
  readonly stream: StreamSchema;
  readonly format: Format;
  /** One for each column. */
  readonly sources: readonly ColumnSource[];
  /** Fields that fill no column, but may tell `arrivalMs` when a recorded reading came. */
  readonly timeFields?: readonly Field[];
  arrivalMs(timeValues: readonly unknown[]): number;
  /** Readings after this time are left out. */
  readonly untilMs?: number | undefined;
  /** The batch and its origins, one for each reading, are cleared on return. */
  onBatch(batch: Batch, origins: readonly Origin[]): void;
  onRejected(rejection: Rejection, origin: Origin): void;
  onWarning(message: string): void;
}

const NO_VALUES: readonly unknown[] = [];

/** Turns one input's frames into batches for a stream. A bad reading is rejected alone, even from the middle of a list. */
export class Intake<Origin extends Delivery> {
  readonly batch: Batch;
  /** Readings left out for being after `untilMs`. */
  beyondCount = 0;
  readonly #origins: Origin[] = [];
  #origin: Origin | undefined;
  readonly #decoder: Decoder;
  readonly #values: unknown[] = [];
  readonly #options: IntakeOptions<Origin>;

  constructor(options: IntakeOptions<Origin>) {
    const { stream, sources, format, timeFields = [] } = options;
    this.#options = options;
    this.batch = new Batch(stream);
    const fields = sources.flatMap((source, index) =>
      source.kind === 'field' ? [{ name: source.name, type: stream.columns[index].type }] : [],
    );
    const readings: Readings = {
      add: (values) => this.#add(values, timeFields.length > 0 ? values.slice(fields.length) : NO_VALUES),
      reject: (rejection) => options.onRejected(rejection, this.#origin as Origin),
      warn: options.onWarning,
    };
    this.#decoder = format.createDecoder([...fields, ...timeFields], readings);
  }

  take(origin: Origin): void {
    this.#origin = origin;
    if (!this.#options.format.isLines) {
      this.#decoder.decode(origin.frame);
      return;
    }
    for (const line of textOfFrame(origin.frame).split(/[\r\n]+/)) {
      if (line.trim() !== '') this.#decoder.decode(line);
    }
    if (origin.topic !== undefined) this.#decoder.endMessage?.();
  }

  flush(): void {
    if (this.batch.length === 0) return;
    this.#options.onBatch(this.batch, this.#origins);
    this.batch.clear();
    this.#origins.length = 0;
  }

  #add(fieldValues: readonly unknown[], timeValues: readonly unknown[]): void {
    const { sources, untilMs = Infinity } = this.#options;
    const { batch } = this;
    const origin = this.#origin as Origin;
    const arrivalMs = this.#options.arrivalMs(timeValues);
    let field = 0;
    for (let index = 0; index < sources.length; index++) {
      const source = sources[index];
      if (source.kind === 'field') this.#values[index] = fieldValues[field++];
      else if (source.kind === 'capture') this.#values[index] = origin.captures?.[source.index];
      else this.#values[index] = source.kind === 'constant' ? source.value : new Date(arrivalMs);
    }
    if (batch.isFull) this.flush();
    const rejection = batch.append(this.#values, arrivalMs);
    if (rejection !== undefined) {
      this.#options.onRejected(rejection, origin);
    } else if (batch.timeOf(batch.length - 1) > untilMs) {
      batch.length--;
      this.beyondCount++;
    } else {
      this.#origins.push(origin);
    }
  }
}
