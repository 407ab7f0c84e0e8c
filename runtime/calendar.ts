/** Where the windows that go by time begin and end. */
import { boundaryAfter, boundaryAtOrBefore, DAY_MS } from './time.js';
import { type TimeZone, zoneNamed } from './time-zone.js';

/** With a zone, the range and slide are whole local days, each counted as 24 hours however long it lasts. */
export interface Steps {
  readonly rangeMs: number;
  readonly slideMs: number;
  readonly zone: string | undefined;
}

/** How long a window holds each row. */
export type Lifetime = { readonly delayMs: number } & (
  | { readonly kind: 'sliding'; readonly rangeMs: number }
  /** A row counts as `lagMs` earlier than its instant: 1 for rows that an earlier SLIDE made, otherwise 0. */
  | { readonly kind: 'stepped'; readonly steps: Steps; readonly lagMs: number }
  /** From its own instant to the next boundary. That is TODAY, and also how a result of each boundary stands. */
  | { readonly kind: 'until-boundary'; readonly steps: Steps }
);

export function today(zone: string | undefined): Steps {
  return { rangeMs: DAY_MS, slideMs: DAY_MS, zone };
}

/** The arithmetic of steps, which is done in local time and so stays right when clocks change. */
export class Calendar {
  readonly #zone: TimeZone | undefined;

  constructor(readonly steps: Steps) {
    this.#zone = steps.zone === undefined ? undefined : zoneNamed(steps.zone);
  }

  boundaryAtOrBefore(timeMs: number): number {
    return this.#instantOf(boundaryAtOrBefore(this.#localOf(timeMs), this.steps.slideMs));
  }

  boundaryAfter(timeMs: number): number {
    return this.#instantOf(boundaryAfter(this.#localOf(timeMs), this.steps.slideMs));
  }

  /** Where the window that ends at a boundary starts. */
  startOf(boundaryMs: number): number {
    return this.#instantOf(this.#localOf(boundaryMs) - this.steps.rangeMs);
  }

  /** The first boundary whose window starts after this time. */
  boundaryWithout(timeMs: number): number {
    return this.#instantOf(boundaryAfter(this.#localOf(timeMs) + this.steps.rangeMs, this.steps.slideMs));
  }

  /** The first time after this one at which a window starts or ends. */
  cutAfter(timeMs: number): number {
    return Math.min(this.boundaryAfter(timeMs), this.startOf(this.boundaryWithout(timeMs)));
  }

  /** The instant at which a boundary takes effect. With a zone, a delay of whole days is one of local days. */
  delayed(boundaryMs: number, delayMs: number): number {
    if (this.#zone === undefined || delayMs === 0 || delayMs % DAY_MS !== 0) return boundaryMs + delayMs;
    return this.#instantOf(this.#localOf(boundaryMs) + delayMs);
  }

  /** The last boundary that has taken effect at an instant. */
  endAt(instantMs: number, delayMs: number): number {
    return this.boundaryAtOrBefore(this.delayed(instantMs, -delayMs));
  }

  /** With a zone, only the day counts. Where clocks change at midnight, that keeps its boundary in one place. */
  #localOf(timeMs: number): number {
    if (this.#zone === undefined) return timeMs;
    const dayMs = boundaryAtOrBefore(this.#zone.localOf(timeMs), DAY_MS);
    return this.#zone.instantOf(dayMs + DAY_MS) <= timeMs ? dayMs + DAY_MS : dayMs;
  }

  #instantOf(localMs: number): number {
    return this.#zone === undefined ? localMs : this.#zone.instantOf(localMs);
  }
}

/** A lifetime as functions, none of which falls as its argument rises. */
export interface Stay {
  entersMs(timeMs: number): number;
  leavesMs(timeMs: number): number;
  /** The oldest time that the window can hold at an instant. */
  oldestMs(instantMs: number): number;
}

export function stayOf(lifetime: Lifetime): Stay {
  const { delayMs } = lifetime;
  if (lifetime.kind === 'sliding') {
    const { rangeMs } = lifetime;
    return {
      entersMs: (timeMs) => timeMs + delayMs,
      leavesMs: (timeMs) => timeMs + rangeMs + delayMs,
      oldestMs: (instantMs) => instantMs - delayMs - rangeMs + 1,
    };
  }
  const calendar = new Calendar(lifetime.steps);
  if (lifetime.kind === 'until-boundary') {
    return {
      entersMs: (timeMs) => calendar.delayed(timeMs, delayMs),
      leavesMs: (timeMs) => calendar.delayed(calendar.boundaryAfter(timeMs), delayMs),
      oldestMs: (instantMs) => calendar.endAt(instantMs, delayMs),
    };
  }
  const { lagMs } = lifetime;
  return {
    entersMs: (timeMs) => calendar.delayed(calendar.boundaryAfter(timeMs - lagMs), delayMs),
    leavesMs: (timeMs) => calendar.delayed(calendar.boundaryWithout(timeMs - lagMs), delayMs),
    oldestMs: (instantMs) => calendar.startOf(calendar.endAt(instantMs, delayMs)) + lagMs,
  };
}
