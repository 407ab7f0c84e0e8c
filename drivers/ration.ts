import { SECOND_MS } from '../runtime/time.js';
import type { Clock } from './clock.js';

/** Allows something so many times a second on average, and `burstMax` times at once after a lull. */
export class Ration {
  #left: number;
  #askedMs = -Infinity;
  readonly #perSecond: number;
  readonly #burstMax: number;
  readonly #clock: Clock;

  constructor(perSecond: number, burstMax: number, clock: Clock) {
    [this.#perSecond, this.#burstMax, this.#left, this.#clock] = [perSecond, burstMax, burstMax, clock];
  }

  take(): boolean {
    const nowMs = this.#clock.read().monotonicMs;
    this.#left = Math.min(this.#burstMax, this.#left + (this.#perSecond * (nowMs - this.#askedMs)) / SECOND_MS);
    this.#askedMs = nowMs;
    if (this.#left < 1) return false;
    this.#left--;
    return true;
  }
}
