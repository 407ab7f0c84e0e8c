/** A clock that moves only when told to. */
export class VirtualClock {
  monotonicMs = 0;
  #timers = new Set();

  constructor(wallMs = 1_700_000_000_000) {
    this.wallMs = wallMs;
  }

  get timerCount() {
    return this.#timers.size;
  }

  read() {
    return { wallMs: this.wallMs, monotonicMs: this.monotonicMs };
  }

  after(delayMs, action) {
    const timer = { dueMs: this.monotonicMs + delayMs, action };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  random() {
    return 0.999999;
  }

  /** Moves on with no timer running, as on a machine that was suspended. Those that came due run at the next `pass`. */
  leap(durationMs) {
    this.monotonicMs += durationMs;
    this.wallMs += durationMs;
    for (const timer of this.#timers) timer.dueMs = Math.max(timer.dueMs, this.monotonicMs);
  }

  /** Runs each timer that comes due, and the promises that it settles. */
  async pass(durationMs) {
    const endMs = this.monotonicMs + durationMs;
    for (;;) {
      await new Promise(setImmediate);
      const [next] = [...this.#timers].filter(({ dueMs }) => dueMs <= endMs).sort((a, b) => a.dueMs - b.dueMs);
      const stepMs = (next?.dueMs ?? endMs) - this.monotonicMs;
      this.monotonicMs += stepMs;
      this.wallMs += stepMs;
      if (next === undefined) return;
      this.#timers.delete(next);
      next.action();
    }
  }
}
