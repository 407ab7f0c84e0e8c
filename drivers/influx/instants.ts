import { fingerprint } from '../../runtime/fingerprint.js';
import type { Result } from '../../runtime/results.js';

/** Past so many series in one millisecond, the later ones are taken to have one point each. */
const SERIES_MAX = 50_000;
const NANOSECONDS_PER_MS = 1_000_000;

/**
 * A server keeps one point for each series and time, but readings that came in one message share their millisecond.
 * This remembers one query's latest millisecond, to keep its points from overwriting each other.
 */
export class Instant {
  #timeMs = Number.NaN;
  /** For each series, the mark of the first row that it has gained. */
  readonly #firsts = new Map<string, number>();

  /**
   * The nanoseconds to add to a point's time. They depend on its fields, so that a repeat falls on itself.
   * Undefined for the delete of a row that has been replaced.
   */
  offsetOf({ time, op, revision }: Result, series: string, fields: string): number | undefined {
    if (revision !== undefined) return 0;
    if (time !== this.#timeMs) this.#firsts.clear();
    this.#timeMs = time;
    const first = this.#firsts.get(series);
    if (op === 'delete') return first === undefined ? 0 : undefined;
    const mark = 1 + (Number.parseInt(fingerprint(fields).slice(8), 16) % (NANOSECONDS_PER_MS - 1));
    if (first === undefined && this.#firsts.size < SERIES_MAX) this.#firsts.set(series, mark);
    return first === undefined || first === mark ? 0 : mark;
  }
}
