import type { Lifetime, StepOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { RowQueue } from '../state/row-queue.js';
import { boundaryAfter } from '../time.js';
import { InstantOperator, type OperatorContext } from './operator.js';

/** The instants at which a row of a given time enters and leaves. Neither falls as the time rises. */
interface Stay {
  entersMs(timeMs: number): number;
  leavesMs(timeMs: number): number;
}

function stayOf(lifetime: Lifetime): Stay {
  switch (lifetime.kind) {
    case 'sliding':
      return { entersMs: (timeMs) => timeMs, leavesMs: (timeMs) => timeMs + lifetime.rangeMs };
    case 'until-boundary':
      return { entersMs: (timeMs) => timeMs, leavesMs: (timeMs) => boundaryAfter(timeMs, lifetime.slideMs) };
    case 'stepped': {
      const { rangeMs, slideMs, lagMs } = lifetime;
      return {
        entersMs: (timeMs) => boundaryAfter(timeMs - lagMs, slideMs),
        leavesMs: (timeMs) => boundaryAfter(timeMs - lagMs + rangeMs, slideMs),
      };
    }
  }
}

/**
 * Turns a stream into a relation: each row enters and later leaves, on time whether or not others arrive.
 * Input is append-only, output first-in-first-out. Memory: the rows that have not left. Each row: O(1).
 */
export class TimeWindow extends InstantOperator {
  readonly #queue: RowQueue;
  readonly #stay: Stay;
  /** The number of the first row that has not entered yet. */
  #waiting = 0;

  constructor(plan: StepOf<'window'>, context: OperatorContext) {
    super(context);
    this.#queue = new RowQueue(context.account, this.inputStride);
    this.#stay = stayOf(plan.lifetime);
  }

  deadlineMs(): number {
    return Math.min(this.#nextEntryMs(), this.#nextExitMs());
  }

  protected accept(rows: Float64Array, at: number): void {
    const timeMs = rows[at + TIME];
    // Where the range is shorter than the slide, some rows fall between windows.
    if (this.#stay.entersMs(timeMs) >= this.#stay.leavesMs(timeMs)) return;
    this.#queue.append(rows, at, at + this.inputStride);
  }

  protected settle(timeMs: number): void {
    while (this.#nextExitMs() <= timeMs) {
      this.#send(this.#queue.head, timeMs, -1);
      this.#queue.drop(1);
    }
    while (this.#nextEntryMs() <= timeMs) this.#send(this.#waiting++, timeMs, 1);
  }

  #nextEntryMs(): number {
    return this.#waiting < this.#queue.tail ? this.#stay.entersMs(this.#timeOf(this.#waiting)) : Infinity;
  }

  #nextExitMs(): number {
    return this.#queue.head < this.#waiting ? this.#stay.leavesMs(this.#timeOf(this.#queue.head)) : Infinity;
  }

  #timeOf(row: number): number {
    return this.#queue.pageOf(row)[this.#queue.offsetOf(row) + TIME];
  }

  #send(row: number, timeMs: number, sign: 1 | -1): void {
    const page = this.#queue.pageOf(row);
    const at = this.#queue.offsetOf(row);
    this.outlet.send(timeMs, sign * page[at + COUNT], page, at + HEADER_WIDTH);
  }
}
