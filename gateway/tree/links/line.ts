import { SECOND_MS } from '../../../runtime/time.js';
import type { ParentSetup } from '../../config/setup.js';
import type { Troubles } from '../../log.js';
import { downTopic, upTopic } from '../names.js';
import type { LinkHost } from './host.js';
import { cut } from './pieces.js';
import { Port } from './port.js';
import { type ChildHello, type Down, MESSAGE_BYTES, type ParentHello, readDown, writeUp } from './wire.js';

const RETRY_MS = { first: SECOND_MS, most: 10 * SECOND_MS };
const WHOLE_TRIES_MAX = 3;
/** Until a parent has said how often it wants to hear. */
const BEAT_MS_GUESSED = 30 * SECOND_MS;
/** A parent that only restarts is back sooner. */
const MISSED_AFTER_MS = 20 * SECOND_MS;

/** The child, as each of its lines sees it. */
export interface Caller {
  readonly boot: number;
  readonly troubles: Troubles;
  readonly messageBytesMax: number | undefined;
  hello(line: Line): Omit<ChildHello, 'serial'>;
  mark(line: Line): number | null;
  spend(bytes: number): void;
  /** `isFresh` unless the parent has certainly heard all that was sent before. */
  onGreeted(line: Line, hello: ParentHello, isFresh: boolean): void;
  onAnswer(line: Line, message: Down): void;
  onDown(line: Line): void;
}

/** A child's talk with one parent: the exchange of hellos, and heartbeats while nothing else is answered. Times are monotonic. */
export class Line {
  /** The parent's latest, which stands while it is unheard. */
  greeting: ParentHello | undefined;
  heardMs = -Infinity;
  /** Since when it has answered with no gap of more than `gapMsMax`. */
  steadySinceMs = Infinity;
  /** A heartbeat that was sent at this time has been answered, so all from before has arrived or is lost. */
  passedMs = -Infinity;
  readonly name: string;
  readonly port: Port<Down>;
  #session: number | undefined;
  #challenge: number | undefined;
  /** Of hellos: the last sent, the last answered, and the first that was up to date. */
  #serials = { sent: 0, answered: 0, needed: 1 };
  #probe = { atMs: -Infinity, tries: 0 };
  /** When the first heartbeat that is still unanswered was sent. */
  #askedMs: number | undefined;
  #isAnswerWanted = false;
  /** Since when the broker has been reached and the parent has not, and whether the log has said so. */
  #absence: { readonly sinceMs: number; isLogged: boolean } | undefined;
  readonly #topic: string;
  readonly #gapMsMax: number;
  readonly #caller: Caller;
  readonly #host: LinkHost;

  constructor({ name, broker }: ParentSetup, gapMsMax: number, caller: Caller, host: LinkHost) {
    [this.name, this.#gapMsMax, this.#caller, this.#host] = [name, gapMsMax, caller, host];
    this.#topic = upTopic(name, host.name);
    const { troubles, messageBytesMax } = caller;
    this.port = new Port(
      {
        label: `the link to ${name}`,
        broker,
        filter: downTopic(name, host.name),
        messageBytesMax,
        read: readDown,
        onStatus: (isUp) => {
          if (!isUp) caller.onDown(this);
          this.#absence = undefined;
          this.startOver();
        },
        onMessage: (message) => this.#hear(message),
        onUnusable: ({ reason, detail }) => troubles.add(reason, () => `a message from ${name} is left out: ${detail}`),
        onRefused: (topic, reason) => troubles.add('refused', () => `cannot publish on ${topic}: ${reason}`),
      },
      host,
    );
  }

  /** The parent knows this start of the child. */
  get isKnown(): boolean {
    return this.port.isUp && this.#session !== undefined && this.#host.identity.isStored;
  }

  /** It also knows the latest hello. */
  get isUpToDate(): boolean {
    return this.isKnown && !this.#owesHello;
  }

  /** This gateway is among those above the parent. */
  get isLoop(): boolean {
    return this.greeting?.above.includes(this.#host.name) ?? false;
  }

  get #owesHello(): boolean {
    return this.#serials.answered < this.#serials.needed;
  }

  greetAgain(): void {
    this.#serials.needed = this.#serials.sent + 1;
    this.#probe = { atMs: -Infinity, tries: 0 };
    this.#host.wake();
  }

  /** For a new connection, and for a child that has become another as far as the parent can tell. */
  startOver(): void {
    this.#session = undefined;
    this.greetAgain();
  }

  /** Moves `passedMs` on, without waiting for the next heartbeat. */
  wantAnswer(): void {
    this.#isAnswerWanted = true;
  }

  /** Returns what it cost on the wire. */
  publish(payload: Buffer, onGone?: () => void): number {
    return this.port.publish(this.#topic, payload, onGone);
  }

  /** Returns how long it can wait. */
  turn(beatMsMax: number): number {
    if (!this.port.isUp || !this.#host.identity.isStored) return Infinity;
    const nowMs = this.#host.clock.read().monotonicMs;
    const beatMs = Math.min(beatMsMax, this.greeting?.beatMs ?? BEAT_MS_GUESSED);
    const waitMs = this.#probeDueMs(beatMs) - nowMs;
    if (waitMs > 0) return waitMs;
    this.#speak();
    this.#noteAbsence(nowMs);
    this.#askedMs ??= nowMs;
    this.#probe = { atMs: nowMs, tries: this.#probe.tries + 1 };
    return this.#probeDueMs(beatMs) - nowMs;
  }

  #probeDueMs(beatMs: number): number {
    const { atMs, tries } = this.#probe;
    const retryMs = Math.min(Math.min(RETRY_MS.first, beatMs / 3) * 2 ** (tries - 1), RETRY_MS.most, beatMs);
    if (tries > 0) return atMs + retryMs;
    if (this.#owesHello || (this.#isAnswerWanted && this.#askedMs === undefined)) return -Infinity;
    return this.heardMs + (this.#isAnswerWanted ? Math.min(beatMs, RETRY_MS.first) : beatMs);
  }

  #speak(): void {
    const caller = this.#caller;
    const answer = this.#challenge !== undefined && { answer: this.#challenge };
    const hello = this.#owesHello ? { ...caller.hello(this), serial: ++this.#serials.sent, ...answer } : undefined;
    const message = writeUp({ boot: caller.boot, mark: caller.mark(this), parcels: [], hello });
    // A broker may be dropping it for its size.
    const bytesMax = this.#probe.tries < WHOLE_TRIES_MAX ? Infinity : MESSAGE_BYTES.least;
    for (const payload of cut(message, Math.min(bytesMax, this.port.payloadBytesMax)))
      caller.spend(this.publish(payload));
  }

  /** A parent says nothing to a gateway that it does not list, so a wrong name looks just like a parent that is down. */
  #noteAbsence(nowMs: number): void {
    this.#absence ??= { sinceMs: nowMs, isLogged: false };
    if (this.#absence.isLogged || nowMs - this.#absence.sinceMs < MISSED_AFTER_MS) return;
    this.#absence.isLogged = true;
    const { log, name } = this.#host;
    log('warn', `${this.name} does not answer; check that it runs, on this broker, with ${name} among its children`);
  }

  #hear(message: Down): void {
    const { boot, session, extras: { hello, challenge } = {} } = message;
    const isToUs = boot === this.#caller.boot;
    if (boot === null && session !== this.#session) this.greetAgain();
    if (!isToUs) return;
    if (hello !== undefined && hello.serial > this.#serials.answered && hello.serial <= this.#serials.sent) {
      const isFresh = session !== this.#session || this.#challenge !== undefined;
      [this.#session, this.greeting, this.#serials.answered] = [session, hello, hello.serial];
      this.#challenge = undefined;
      this.#caller.onGreeted(this, hello, isFresh);
    }
    if (challenge !== undefined && challenge !== this.#challenge) {
      this.#challenge = challenge;
      this.greetAgain();
    }
    if (session === this.#session) {
      this.#noteAnswer(message);
      this.#caller.onAnswer(this, message);
    } else if (!this.#owesHello) this.greetAgain();
  }

  #noteAnswer({ acks, extras }: Down): void {
    const nowMs = this.#host.clock.read().monotonicMs;
    if (nowMs - this.heardMs > this.#gapMsMax) this.steadySinceMs = nowMs;
    if (this.#absence?.isLogged) this.#host.log('info', `${this.name} answers`);
    [this.heardMs, this.#isAnswerWanted, this.#absence] = [nowMs, false, undefined];
    if (!this.#owesHello) this.#probe.tries = 0;
    if (acks.length > 0 || extras?.held !== undefined || extras?.ask !== undefined) return;
    [this.passedMs, this.#askedMs] = [this.#askedMs ?? this.passedMs, undefined];
  }
}
