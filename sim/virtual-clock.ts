import { setImmediate } from 'node:timers/promises';
import type { Cancel, Clock } from '../drivers/clock.js';
import type { ClockReading } from '../runtime/input/watermark.js';

interface Timer {
  dueMs: number;
  readonly action: () => void;
}

/** A clock that moves only when told to. Setting `wallMs` steps it. */
export class VirtualClock implements Clock {
  monotonicMs = 0;
  readonly #timers = new Set<Timer>();

  constructor(public wallMs = 1_700_000_000_000) {}

  get timerCount(): number {
    return this.#timers.size;
  }

  read(): ClockReading {
    return { wallMs: this.wallMs, monotonicMs: this.monotonicMs };
  }

  after(delayMs: number, action: () => void): Cancel {
    const timer = { dueMs: this.monotonicMs + delayMs, action };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  random(): number {
    return 0.999999;
  }

  /** Moves on with no timer running, as on a machine that was suspended. Those that came due run at the next `pass`. */
  leap(durationMs: number): void {
    this.monotonicMs += durationMs;
    this.wallMs += durationMs;
    for (const timer of this.#timers) timer.dueMs = Math.max(timer.dueMs, this.monotonicMs);
  }

  /** Runs each timer that comes due, and the promises that it settles. */
  async pass(durationMs: number): Promise<void> {
    const endMs = this.monotonicMs + durationMs;
    for (;;) {
      await setImmediate();
      let next: Timer | undefined;
      for (const timer of this.#timers)
        if (timer.dueMs <= endMs && timer.dueMs < (next?.dueMs ?? Infinity)) next = timer;
      const stepMs = (next?.dueMs ?? endMs) - this.monotonicMs;
      this.monotonicMs += stepMs;
      this.wallMs += stepMs;
      if (next === undefined) return;
      this.#timers.delete(next);
      next.action();
    }
  }
}
