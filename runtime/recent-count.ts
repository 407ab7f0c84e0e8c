import type { Tape } from './saving/tape.js';

/** A burst that has just begun shows in the count of a span this many times shorter. */
const SHORTER = 16;

/** The greater of the counts in this period and in the one before. */
class Periods {
  #period = -Infinity;
  #current = 0;
  #previous = 0;

  constructor(readonly periodMs: number) {}

  add(timeMs: number, count: number): number {
    const period = Math.floor(timeMs / this.periodMs);
    if (period > this.#period) {
      this.#previous = period === this.#period + 1 ? this.#current : 0;
      this.#current = 0;
      this.#period = period;
    }
    this.#current += count;
    return Math.max(this.#current, this.#previous);
  }

  persist(tape: Tape): void {
    this.#period = tape.number(this.#period);
    this.#current = tape.number(this.#current);
    this.#previous = tape.number(this.#previous);
  }
}

/** About how many of something there are in a span of time, or will be if they keep coming as they do now. */
export class RecentCount {
  readonly #long: Periods;
  readonly #short: Periods;

  constructor(spanMs: number) {
    this.#long = new Periods(spanMs);
    this.#short = new Periods(spanMs / SHORTER);
  }

  add(timeMs: number, count: number): void {
    this.#long.add(timeMs, count);
    this.#short.add(timeMs, count);
  }

  at(timeMs: number): number {
    return Math.max(this.#long.add(timeMs, 0), SHORTER * this.#short.add(timeMs, 0));
  }

  persist(tape: Tape): void {
    this.#long.persist(tape);
    this.#short.persist(tape);
  }
}
