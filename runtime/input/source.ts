import { type OnFault, Outlet } from '../operators/outlet.js';
import { TIME } from '../rows.js';
import { Account } from '../state/memory.js';
import type { TextPool } from '../state/text-pool.js';
import { MINUTE_MS } from '../time.js';
import type { Batch } from './batch.js';
import { ReorderBuffer } from './reorder-buffer.js';
import type { StreamSchema } from './schema.js';
import { type ClockReading, Watermark } from './watermark.js';

/** A reading further ahead of the wall clock than this is turned away. */
const AHEAD_MAX_MS: number = MINUTE_MS;

/** `received` is always `processed + waiting + late + future + overflowed`. */
export interface StreamCounts {
  received: number;
  processed: number;
  /** In the reorder buffer. */
  waiting: number;
  late: number;
  future: number;
  /** Processed before their lateness had run out, because the reorder buffer was full. */
  hurried: number;
  /** Values, not readings: NaN, infinities and words such as `unavailable`, which entered as NULL. */
  nulled: number;
  /** Rows with a new key that a full table turned away. */
  overflowed: number;
}

export const NO_COUNTS: Readonly<StreamCounts> = {
  received: 0,
  processed: 0,
  waiting: 0,
  late: 0,
  future: 0,
  hurried: 0,
  nulled: 0,
  overflowed: 0,
};

/** A reading that was left out of the windows because of its time. */
export interface Untimely {
  readonly reason: 'late' | 'future';
  readonly stream: string;
  /** Its place in the batch. */
  readonly reading: number;
  readonly timeMs: number;
  /** How far it is behind the watermark, or ahead of the wall clock. */
  readonly offByMs: number;
}

export interface SourceContext {
  readonly texts: TextPool;
  readonly reorderBytesMax: number;
  readonly onFault: OnFault;
  readonly onUntimely: (reading: Untimely) => void;
}

/**
 * Takes in one declared stream, and keeps its time.
 *
 * `ordered` gives the accepted readings in time order. `arrivals` gives them at once, late ones too, and has no `begin`;
 * it is advanced just before each late reading, which is how its consumers know one.
 * Memory: `reorderBytesMax` of rows, plus one batch. Past that the watermark moves early.
 */
export class Source {
  readonly account = new Account();
  readonly ordered: Outlet;
  readonly arrivals: Outlet;
  readonly watermark: Watermark;
  /** The time of the newest accepted reading. */
  lastReadingMs = -Infinity;
  /** The host's start or the earliest accepted reading, whichever is first. */
  startMs = Infinity;
  #hasBegun = false;
  readonly #tally = { ...NO_COUNTS };
  readonly #buffer: ReorderBuffer;
  readonly #rowsMax: number;
  readonly #context: SourceContext;

  constructor(
    readonly schema: StreamSchema,
    context: SourceContext,
  ) {
    const { columns } = schema;
    this.ordered = new Outlet(this.account, columns.length, context.onFault);
    this.arrivals = new Outlet(this.account, columns.length, context.onFault);
    this.watermark = new Watermark(schema.latenessMs, schema.timeColumn === undefined);
    this.#buffer = new ReorderBuffer(this.account, this.ordered.stride);
    this.#rowsMax = Math.floor(context.reorderBytesMax / (this.ordered.stride * Float64Array.BYTES_PER_ELEMENT));
    this.#context = context;
  }

  get counts(): StreamCounts {
    const { received, late, future } = this.#tally;
    const waiting = this.#buffer.length;
    return { ...this.#tally, waiting, processed: received - late - future - waiting };
  }

  /** The next instant that is waiting for the watermark to pass it. */
  deadlineMs(): number {
    return this.#hasBegun ? this.#buffer.earliestMs : this.startMs;
  }

  push(batch: Batch, clock: ClockReading | undefined): void {
    const rows = this.#adopt(batch);
    const { stride } = batch;
    const end = batch.length * stride;
    const wallMs = this.schema.timeColumn === undefined ? Infinity : (clock?.wallMs ?? Infinity);
    const latestMs = wallMs + AHEAD_MAX_MS;
    for (let at = 0, next = stride; at < end; at = next, next += stride) {
      const timeMs = rows[at + TIME];
      if (timeMs > latestMs) {
        this.#turnAway('future', at / stride, timeMs, timeMs - wallMs);
        continue;
      }
      if (timeMs < this.watermark.valueMs) {
        this.#turnAway('late', at / stride, timeMs, this.watermark.valueMs - timeMs);
        this.arrivals.advance(this.watermark.valueMs - 1);
      } else {
        // No reading is late that follows an accepted one in order, so such a run is taken in as a whole.
        while (next < end && rows[next + TIME] >= rows[next - stride + TIME] && rows[next + TIME] <= latestMs)
          next += stride;
        this.#accept(rows, at, next, clock);
      }
      this.arrivals.forward(rows, at, next);
    }
    this.#tally.received += batch.length;
    this.#tally.nulled += batch.nulledCount;
    this.release();
    this.shrinkTo(this.#rowsMax);
  }

  /** Lets everything up to the watermark take effect. */
  release(): void {
    const { valueMs } = this.watermark;
    if (valueMs === -Infinity) return;
    this.arrivals.advance(valueMs - 1);
    if (valueMs < this.startMs) return;
    if (!this.#hasBegun) this.ordered.begin(this.startMs);
    this.#hasBegun = true;
    this.#buffer.release(valueMs, this.ordered);
    this.ordered.advance(valueMs - 1);
  }

  /** Gives up lateness for room: moves the watermark on until no more than `rowsMax` readings wait. */
  shrinkTo(rowsMax: number): void {
    const waiting = this.#buffer.length;
    while (this.#buffer.length > rowsMax) {
      this.watermark.raise(this.#buffer.earliestMs);
      this.release();
    }
    this.#tally.hurried += waiting - this.#buffer.length;
  }

  #accept(rows: Float64Array, start: number, end: number, clock: ClockReading | undefined): void {
    const lastMs = rows[end - this.ordered.stride + TIME];
    this.startMs = Math.min(this.startMs, rows[start + TIME]);
    this.lastReadingMs = Math.max(this.lastReadingMs, lastMs);
    this.watermark.observe(lastMs, clock);
    this.#buffer.add(rows, start, end);
  }

  /** A batch's rows with their text interned, and with arrival times that never go back. The batch stays as it was. */
  #adopt(batch: Batch): Float64Array {
    const isArrivalTime = this.schema.timeColumn === undefined;
    if (!isArrivalTime && batch.texts.length === 0) return batch.rows;
    const rows = batch.adopt(this.#context.texts);
    let arrivalMs = this.watermark.valueMs;
    for (let at = 0; isArrivalTime && at < rows.length; at += batch.stride) {
      rows[at + TIME] = arrivalMs = Math.max(arrivalMs, rows[at + TIME]);
    }
    return rows;
  }

  #turnAway(reason: Untimely['reason'], reading: number, timeMs: number, offByMs: number): void {
    this.#tally[reason]++;
    this.#context.onUntimely({ reason, stream: this.schema.name, reading, timeMs, offByMs });
  }
}
