/** The host's clocks, read at one moment. The engine has none of its own. */
export interface ClockReading {
  /** Unix time, which may be stepped. */
  readonly wallMs: number;
  /** From any origin, never stepped. */
  readonly monotonicMs: number;
}

/**
 * How far a stream's time has got. A reading older than the watermark is late, so every instant before it is complete.
 * It never goes back.
 *
 * It follows the newest accepted reading, less the lateness. On a live host it also runs on with the monotonic clock from
 * that reading, and never passes the wall clock less the lateness: a sensor whose clock is fast then has to wait, where
 * otherwise it would make all the others late.
 */
export class Watermark {
  valueMs = -Infinity;
  #newestMs = -Infinity;
  /** When the newest reading came, by the monotonic clock. */
  #newestCameMs: number | undefined;
  readonly #latenessMs: number;
  readonly #isArrivalTime: boolean;

  constructor(latenessMs: number, isArrivalTime: boolean) {
    this.#latenessMs = latenessMs;
    this.#isArrivalTime = isArrivalTime;
  }

  observe(timeMs: number, clock: ClockReading | undefined): void {
    if (timeMs <= this.#newestMs) return;
    this.#newestMs = timeMs;
    this.#newestCameMs = clock?.monotonicMs;
    this.raise((clock === undefined ? timeMs : Math.min(timeMs, clock.wallMs)) - this.#latenessMs);
  }

  tick(clock: ClockReading): void {
    if (this.#newestMs === -Infinity) this.#newestMs = clock.wallMs;
    this.#newestCameMs ??= clock.monotonicMs;
    this.raise(this.runningMs(clock));
  }

  /** Where the clock alone puts the watermark, which may be behind where it is. */
  runningMs(clock: ClockReading): number {
    const idleMs = clock.monotonicMs - (this.#newestCameMs ?? clock.monotonicMs);
    const streamMs = this.#isArrivalTime ? clock.wallMs : Math.min(this.#newestMs + idleMs, clock.wallMs);
    return Math.floor(streamMs) - this.#latenessMs;
  }

  raise(toMs: number): void {
    if (toMs > this.valueMs) this.valueMs = toMs;
  }
}
