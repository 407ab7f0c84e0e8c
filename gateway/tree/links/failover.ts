import type { Line } from './line.js';

/** The most by which a parent that keeps failing has its time on trial multiplied. */
const TRIAL_FACTOR_MAX = 16;

type Heard = Pick<Line, 'heardMs' | 'steadySinceMs' | 'isLoop'>;

/**
 * Chooses between a parent and its fallback. It leaves one only for another that answers, and goes back once the parent has
 * answered steadily for `afterMs`, or twice as long after each return that did not last. Times are monotonic.
 */
export class Failover {
  isOnFallback: boolean;
  #trialFactor = 1;
  #returnedMs = -Infinity;
  readonly #afterMs: number;
  readonly #startedMs: number;

  constructor(afterMs: number, isOnFallback: boolean, nowMs: number) {
    [this.#afterMs, this.isOnFallback, this.#startedMs] = [afterMs, isOnFallback, nowMs];
  }

  /** Three heartbeats must go unanswered before a parent is given up. */
  get beatMs(): number {
    return this.#afterMs / 3;
  }

  /** While all is well, the fallback hears from the child only as often as it asks to. */
  needsFallback(parent: Heard, nowMs: number): boolean {
    return this.isOnFallback || this.#unheardMs(parent, nowMs) > this.#afterMs / 2;
  }

  /** Returns whether it has changed its mind. */
  choose(parent: Heard, fallback: Heard, nowMs: number): boolean {
    const [used, other] = this.isOnFallback ? [fallback, parent] : [parent, fallback];
    const isLost = this.#unheardMs(used, nowMs) >= this.#afterMs;
    // When the child's own network comes back, the parent in use gets the time of a heartbeat to answer too.
    const neededMs = isLost ? this.beatMs : this.isOnFallback ? this.#trialFactor * this.#afterMs : Infinity;
    const isAnswering = !other.isLoop && nowMs - other.heardMs <= this.#afterMs / 2;
    if (!isAnswering || other.heardMs - other.steadySinceMs < neededMs) return false;
    this.isOnFallback = !this.isOnFallback;
    if (this.isOnFallback) {
      const hasLasted = nowMs - this.#returnedMs > TRIAL_FACTOR_MAX * this.#afterMs;
      this.#trialFactor = hasLasted ? 1 : Math.min(TRIAL_FACTOR_MAX, 2 * this.#trialFactor);
    } else this.#returnedMs = nowMs;
    return true;
  }

  #unheardMs({ heardMs, isLoop }: Heard, nowMs: number): number {
    return isLoop ? Infinity : nowMs - Math.max(heardMs, this.#startedMs);
  }
}
