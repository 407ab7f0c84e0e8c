import { parseBytes } from '../../runtime/bytes.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../runtime/time.js';

export interface Bandwidth {
  readonly bytes: number;
  readonly periodMs: number;
}

const PERIODS: [spelling: RegExp, periodMs: number][] = [
  [/^(s|sec|second)$/i, SECOND_MS],
  [/^(min|minute)$/i, MINUTE_MS],
  [/^(h|hr|hour)$/i, HOUR_MS],
  [/^(d|day)$/i, DAY_MS],
  [/^(w|week)$/i, 7 * DAY_MS],
  // The longest, so that the cap holds in each.
  [/^(mo|month)$/i, 31 * DAY_MS],
];

/** Reads `2KB/s` and the like. What makes no sense comes out as NaN. */
export function parseBandwidth(written: string): Bandwidth {
  const [, size = '', period = ''] = /^([^/]+)\/\s*(\w+)\s*$/.exec(written) ?? [];
  return {
    bytes: parseBytes(size.trim()),
    periodMs: PERIODS.find(([spelling]) => spelling.test(period))?.[1] ?? Number.NaN,
  };
}

export function allowanceNameOf(output: number | 'uplink'): string {
  return `allowance ${output}`;
}

/** A token bucket. It may be overdrawn, and then nothing more is allowed until the debt is paid. */
export class Allowance {
  #balance: number;
  #atMs: number;

  constructor(
    readonly perMs: number,
    readonly burst: number,
    nowMs: number,
    balance = burst,
  ) {
    [this.#balance, this.#atMs] = [Math.min(burst, balance), nowMs];
  }

  balanceAt(nowMs: number): number {
    this.#balance = Math.min(this.burst, this.#balance + (nowMs - this.#atMs) * this.perMs);
    this.#atMs = nowMs;
    return this.#balance;
  }

  /** How long until there is so much to spend. For more than a burst, a full bucket is enough. */
  waitMs(amount: number, nowMs: number): number {
    return Math.max(0, Math.ceil((Math.min(amount, this.burst) - this.balanceAt(nowMs)) / this.perMs));
  }

  spend(amount: number, nowMs: number): void {
    this.#balance = this.balanceAt(nowMs) - amount;
  }
}
