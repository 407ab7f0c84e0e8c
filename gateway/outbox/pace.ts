import type { Clock } from '../../drivers/clock.js';
import { SECOND_MS } from '../../runtime/time.js';
import type { Store } from '../store/store.js';
import { Allowance, allowanceNameOf, type Bandwidth } from './allowance.js';

/** How much faster than new results come a backlog is sent. Mosquitto drops what a subscriber is 1,000 messages behind with. */
const DRAIN_MESSAGES_A_MS = 5;
const DRAIN_BURST = 250;
/** This share of a period's bytes may go at once and the rest is spread, so that no stretch of that length has more than all. */
const BURST_SHARE = 0.05;
const RESULT_BYTES_GUESSED = 200;

interface Kept {
  readonly balance: number;
  readonly wallMs: number;
}

/** Says when the next message may go: a backlog must not flood the receiver, and `bandwidth` must hold. Alerts never wait. */
export class Pace {
  sentBytes = 0;
  /** The backlog is waiting on `bandwidth`, and not on the link. */
  isHoldingBack = false;
  #sentCount = 0;
  /** Results that came while the link was up, and so are no backlog. */
  #liveCount = 0;
  #savedBytes = 0;
  readonly #messages: Allowance;
  readonly #bytes: Allowance | undefined;
  readonly #bandwidth: Bandwidth | undefined;
  readonly #keptAs: string;
  readonly #clock: Clock;
  readonly #store: Store;

  constructor(output: number | 'uplink', bandwidth: Bandwidth | undefined, clock: Clock, store: Store) {
    [this.#bandwidth, this.#keptAs, this.#clock, this.#store] = [bandwidth, allowanceNameOf(output), clock, store];
    const { monotonicMs, wallMs } = clock.read();
    this.#messages = new Allowance(DRAIN_MESSAGES_A_MS, DRAIN_BURST, monotonicMs);
    if (bandwidth === undefined) return;
    const burst = bandwidth.bytes * BURST_SHARE;
    const perMs = (bandwidth.bytes - burst) / bandwidth.periodMs;
    const kept = store.recall<Kept>(this.#keptAs);
    const balance = kept && kept.balance + Math.max(0, wallMs - kept.wallMs) * perMs;
    this.#bytes = new Allowance(perMs, burst, monotonicMs, balance);
  }

  /** A list of results is halved until it is this small, so that no one message overdraws the allowance by much. */
  get listBytesMax(): number {
    return this.#bytes === undefined ? Infinity : Math.max(this.#bytes.burst, (this.#bytes.perMs * SECOND_MS) / 2);
  }

  addLive(count: number): void {
    this.#liveCount += count;
  }

  /** Nothing waits, or the link has failed and all that does is a backlog. */
  rest(): void {
    [this.#liveCount, this.isHoldingBack] = [0, false];
  }

  waitMs(bytes: number): number {
    const nowMs = this.#clock.read().monotonicMs;
    const forBytesMs = this.#bytes?.waitMs(bytes, nowMs) ?? 0;
    this.isHoldingBack ||= forBytesMs > 0;
    return Math.max(this.#liveCount > 0 ? 0 : this.#messages.waitMs(1, nowMs), forBytesMs);
  }

  /** How many results `bandwidth` lets through in so long, going by those so far. */
  resultsWithin(durationMs: number): number {
    const bytesEach = this.sentBytes / this.#sentCount || RESULT_BYTES_GUESSED;
    return ((this.#bytes?.perMs ?? Infinity) * durationMs) / bytesEach;
  }

  spend(bytes: number, resultCount: number, isAlert: boolean): void {
    const nowMs = this.#clock.read().monotonicMs;
    this.sentBytes += bytes;
    this.#sentCount += resultCount;
    this.#bytes?.spend(bytes, nowMs);
    if (this.#liveCount > 0) this.#liveCount = Math.max(0, this.#liveCount - resultCount);
    else if (!isAlert) this.#messages.spend(1, nowMs);
  }

  /** What was spent in one second is not worth a write, since a restart takes as long. */
  save(): void {
    if (this.#bytes === undefined || this.#bandwidth?.periodMs === SECOND_MS || this.#savedBytes === this.sentBytes)
      return;
    const { monotonicMs, wallMs } = this.#clock.read();
    this.#savedBytes = this.sentBytes;
    this.#store.keep(this.#keptAs, { balance: this.#bytes.balanceAt(monotonicMs), wallMs } satisfies Kept);
  }
}
