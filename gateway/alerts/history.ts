import { seal, unseal } from '../store/seal.js';
import type { Store } from '../store/store.js';
import type { HistoryEntry } from './protocol.js';

export const HISTORY_ENTRIES_MAX = 1000;
const TRIM_EVERY = 64;

/**
 * What alerts and people have done. Each of the two keeps its own last `HISTORY_ENTRIES_MAX` entries, so that a flapping
 * sensor cannot push out who silenced it.
 */
export class AlertHistory {
  #addedCount = 0;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  add(entry: HistoryEntry): void {
    const sealed = seal(Buffer.from(JSON.stringify(entry)));
    this.#store.run('INSERT INTO alert_history (signed, entry) VALUES (?, ?)', Number(entry.by !== undefined), sealed);
    if (this.#addedCount++ % TRIM_EVERY === 0) this.#trim();
  }

  /** Oldest first. */
  read(): HistoryEntry[] {
    return this.#store.all<{ entry: unknown }>('SELECT entry FROM alert_history ORDER BY id').flatMap(({ entry }) => {
      const json = unseal(entry);
      return json === undefined ? [] : [JSON.parse(json.toString())];
    });
  }

  #trim(): void {
    const newestSpare = 'SELECT id FROM alert_history WHERE signed = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2';
    for (const signed of [0, 1])
      this.#store.run(
        `DELETE FROM alert_history WHERE signed = ?1 AND id <= (${newestSpare})`,
        signed,
        HISTORY_ENTRIES_MAX,
      );
  }
}
