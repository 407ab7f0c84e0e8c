import { createHash } from 'node:crypto';
import type { Result } from '../../runtime/results.js';

const ROWS_MAX = 50_000;

function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest().toString('latin1', 0, 12);
}

/**
 * Knows which row of a view each topic retains, so that the delete of an older row leaves it be.
 * Memory: short digests of up to `ROWS_MAX` current rows. The delete of a row beyond those empties its topic.
 */
export class RetainedRows {
  /** A view may hold a row several times, and it is current until the last copy goes. */
  readonly #copies = new Map<string, number>();
  readonly #rowByTopic = new Map<string, string>();

  publish(topic: string, { query, row }: Result, mayBeDeleted: boolean): void {
    if (this.#rowByTopic.size > 0) this.#rowByTopic.delete(digestOf(topic));
    if (!mayBeDeleted) return;
    const digest = digestOf([query, row]);
    const copies = this.#copies.get(digest) ?? 0;
    if (copies === 0 && this.#copies.size === ROWS_MAX) return;
    this.#copies.set(digest, copies + 1);
    this.#rowByTopic.set(digestOf(topic), digest);
  }

  /** Returns whether the topic is to be emptied. */
  withdraw(topic: string, { query, row }: Result): boolean {
    const [place, digest] = [digestOf(topic), digestOf([query, row])];
    const copies = this.#copies.get(digest);
    if (copies === undefined) return !this.#rowByTopic.has(place);
    if (copies > 1) {
      this.#copies.set(digest, copies - 1);
      return false;
    }
    this.#copies.delete(digest);
    return this.#rowByTopic.get(place) === digest && this.#rowByTopic.delete(place);
  }
}
