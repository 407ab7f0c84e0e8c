import { MINUTE_MS } from '../runtime/time.js';
import type { Row } from '../runtime/values.js';
import { plural, sampleOf } from './text.js';

const KEYS_MAX = 1000;
const WARNINGS_PER_MINUTE_MAX = 10;
const LISTED_KEYS_MAX = 5;

interface Tally {
  count: number;
  readonly keys: Map<string, { count: number; isWarned: boolean }>;
}

/**
 * Counts the readings that feed an alert and match no table row, which the alert is therefore deaf to, and warns once
 * of each key. Memory: `KEYS_MAX` keys in all; readings of further keys count only toward the totals.
 */
export class UnmatchedKeys {
  #keyCount = 0;
  #minute = { startMs: -Infinity, warningCount: 0 };
  /** By query, then by table. */
  readonly #tallies = new Map<string, Map<string, Tally>>();
  readonly #monotonicMs: () => number;
  readonly #warn: (message: string) => void;

  constructor(monotonicMs: () => number, warn: (message: string) => void) {
    this.#monotonicMs = monotonicMs;
    this.#warn = warn;
  }

  add({ query, table, key }: { readonly query: string; readonly table: string; readonly key: Row }): void {
    const byTable = this.#tallies.get(query) ?? new Map<string, Tally>();
    const tally = byTable.get(table) ?? { count: 0, keys: new Map() };
    this.#tallies.set(query, byTable.set(table, tally));
    tally.count++;
    const label = sampleOf(
      Object.entries(key)
        .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
        .join(' '),
    );
    if (!tally.keys.has(label) && this.#keyCount < KEYS_MAX) {
      tally.keys.set(label, { count: 0, isWarned: false });
      this.#keyCount++;
    }
    const entry = tally.keys.get(label);
    if (entry !== undefined) entry.count++;
    // Nothing remembers that a key past the limit was told of, so those get less room.
    if (entry?.isWarned || !this.#mayWarn(entry === undefined ? 1 : WARNINGS_PER_MINUTE_MAX)) return;
    if (entry !== undefined) entry.isWarned = true;
    this.#warn(`${query}: ${table} has no row for ${label || 'a reading'}, so the alert may miss it; add one`);
  }

  /** Lets go of queries that have been dropped. */
  keepOnly(queries: readonly string[]): void {
    for (const [query, byTable] of this.#tallies) {
      if (queries.includes(query)) continue;
      for (const { keys } of byTable.values()) this.#keyCount -= keys.size;
      this.#tallies.delete(query);
    }
  }

  /** A line for each alert and table, with the commonest keys. */
  describeTotals(): string[] {
    return [...this.#tallies].flatMap(([query, byTable]) =>
      [...byTable].map(([table, { count, keys }]) => {
        const listed = [...keys].sort(([, left], [, right]) => right.count - left.count).slice(0, LISTED_KEYS_MAX);
        const parts = listed.map(([label, entry]) => `${entry.count} with ${label || 'no key'}`);
        const rest = listed.reduce((left, [, entry]) => left - entry.count, count);
        if (rest > 0) parts.push(`${rest} with other keys`);
        return `${query}: ${plural(count, 'reading')} matched no row of ${table} (${parts.join(', ')})`;
      }),
    );
  }

  #mayWarn(warningsMax: number): boolean {
    const nowMs = this.#monotonicMs();
    if (nowMs - this.#minute.startMs >= MINUTE_MS) this.#minute = { startMs: nowMs, warningCount: 0 };
    if (this.#minute.warningCount >= warningsMax) return false;
    this.#minute.warningCount++;
    return true;
  }
}
