import type { Calendar } from '../calendar.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';

/** How many readings each window of a pane aggregate has. Memory: two numbers for each pane that has any. */
export class ReadingCounts {
  /** Where each pane ends, exclusive, and its readings. Oldest first. */
  #endsMs: number[] = [];
  #counts: number[] = [];
  readonly #stride: number;
  readonly #lagMs: number;
  readonly #calendar: Calendar;

  constructor({ inputs: [input], lagMs }: PlanOf<'panes'>, calendar: Calendar) {
    [this.#stride, this.#lagMs, this.#calendar] = [HEADER_WIDTH + input.names.length, lagMs, calendar];
  }

  /** Takes the aggregate's input. */
  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.#stride) {
      const timeMs = rows[at + TIME] - this.#lagMs;
      if (!(timeMs < this.#endsMs[this.#endsMs.length - 1])) {
        this.#endsMs.push(this.#calendar.cutAfter(timeMs));
        this.#counts.push(0);
      }
      this.#counts[this.#counts.length - 1] += rows[at + COUNT];
    }
  }

  /** Those of a window. No earlier one can be asked for afterwards. */
  take(startMs: number, endMs: number): number {
    const goneCount = this.#endsMs.findLastIndex((paneEndMs) => paneEndMs <= startMs) + 1;
    this.#endsMs.splice(0, goneCount);
    this.#counts.splice(0, goneCount);
    return this.#counts.reduce((total, count, pane) => total + (this.#endsMs[pane] <= endMs ? count : 0), 0);
  }

  persist(tape: Tape): void {
    this.#endsMs = [...tape.floats(Float64Array.from(this.#endsMs))];
    this.#counts = [...tape.floats(Float64Array.from(this.#counts))];
  }
}
