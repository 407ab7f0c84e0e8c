import type { Result } from '../../runtime/results.js';

const TOPICS_MAX = 50_000;

/**
 * Knows the newest window that each topic has had from the root of a tree, so that the revision of an older one leaves it be.
 * Memory: up to `TOPICS_MAX` topics, past which the one that has been quiet for longest is forgotten.
 */
export class NewestWindows {
  readonly #ends = new Map<string, number>();

  /** Returns whether the result may change what its topic retains. */
  admit(topic: string, { query, window, revision }: Result): boolean {
    if (revision === undefined || window === undefined) return true;
    const place = `${query} ${topic}`;
    if (window.end < (this.#ends.get(place) ?? -Infinity)) return false;
    this.#ends.delete(place);
    this.#ends.set(place, window.end);
    if (this.#ends.size > TOPICS_MAX) this.#ends.delete(this.#ends.keys().next().value as string);
    return true;
  }
}
