import { TIME } from '../rows.js';
import type { Persistent, Tape } from '../saving/tape.js';

const GAPS_MAX = 256;

/** Ends are exclusive. */
interface Gap {
  readonly fromMs: number;
  readonly toMs: number;
  /** A long stretch of it in which no reading is timed. A backlog may leave next to none. */
  blankFromMs: number;
  blankToMs: number;
}

const FIELDS = ['fromMs', 'toMs', 'blankFromMs', 'blankToMs'] as const;

/** The latest stretches of time that the engine did not live through, being down or having had its clock put forward. */
export class Gaps implements Persistent {
  /** In order, and apart. */
  #gaps: Gap[] = [];
  /** A sensor's clock may be ahead, so a reading can come before the gap that it is timed in. */
  #newestReadingMs = -Infinity;

  add(fromMs: number, toMs: number): void {
    const startMs = Math.max(fromMs, this.#gaps.at(-1)?.toMs ?? -Infinity);
    const gap = { fromMs: startMs, toMs, blankFromMs: Math.max(startMs, this.#newestReadingMs + 1), blankToMs: toMs };
    if (toMs > startMs && this.#gaps.push(gap) > GAPS_MAX) this.#gaps.shift();
  }

  /** Hears of accepted readings, in order of time. One that falls in a blank stretch leaves the longer side of it. */
  noteReadings(rows: Float64Array, start: number, end: number, stride: number): void {
    this.#newestReadingMs = Math.max(this.#newestReadingMs, rows[end - stride + TIME]);
    const lastEndMs = this.#gaps.at(-1)?.toMs ?? -Infinity;
    for (let at = start; at < end && rows[at + TIME] < lastEndMs; at += stride) {
      const timeMs = rows[at + TIME];
      const gap = this.#blankAt(timeMs);
      if (gap === undefined) continue;
      if (timeMs - gap.blankFromMs > gap.blankToMs - timeMs) gap.blankToMs = timeMs;
      else gap.blankFromMs = timeMs + 1;
    }
  }

  /** The end of the blank stretch that an instant is in; -Infinity if it is in none. */
  endOfBlankAt(timeMs: number): number {
    return this.#blankAt(timeMs)?.blankToMs ?? -Infinity;
  }

  /** The end of the last one to start before an instant; -Infinity if none does. */
  endOfLastBefore(timeMs: number): number {
    let index = this.#gaps.length - 1;
    while (index >= 0 && this.#gaps[index].fromMs >= timeMs) index--;
    return index < 0 ? -Infinity : this.#gaps[index].toMs;
  }

  /** When so much time outside them will have passed. */
  after(startMs: number, durationMs: number): number {
    let endMs = startMs + durationMs;
    for (const { fromMs, toMs } of this.#gaps)
      if (toMs > startMs && fromMs < endMs) endMs += toMs - Math.max(fromMs, startMs);
    return endMs;
  }

  persist(tape: Tape): void {
    const times = tape.floats(Float64Array.from(this.#gaps.flatMap((gap) => FIELDS.map((field) => gap[field]))));
    this.#gaps = Array.from({ length: times.length / FIELDS.length }, (_, index) => {
      const [fromMs, toMs, blankFromMs, blankToMs] = times.subarray(index * FIELDS.length);
      return { fromMs, toMs, blankFromMs, blankToMs };
    });
    this.#newestReadingMs = tape.number(this.#newestReadingMs);
  }

  #blankAt(timeMs: number): Gap | undefined {
    const gap = this.#gaps.findLast(({ fromMs }) => fromMs <= timeMs);
    return gap !== undefined && gap.blankFromMs <= timeMs && timeMs < gap.blankToMs ? gap : undefined;
  }
}
