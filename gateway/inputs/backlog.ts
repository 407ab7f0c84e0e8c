import type { LinkStatus } from '../../drivers/transport.js';
import type { Batch } from '../../runtime/input/batch.js';
import type { ClockReading } from '../../runtime/input/watermark.js';
import { MINUTE_MS, SECOND_MS } from '../../runtime/time.js';

const WAIT_MS = 10 * SECOND_MS;
const REVIEW_MS = SECOND_MS;
/** Readings whose times run this much faster than the clock are old ones. */
const GAIN_MIN = 1.5;
export const DRAIN_MS_MAX: number = MINUTE_MS;

/**
 * Knows whether a broker may still have old readings for one input. No broker says where its backlog ends, so that is taken
 * to be when the times of the readings stop gaining on the clock. An absent broker is waited for no longer than `waitMs`,
 * since windows have to close and silence has to be noticed without it too. Times are monotonic.
 */
export class Backlog {
  #isUp = false;
  /** Undefined while nothing is awaited. */
  #sinceMs: number | undefined;
  #heardMs = -Infinity;
  #newestMs = -Infinity;
  #review = { atMs: 0, newestMs: -Infinity };
  readonly #waitMs: number;

  /** `sinceMs` is undefined for an input that has never had a session. */
  constructor(sinceMs: number | undefined, waitMs = WAIT_MS) {
    [this.#waitMs, this.#sinceMs] = [waitMs, sinceMs];
  }

  setLink(status: LinkStatus, nowMs: number): void {
    const { isUp } = status;
    if (isUp && !status.isResumed) this.#sinceMs = undefined;
    else if (isUp || this.#isUp) this.#sinceMs ??= nowMs;
    if (isUp) this.#review = { atMs: nowMs, newestMs: this.#newestMs };
    this.#isUp = isUp;
  }

  note(batch: Batch, { wallMs, monotonicMs }: ClockReading): void {
    this.#heardMs = monotonicMs;
    for (let reading = 0; reading < batch.length; reading++) {
      const timeMs = batch.timeOf(reading);
      // One from a fast clock would hide the progress of the others.
      if (timeMs > this.#newestMs && timeMs <= wallMs) this.#newestMs = timeMs;
    }
  }

  get isAwaited(): boolean {
    return this.#sinceMs !== undefined;
  }

  /** Ends the wait if it is over. */
  judge(nowMs: number): void {
    if (this.#sinceMs === undefined) return;
    // A link is up once the subscription is answered, and that answer comes behind the backlog.
    const isDraining = this.#isUp || nowMs - this.#heardMs < REVIEW_MS;
    const limitMs = this.#waitMs + (isDraining ? DRAIN_MS_MAX : 0);
    if (nowMs - this.#sinceMs >= limitMs || (this.#isUp && this.#hasCaughtUp(nowMs))) this.#sinceMs = undefined;
  }

  #hasCaughtUp(nowMs: number): boolean {
    const { atMs, newestMs } = this.#review;
    if (nowMs - atMs < REVIEW_MS) return false;
    this.#review = { atMs: nowMs, newestMs: this.#newestMs };
    return this.#newestMs <= newestMs + GAIN_MIN * (nowMs - atMs);
  }
}
