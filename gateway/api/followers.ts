import type { ServerResponse } from 'node:http';
import type { Desk } from './desk.js';
import { type ErrorBody, Refusal, UNAVAILABLE } from './protocol.js';
import type { Questions } from './questions.js';
import { finish } from './response.js';

const FOLLOWERS_MAX = 8;
const UNREAD_BYTES_MAX = 4 * 1024 * 1024;

/**
 * Keeps a SELECT standing for each client that follows one, and streams NDJSON to it: its columns, its results, and an
 * error if it ends. A client that falls `UNREAD_BYTES_MAX` behind is cut off, so it never sees a stream with a gap.
 */
export class Followers {
  readonly #responses = new Set<ServerResponse>();
  readonly #desk: Desk;
  readonly #questions: Questions;
  readonly #warn: (message: string) => void;

  constructor(desk: Desk, questions: Questions, warn: (message: string) => void) {
    this.#desk = desk;
    this.#questions = questions;
    this.#warn = warn;
  }

  /** `signal` says that the response has closed. */
  async add(sql: string, response: ServerResponse, signal: AbortSignal): Promise<void> {
    if (this.#responses.size >= FOLLOWERS_MAX) {
      const message = `${FOLLOWERS_MAX} queries are being followed already`;
      throw new Refusal(UNAVAILABLE, { code: 'busy', message, hint: 'end one of them' });
    }
    signal.throwIfAborted();
    this.#responses.add(response);
    signal.addEventListener('abort', () => this.#responses.delete(response));
    // A standing query shares the thread of the alerts, so it first has to show that it is quick.
    const { columns } = await this.#questions.ask(sql, signal);
    signal.throwIfAborted();

    // The head waits until the engine has taken the query, so that a refusal can still have its own status.
    const begin = (): void => {
      if (response.headersSent) return;
      response.writeHead(200, { 'content-type': 'application/x-ndjson' });
      this.#send(response, { columns });
    };
    const following = this.#desk.follow(sql, {
      onResult: (result) => {
        begin();
        this.#send(response, result);
      },
      onStopped: ({ reason }) => {
        begin();
        this.#end(response, { code: 'query-stopped', message: `the query has stopped: ${reason}` });
      },
    });
    signal.addEventListener('abort', () => following.stop());
    begin();
  }

  endAll(): void {
    for (const response of this.#responses) {
      if (response.headersSent) this.#end(response, { code: 'stopping', message: 'the gateway has stopped' });
    }
  }

  #send(response: ServerResponse, line: object): void {
    if (response.destroyed || response.writableEnded) return;
    response.write(`${JSON.stringify(line)}\n`);
    if (response.writableLength <= UNREAD_BYTES_MAX) return;
    this.#warn('the API cut off a client that follows a query, as it does not keep up');
    response.destroy();
  }

  #end(response: ServerResponse, error: ErrorBody): void {
    this.#send(response, { error });
    finish(response);
  }
}
