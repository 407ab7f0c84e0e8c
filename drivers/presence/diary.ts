import { MINUTE_MS } from '../../runtime/time.js';
import { type Logbook, openJson } from '../logbook.js';
import type { SavedReader } from './readers.js';
import type { PresenceTracker, SavedTag } from './tracker.js';

/** A tag that stays where it is is written again after a quarter of its stay so far, and at least this often. */
const REWRITE_MS_MAX = MINUTE_MS;
const REWRITES_A_STAY = 4;

interface Entry {
  /** What to add to its times to have them by the wall clock. */
  readonly skippedMs: number;
  readonly tags: [name: string, tag: SavedTag | null][];
  readonly readers?: SavedReader[];
}

/**
 * Keeps a tracker's tags in a logbook. Whatever decides an event goes into the commit that holds the read behind it. Further
 * reads of a tag that has settled only add to its tally, and a shelf of tags would wear the card out, so those go in later.
 */
export class PresenceDiary {
  /** By tag: when it is to be written. */
  readonly #dueMs = new Map<string, number>();
  #readersVersion: number;
  readonly #tracker: PresenceTracker;
  readonly #logbook: Logbook;
  readonly #skippedMs: () => number;

  constructor(tracker: PresenceTracker, logbook: Logbook, skippedMs: () => number) {
    [this.#tracker, this.#logbook, this.#skippedMs] = [tracker, logbook, skippedMs];
    const recalled = openJson(logbook, {
      entry: () => this.#entry(),
      summary: () => this.#save(tracker.tagNames, true),
    });
    const tags = new Map(
      recalled.flatMap(({ tags, skippedMs }) => tags.map(([name, tag]) => [name, { tag, skippedMs }] as const)),
    );
    tracker.readers.restore(recalled.findLast(({ readers }) => readers)?.readers ?? []);
    this.#readersVersion = tracker.readers.version;
    for (const [name, { tag, skippedMs }] of tags) if (tag !== null) tracker.restore(name, tag, skippedMs);
  }

  /** `stayMs` is how long the tag has been settled, or 0 if the change may bear on an event. */
  note(tag: string, stayMs: number): void {
    if (stayMs > 0 && this.#dueMs.has(tag)) return;
    this.#dueMs.set(
      tag,
      stayMs > 0 ? this.#tracker.nowMs + Math.min(REWRITE_MS_MAX, stayMs / REWRITES_A_STAY) : -Infinity,
    );
    this.#logbook.commit('later');
  }

  #entry(): Entry | undefined {
    const { nowMs, readers } = this.#tracker;
    const due = [...this.#dueMs].flatMap(([name, dueMs]) => (dueMs <= nowMs ? name : []));
    const hasReaders = readers.version !== this.#readersVersion;
    for (const name of due) this.#dueMs.delete(name);
    this.#readersVersion = readers.version;
    return due.length > 0 || hasReaders ? this.#save(due, hasReaders) : undefined;
  }

  #save(names: Iterable<string>, hasReaders: boolean): Entry {
    return {
      skippedMs: this.#skippedMs(),
      tags: Array.from(names, (name) => [name, this.#tracker.save(name) ?? null]),
      ...(hasReaders && { readers: this.#tracker.readers.save() }),
    };
  }
}
