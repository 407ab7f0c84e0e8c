import { type IncomingMessage, request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { explain } from '../../drivers/system-errors.js';
import { printable } from '../../drivers/text.js';
import { BAD_REQUEST, DEFAULT_ADDRESS, type ErrorBody, QUESTION_MS_MAX, ROUTES } from '../../gateway/api/protocol.js';
import type { GatewayStatus } from '../../gateway/status.js';
import { refuse, WeirError } from '../../runtime/errors.js';
import type { Answer } from '../../runtime/questions/answer.js';
import type { Result } from '../../runtime/results.js';
import type { Column } from '../../runtime/values.js';

/** Longer than a full queue of questions can take, but for those that read much history. */
const REPLY_TIMEOUT_MS = 60_000;
const BODY_TOO_LARGE = 413;

type Fields = Readonly<Record<string, unknown>>;
type Followed = { readonly columns: readonly Column[] } | Result;

/** Talks to a gateway's API. A mistake in the SQL is thrown as a `WeirError`, and any other failure as an `Error`. */
export class ApiClient {
  readonly #url: URL;

  constructor(written = `${DEFAULT_ADDRESS.host}:${DEFAULT_ADDRESS.port}`) {
    const url = written.includes('://') ? written : `http://${written}`;
    if (!URL.canParse(url) || new URL(url).protocol !== 'http:')
      refuse('bad-option', undefined, `--url cannot be ${written}`, 'write one such as http://127.0.0.1:8780');
    this.#url = new URL(url);
  }

  async ask(sql: string): Promise<Answer> {
    return this.#read(await this.#send(ROUTES.query, { sql }), 'results');
  }

  async execute(sql: string): Promise<readonly string[]> {
    return (await this.#read<{ done: string[] }>(await this.#send(ROUTES.execute, { sql }), 'done')).done;
  }

  async status(): Promise<GatewayStatus> {
    return this.#read(await this.#send(ROUTES.status), 'memory');
  }

  /** Any route that answers with one object, which has this field. */
  async call<Reply>(route: string, field: keyof Reply, fields?: Fields): Promise<Reply> {
    return this.#read(await this.#send(route, fields), field);
  }

  /** The body is CSV. */
  async history(parameters: Readonly<Record<string, string>>): Promise<IncomingMessage> {
    const response = await this.#send(`${ROUTES.history}?${new URLSearchParams(parameters)}`);
    return response.setTimeout(0);
  }

  /** Yields the columns and then each result. It ends only by throwing, also when `signal` stops it. */
  async *follow(sql: string, signal: AbortSignal): AsyncGenerator<Followed> {
    const response = await this.#send(ROUTES.follow, { sql }, signal);
    response.setTimeout(0);
    let ending: ErrorBody | undefined;
    try {
      for await (const line of createInterface({ input: response })) {
        const item: Followed | { error: ErrorBody } = JSON.parse(line);
        if ('error' in item) ending = item.error;
        else yield item;
      }
    } catch {
      // A broken connection, or the half line that it leaves: both are told below.
    } finally {
      response.destroy();
    }
    throw ending === undefined ? new Error(`the connection to ${this.#url.origin} was lost`) : failureOf(ending);
  }

  /** With no fields it is a GET. */
  async #send(route: string, fields?: Fields, signal?: AbortSignal): Promise<IncomingMessage> {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { 'content-type': 'application/json' };
      const settings = {
        method: fields === undefined ? 'GET' : 'POST',
        headers,
        agent: false,
        timeout: REPLY_TIMEOUT_MS + (route === ROUTES.query || route === ROUTES.follow ? QUESTION_MS_MAX : 0),
        signal,
      };
      const sent = request(new URL(route, this.#url), settings, resolve);
      sent.on('timeout', () => sent.destroy(new Error('it does not answer')));
      sent.on('error', (error) => {
        const message = `cannot reach a gateway at ${this.#url.origin}: ${explain(error)}`;
        reject(failureOf({ message, hint: 'start one with weir run, or give its http address with --url' }));
      });
      sent.end(JSON.stringify(fields));
    });
    if (response.statusCode === 200) return response;
    const body = await this.#read<ErrorBody>(response, 'message');
    if (response.statusCode !== BAD_REQUEST && response.statusCode !== BODY_TOO_LARGE) throw failureOf(body);
    const { start, end = 0 } = body;
    const span = start === undefined ? undefined : { source: { name: 'query', text: String(fields?.sql) }, start, end };
    throw new WeirError({ ...body, span });
  }

  /** Some other program may be listening there, so a body is trusted only if it has the field that it should. */
  async #read<Body>(response: IncomingMessage, field: keyof Body): Promise<Body> {
    const body = await text(response)
      .then(JSON.parse)
      .catch(() => undefined);
    if (body?.[field] !== undefined) return body;
    throw new Error(`${this.#url.origin} does not answer as a gateway does (status ${response.statusCode})`);
  }
}

function failureOf({ message, hint }: Pick<ErrorBody, 'message' | 'hint'>): Error {
  return new Error(printable(message) + (hint === undefined ? '' : `\n  hint: ${printable(hint)}`));
}
