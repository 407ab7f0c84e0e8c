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
  /** Since the start. */
  addedCount = 0;
  #trimmedAtCount = -Infinity;
  /** They wait for the commit, so that most of a flood is never written. */
  #unwritten: HistoryEntry[] = [];
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.beforeCommit.add(() => this.#write());
  }

  add(entry: HistoryEntry): void {
    this.addedCount++;
    if (this.#unwritten.push(entry) > 4 * HISTORY_ENTRIES_MAX) this.#unwritten = newestOf(this.#unwritten);
    this.#store.want('now');
  }

  /** Oldest first. */
  read(): HistoryEntry[] {
    const stored = this.#store
      .all<{ entry: unknown }>('SELECT entry FROM alert_history ORDER BY id')
      .flatMap(({ entry }) => {
        const json = unseal(entry);
        return json === undefined ? [] : [JSON.parse(json.toString())];
      });
    return newestOf([...stored, ...this.#unwritten]);
  }

  #write(): void {
    if (this.#unwritten.length === 0) return;
    for (const entry of newestOf(this.#unwritten.splice(0))) {
      const sealed = seal(Buffer.from(JSON.stringify(entry)));
      this.#store.run('INSERT INTO alert_history (signed, entry) VALUES (?, ?)', signedOf(entry), sealed);
    }
    if (this.addedCount - this.#trimmedAtCount < TRIM_EVERY) return;
    this.#trimmedAtCount = this.addedCount;
    const newestSpare = 'SELECT id FROM alert_history WHERE signed = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2';
    for (const signed of [0, 1])
      this.#store.run(
        `DELETE FROM alert_history WHERE signed = ?1 AND id <= (${newestSpare})`,
        signed,
        HISTORY_ENTRIES_MAX,
      );
  }
}

function signedOf({ by }: HistoryEntry): number {
  return Number(by !== undefined);
}

function newestOf(entries: readonly HistoryEntry[]): HistoryEntry[] {
  const counts = [0, 0];
  return entries
    .toReversed()
    .filter((entry) => ++counts[signedOf(entry)] <= HISTORY_ENTRIES_MAX)
    .reverse();
}
