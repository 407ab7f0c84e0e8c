import type { Cancel, Clock } from '../drivers/clock.js';
import { SECOND_MS } from '../runtime/time.js';

/** Waking at least this often keeps watermarks fresh, and no timer is ever long enough to overflow. */
const SLEEP_MAX_MS = SECOND_MS;

/** Says when a gateway works: as soon as anything wakes it, or else when its last turn said that it would have to. */
export class Turns {
  isRunning = false;
  #isWoken = false;
  #cancel: Cancel | undefined;
  readonly #clock: Clock;
  readonly #work: () => number;

  /** `work` is one turn, and returns how long there is until the next has anything to do. */
  constructor(clock: Clock, work: () => number) {
    this.#clock = clock;
    this.#work = work;
  }

  start(): void {
    this.isRunning = true;
    this.#turn();
  }

  stop(): void {
    this.isRunning = false;
    this.#cancel?.();
  }

  readonly wake = (): void => {
    if (!this.#isWoken) this.#schedule(0);
    this.#isWoken = true;
  };

  /** Makes a call between two turns: the first brings the engine up to the present, and the second sends on what changed. */
  between<Outcome>(call: () => Outcome): Outcome {
    if (!this.isRunning) return call();
    this.#turn();
    try {
      return call();
    } finally {
      this.wake();
    }
  }

  #turn(): void {
    this.#isWoken = false;
    const idleMs = this.#work();
    this.#schedule(this.#isWoken ? 0 : Math.min(SLEEP_MAX_MS, idleMs));
  }

  #schedule(delayMs: number): void {
    this.#cancel?.();
    if (this.isRunning) this.#cancel = this.#clock.after(delayMs, () => this.#turn());
  }
}
