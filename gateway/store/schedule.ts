import type { Urgency } from '../../drivers/logbook.js';

/** How many commits may come early in a row, after a quiet spell. */
const EARLY_MAX = 5;

/**
 * Says when to commit. Each commit wears the card, so on average there is one a period. What is wanted `soon` goes at once
 * while commits have been rare, which spares a quiet gateway's results the wait.
 */
export class CommitSchedule {
  /** By the monotonic clock. */
  dueMs = Infinity;
  /** When the commits so far would have ended, had each been given a whole period. */
  #paidUpMs = -Infinity;
  readonly #periodMs: number;

  constructor(periodMs: number) {
    this.#periodMs = periodMs;
  }

  want(urgency: Urgency, nowMs: number): void {
    const latestMs = nowMs + this.#periodMs;
    const soonMs = Math.min(latestMs, this.#paidUpMs - (EARLY_MAX - 1) * this.#periodMs);
    this.dueMs = Math.min(this.dueMs, { now: nowMs, soon: Math.max(nowMs, soonMs), later: latestMs }[urgency]);
  }

  noteCommit(nowMs: number): void {
    this.dueMs = Infinity;
    this.#paidUpMs = Math.min(Math.max(this.#paidUpMs, nowMs), nowMs + EARLY_MAX * this.#periodMs) + this.#periodMs;
  }
}
