import type { Clock } from '../drivers/clock.js';
import { printable } from '../drivers/text.js';
import { MINUTE_MS } from '../runtime/time.js';

const KINDS_MAX = 32;

export type Level = 'info' | 'warn' | 'error';

export type Log = (level: Level, message: string) => void;

/** One line an event, with the time in UTC. */
export function textLog(clock: Clock, write: (line: string) => void): Log {
  return (level, message) => {
    const time = new Date(clock.read().wallMs).toISOString().slice(0, 19).replace('T', ' ');
    write(`${time}Z ${level.padEnd(5)} ${printable(message)}\n`);
  };
}

/**
 * Counts troubles by kind, and logs each kind at most once a minute, so that a noisy cable cannot fill the journal.
 * Memory: `KINDS_MAX` kinds; any further ones count as one.
 */
export class Troubles {
  readonly #kinds = new Map<string, { count: number; loggedCount: number; loggedAtMs: number }>();
  readonly #clock: Clock;
  readonly #log: Log;

  constructor(clock: Clock, log: Log) {
    this.#clock = clock;
    this.#log = log;
  }

  get counts(): Record<string, number> {
    return Object.fromEntries([...this.#kinds].map(([kind, { count }]) => [kind, count]));
  }

  /** `describe` is called only if this one is to be logged. */
  add(wanted: string, describe: () => string, count = 1): void {
    const kind = this.#kinds.size < KINDS_MAX || this.#kinds.has(wanted) ? wanted : 'other';
    const tally = this.#kinds.get(kind) ?? { count: 0, loggedCount: 0, loggedAtMs: -Infinity };
    this.#kinds.set(kind, tally);
    const unlogged = tally.count - tally.loggedCount;
    tally.count += count;
    const nowMs = this.#clock.read().monotonicMs;
    if (nowMs - tally.loggedAtMs < MINUTE_MS) return;
    this.#log(
      'warn',
      describe() + (unlogged > 0 ? ` (and ${unlogged.toLocaleString('en')} more since the last report)` : ''),
    );
    tally.loggedCount = tally.count;
    tally.loggedAtMs = nowMs;
  }
}
