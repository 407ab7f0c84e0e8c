import type { Clock } from '../../drivers/clock.js';
import { SECOND_MS } from '../../runtime/time.js';
import type { Pace } from './pace.js';
import { LANES, type Shelf } from './shelf.js';

/** Under `bandwidth`, panes may wait for so long, or after an outage for this share of its length. */
const WAIT_MS = 10 * SECOND_MS;
const SHARE_OF_OUTAGE = 0.05;
/** Otherwise the backlog is looked at this often. A burst is over sooner. */
const LOOK_MS = 30 * SECOND_MS;

/** Judges whether a link that works is too slow for the panes that come. One that is down only has to keep to the outbox's size. */
export class Lag {
  #last = { atMs: -Infinity, waitingCount: 0, sentBytes: 0 };
  readonly #shelf: Shelf;
  readonly #pace: Pace;
  readonly #clock: Clock;

  constructor(shelf: Shelf, pace: Pace, clock: Clock) {
    [this.#shelf, this.#pace, this.#clock] = [shelf, pace, clock];
  }

  noteFault(): void {
    this.#last.waitingCount = 0;
  }

  /** How many panes should be left waiting. To be asked at each commit, before its own are added. */
  panesMax(hasNewPanes: boolean, openedCount: number): number {
    if (this.#pace.isHoldingBack) return openedCount + this.#affordableCount();
    return hasNewPanes ? this.#countIfGrowing() : Infinity;
  }

  #affordableCount(): number {
    const { wallMs } = this.#clock.read();
    const [oldest] = this.#shelf.oldest(LANES.panes, 0, 1);
    return this.#pace.resultsWithin(Math.max(WAIT_MS, SHARE_OF_OUTAGE * (wallMs - (oldest?.storedMs ?? wallMs))));
  }

  /** The link has been busy from one look to the next, and has still lost ground. */
  #countIfGrowing(): number {
    const last = this.#last;
    const waitingCount = this.#shelf.countOf(LANES.panes);
    const now = { atMs: this.#clock.read().monotonicMs, waitingCount, sentBytes: this.#pace.sentBytes };
    if (now.atMs - last.atMs < LOOK_MS && waitingCount > 0) return Infinity;
    this.#last = now;
    const isLosing = last.waitingCount > 0 && waitingCount > last.waitingCount && now.sentBytes > last.sentBytes;
    if (!isLosing) return Infinity;
    now.waitingCount = last.waitingCount;
    return last.waitingCount;
  }
}
