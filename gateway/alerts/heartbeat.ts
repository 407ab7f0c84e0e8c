import type { Clock } from '../../drivers/clock.js';
import { describeUrl } from '../../drivers/mqtt/endpoint.js';
import { SECOND_MS } from '../../runtime/time.js';
import type { HeartbeatSetup } from '../config/setup.js';
import { LinkWatch } from '../link-watch.js';
import type { Log } from '../log.js';
import type { Transports } from '../transports.js';

const RETRY_MS = 10 * SECOND_MS;

export interface HeartbeatHost {
  readonly clock: Clock;
  readonly log: Log;
  readonly transports: Pick<Transports, 'call'>;
}

/** Pings a URL from the gateway's own turns. It has no timer and no queue, so the pings stop when the turns do. */
export class Heartbeat {
  /** Why the last ping failed, if it did. */
  problem: string | undefined;
  #dueMs = -Infinity;
  #isUp = false;
  readonly #stopping = new AbortController();
  readonly #link: LinkWatch;
  readonly #setup: HeartbeatSetup;
  readonly #host: HeartbeatHost;

  constructor(setup: HeartbeatSetup, host: HeartbeatHost) {
    [this.#setup, this.#host] = [setup, host];
    this.#link = new LinkWatch(`heartbeat to ${describeUrl(setup.url)}`, host.clock, host.log);
  }

  turn(): void {
    const nowMs = this.#host.clock.read().monotonicMs;
    if (nowMs >= this.#dueMs) void this.#ping(nowMs);
  }

  close(): void {
    this.#stopping.abort();
  }

  async #ping(nowMs: number): Promise<void> {
    const { everyMs } = this.#setup;
    // Counted from when it was due, so that the wait for a turn does not add up.
    const startMs = nowMs - this.#dueMs < everyMs ? this.#dueMs : nowMs;
    this.#dueMs = Infinity;
    const { problem } = await this.#host.transports.call(this.#setup, this.#stopping.signal);
    if (this.#stopping.signal.aborted) return;
    this.#dueMs = startMs + (problem === undefined ? everyMs : Math.min(everyMs, RETRY_MS));
    if (problem !== undefined) this.#link.onStatus({ isUp: false, reason: problem });
    else if (!this.#isUp) this.#link.onStatus({ isUp: true });
    [this.problem, this.#isUp] = [problem, problem === undefined];
  }
}
