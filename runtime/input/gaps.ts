import type { Persistent, Tape } from '../saving/tape.js';

const GAPS_MAX = 256;

/** The latest stretches of time that the engine did not live through, being down or having had its clock put forward. */
export class Gaps implements Persistent {
  /** In order, and apart. Each `toMs` is exclusive. */
  #gaps: { readonly fromMs: number; readonly toMs: number }[] = [];

  add(fromMs: number, toMs: number): void {
    const startMs = Math.max(fromMs, this.#gaps.at(-1)?.toMs ?? -Infinity);
    if (toMs > startMs && this.#gaps.push({ fromMs: startMs, toMs }) > GAPS_MAX) this.#gaps.shift();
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
    const ends = tape.floats(Float64Array.from(this.#gaps.flatMap(({ fromMs, toMs }) => [fromMs, toMs])));
    this.#gaps = Array.from({ length: ends.length / 2 }, (_, gap) => ({
      fromMs: ends[2 * gap],
      toMs: ends[2 * gap + 1],
    }));
  }
}
