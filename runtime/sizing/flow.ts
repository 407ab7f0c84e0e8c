/** The most rows that can be on a plan's edge. Every figure is an upper bound, and Infinity where there is none. */
import type { Domain } from './domains.js';
import { countOf } from './domains.js';

/** At most `burst + perMs × span` in any span of time. */
export interface Rate {
  readonly perMs: number;
  readonly burst: number;
}

export interface Flow {
  /** At one time, copies included. A stream's rows never leave, so it has Infinity. */
  readonly rows: number;
  readonly gains: Rate;
  readonly domains: readonly Domain[];
  /** Columns in which no two rows are the same. */
  readonly uniqueBy?: readonly number[] | undefined;
  /** How many rows one reading can turn into, by lookups. */
  readonly fanOut: number;
}

export const ANY_RATE: Rate = { perMs: Infinity, burst: Infinity };

export function within({ perMs, burst }: Rate, spanMs: number): number {
  return Math.ceil(burst + times(perMs, spanMs));
}

export function scaled({ perMs, burst }: Rate, factor: number): Rate {
  return { perMs: times(perMs, factor), burst: times(burst, factor) };
}

export function summed(rates: readonly Rate[]): Rate {
  return rates.reduce((total, { perMs, burst }) => ({ perMs: total.perMs + perMs, burst: total.burst + burst }), {
    perMs: 0,
    burst: 0,
  });
}

/** None of something is none, however large that is. */
export function times(left: number, right: number): number {
  return left === 0 || right === 0 ? 0 : left * right;
}

export function distinctRows({ rows, domains }: Flow): number {
  return Math.min(rows, countOf(domains));
}
