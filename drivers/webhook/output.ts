import { findByName } from '../../runtime/names.js';
import type { Query } from '../../runtime/planning/query.js';
import type { Result } from '../../runtime/results.js';
import { MINUTE_MS, SECOND_MS } from '../../runtime/time.js';
import type { Clock } from '../clock.js';
import type { Message, Outcome, OutputEvents, Sender } from '../transport.js';
import { type Call, call, type Reply } from './call.js';
import type { BodyTemplate } from './template.js';

const DELAY_MIN_MS = SECOND_MS / 2;
/** An alert may wait so long after the receiver is back. */
const DELAY_MAX_MS = 10 * SECOND_MS;
const RETRY_AFTER_MAX_MS = 10 * MINUTE_MS;
/** The request line, the headers that are always sent, and a short reply. */
const EXCHANGE_BYTES = 350;
/**
 * The client errors that do not blame the message: a wrong token, URL or method, or a busy server. They would meet the next
 * message too, so the backlog waits for the mend.
 */
const PASSING_STATUSES = [401, 403, 404, 405, 407, 408, 425, 429];

export interface WebhookSettings extends Call {
  /** With none, the body is the result as JSON. */
  readonly template: BodyTemplate | undefined;
  readonly gateway: string;
  /** The alerts that are in no program. */
  readonly builtIns: readonly Query[];
}

/** Sends a request for each result. One is in flight at a time, so that a clear never overtakes its fire. */
export class WebhookOutput implements Sender {
  room = 1;
  readonly overheadBytes: number;
  #delayMs = DELAY_MIN_MS;
  #isUp = false;
  readonly #closing = new AbortController();
  readonly #settings: WebhookSettings;
  readonly #clock: Clock;
  readonly #events: OutputEvents;
  readonly #currentQueries: () => readonly Query[];

  constructor(settings: WebhookSettings, clock: Clock, events: OutputEvents, currentQueries: () => readonly Query[]) {
    [this.#settings, this.#clock, this.#events, this.#currentQueries] = [settings, clock, events, currentQueries];
    this.overheadBytes = EXCHANGE_BYTES + settings.url.length + JSON.stringify(settings.headers).length;
  }

  pack(results: readonly Result[]): Message[] {
    return results.map((result) => ({ topic: '', payload: Buffer.from(this.#bodyOf(result)), results: [result] }));
  }

  async send({ payload: body }: Message, done: (outcome: Outcome) => void): Promise<void> {
    this.room = 0;
    const reply = await call({ ...this.#settings, body }, this.#clock, this.#closing.signal);
    if (this.#closing.signal.aborted) return;
    const outcome = this.#outcomeOf(reply);
    // The status is told while there is no room, or the outbox would send the next before it has put this one back.
    if (outcome.kind === 'retry') this.#events.onStatus({ isUp: false, reason: reply.problem as string });
    else if (!this.#isUp) this.#events.onStatus({ isUp: true });
    [this.room, this.#isUp] = [1, outcome.kind !== 'retry'];
    done(outcome);
  }

  async close(): Promise<void> {
    this.#closing.abort();
  }

  #bodyOf(notice: Result): string {
    const { template, gateway, builtIns } = this.#settings;
    if (template === undefined) return JSON.stringify(notice);
    const query = findByName([...this.#currentQueries(), ...builtIns], notice.query);
    const keys = query?.alert?.keys.map((index) => query.columns[index].name) ?? [];
    return template.render({ notice, gateway, keys });
  }

  #outcomeOf({ status = 0, problem, retryAfterMs = 0 }: Reply): Outcome {
    const isRefused = status >= 400 && status < 500 && !PASSING_STATUSES.includes(status);
    if (problem === undefined || isRefused) {
      this.#delayMs = DELAY_MIN_MS;
      return problem === undefined ? { kind: 'delivered' } : { kind: 'refused', reason: problem };
    }
    const backOffMs = this.#delayMs * (0.5 + this.#clock.random() / 2);
    this.#delayMs = Math.min(DELAY_MAX_MS, 2 * this.#delayMs);
    return { kind: 'retry', afterMs: Math.max(backOffMs, Math.min(retryAfterMs, RETRY_AFTER_MAX_MS)) };
  }
}
