import { createHash } from 'node:crypto';
import type { Result } from '../../runtime/results.js';

const ROWS_MAX = 50_000;

function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest().toString('latin1', 0, 12);
}

/** Returns whether that was the last. */
function countDown(counts: Map<string, number>, name: string): boolean {
  const count = counts.get(name) ?? 0;
  if (count <= 1) return counts.delete(name);
  counts.set(name, count - 1);
  return false;
}

/**
 * Knows which row of a view each topic retains, so that the delete of an older row leaves it be.
 * Memory: short digests of up to `ROWS_MAX` current rows. The delete of a row beyond those empties its topic.
 */
export class RetainedRows {
  /** A view may hold a row several times, and it is current until the last copy goes. */
  readonly #copies = new Map<string, number>();
  readonly #rowByTopic = new Map<string, string>();
  /** How many rows from before the start a topic has. It retains the newest, which in a window is the last to go. */
  readonly #inheritedCounts = new Map<string, number>();

  /** Starts afresh from the rows that the views have now, each with its topic. */
  inherit(rows: readonly (readonly [topic: string, result: Result])[]): void {
    for (const known of [this.#copies, this.#rowByTopic, this.#inheritedCounts]) known.clear();
    for (const [topic, { query, row }] of rows.slice(0, ROWS_MAX)) {
      const place = digestOf(topic);
      this.#addCopy(digestOf([query, row]));
      this.#inheritedCounts.set(place, (this.#inheritedCounts.get(place) ?? 0) + 1);
    }
  }

  publish(topic: string, { query, row }: Result, mayBeDeleted: boolean): void {
    if (!mayBeDeleted && this.#copies.size === 0) return;
    const [place, digest] = [digestOf(topic), digestOf([query, row])];
    this.#inheritedCounts.delete(place);
    if (mayBeDeleted && this.#addCopy(digest)) this.#rowByTopic.set(place, digest);
    else this.#rowByTopic.delete(place);
  }

  /** Returns whether the topic is to be emptied. */
  withdraw(topic: string, { query, row }: Result): boolean {
    const [place, digest] = [digestOf(topic), digestOf([query, row])];
    const isKnown = this.#copies.has(digest);
    const isLastCopy = countDown(this.#copies, digest);
    if (this.#inheritedCounts.has(place)) return countDown(this.#inheritedCounts, place);
    if (!isKnown) return !this.#rowByTopic.has(place);
    return isLastCopy && this.#rowByTopic.get(place) === digest && this.#rowByTopic.delete(place);
  }

  /** Returns whether there was room. */
  #addCopy(digest: string): boolean {
    const copies = this.#copies.get(digest) ?? 0;
    if (copies === 0 && this.#copies.size === ROWS_MAX) return false;
    this.#copies.set(digest, copies + 1);
    return true;
  }
}
