import { Worker } from 'node:worker_threads';
import type { Clock } from '../../drivers/clock.js';
import { codeOf } from '../../drivers/system-errors.js';
import { pastLengthOf } from '../../runtime/questions/question.js';
import { formatDuration } from '../../runtime/time.js';
import { startFerry } from './block-ferry.js';
import type { Desk } from './desk.js';
import { PAST_LIMIT, QUESTION_MS_MAX, Refusal, UNAVAILABLE } from './protocol.js';
import type { Reply, WorkerMessage } from './question-worker.js';

const WAITING_MAX = 8;
const TIME_LIMIT_MS = 5000;
/** A question has a millisecond more for each so many readings of history. */
const READINGS_A_MS = 100;
const HEAP_MEGABYTES_MAX = 256;
const HINT = 'shorten its windows, filter them, or join on equal columns';

/**
 * Answers one-time questions away from the thread that serves alerts: one at a time, each in a worker of its own that
 * is ended with it. A question copies its data only when its turn comes, so those that wait hold nothing but their text.
 */
export class Questions {
  #openCount = 0;
  #last: Promise<unknown> = Promise.resolve();
  readonly #desk: Desk;
  readonly #clock: Clock;

  constructor(desk: Desk, clock: Clock) {
    this.#desk = desk;
    this.#clock = clock;
  }

  /** `signal` says that nobody is waiting for the answer any more. */
  async ask(sql: string, signal: AbortSignal): Promise<Reply> {
    if (this.#openCount > WAITING_MAX) {
      const message = `${WAITING_MAX} questions are waiting already`;
      throw new Refusal(UNAVAILABLE, { code: 'busy', message, hint: 'ask again in a moment' });
    }
    this.#openCount++;
    const reply = this.#last.then(() => this.#answer(sql, signal));
    const leave = (): void => void this.#openCount--;
    this.#last = reply.then(leave, leave);
    return reply;
  }

  async #answer(sql: string, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    const question = this.#desk.prepare(sql);
    const limitMs = Math.min(QUESTION_MS_MAX, TIME_LIMIT_MS + Math.floor(pastLengthOf(question) / READINGS_A_MS));
    const landing = startFerry((place) => this.#desk.history.sealed(place));
    const worker = new Worker(new URL('./question-worker.js', import.meta.url), {
      workerData: { question, landing },
      transferList: [landing.port],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MEGABYTES_MAX },
    });
    let cancelLimit = (): void => {};
    try {
      return await new Promise<Reply>((resolve, reject) => {
        const stop = (code: string, message: string): void =>
          reject(new Refusal(PAST_LIMIT, { code, message, hint: HINT }));
        cancelLimit = this.#clock.after(limitMs, () =>
          stop('too-slow', `the question was stopped after ${formatDuration(limitMs)}`),
        );
        signal.addEventListener('abort', () => reject(signal.reason));
        worker.on('message', (message: WorkerMessage) =>
          'error' in message ? reject(new Refusal(PAST_LIMIT, message.error)) : resolve(message),
        );
        worker.on('error', (error) =>
          codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY'
            ? stop('too-large', `the question needs more than ${HEAP_MEGABYTES_MAX} MiB`)
            : reject(error),
        );
      });
    } finally {
      cancelLimit();
      await worker.terminate();
    }
  }
}
