import { isDeepStrictEqual } from 'node:util';
import { HOUR_MS } from '../../../runtime/time.js';
import type { StoredMap } from '../../store/stored-map.js';
import type { ChildProblem } from '../link.js';
import { drawToken, type LinkHost } from './host.js';
import type { ChildHello } from './wire.js';

const PAST_BOOTS_MAX = 8;
const EVENT_LISTED_MS = HOUR_MS;
/** How far the stored time at which a child was last heard may lag. */
const TRACE_MS = HOUR_MS;

/** What a child last said of itself. */
export interface Acquaintance extends Omit<ChildHello, 'serial' | 'answer' | 'notes'> {
  readonly name: string;
  readonly boot: number;
  readonly pastBoots: readonly number[];
  /** It is to take a greater epoch than this. */
  readonly epochAbove: number;
}

/** Kept apart, since it changes at every message. */
export interface Trace {
  readonly lastId: number;
  readonly heardMs: number;
}

export interface Memory {
  readonly acquaintances: StoredMap<Acquaintance>;
  readonly traces: StoredMap<Trace>;
}

/** A mark of the child's, and when it came by this gateway's wall clock. */
interface Arrival {
  readonly mark: number;
  readonly atMs: number;
}

/**
 * One listed child, as its parent knows it. A hello that goes backward may be from a copy of its card, or only an old
 * message, so it is believed once it answers a challenge that was drawn after the last one was.
 */
export class Child {
  challenge: number;
  /** By the monotonic clock, in this run of the gateway. */
  heardMs = -Infinity;
  trace: Trace | undefined;
  #serial = 0;
  #safeMark: number | null = null;
  /** The oldest that is not yet safe, and the newest. */
  #arrivals: Arrival[] = [];
  readonly #events = new Map<ChildProblem['reason'], ChildProblem & { readonly untilMs: number }>();
  readonly #memory: Memory;
  readonly #host: LinkHost;

  constructor(
    readonly name: string,
    memory: Memory,
    host: LinkHost,
    readonly onProblem: (problem: ChildProblem) => void,
  ) {
    [this.#memory, this.#host] = [memory, host];
    this.trace = memory.traces.get(name);
    this.challenge = drawToken(host.clock);
  }

  get known(): Acquaintance | undefined {
    return this.#memory.acquaintances.get(this.name);
  }

  get events(): ChildProblem[] {
    const nowMs = this.#host.clock.read().monotonicMs;
    return [...this.#events.values()].flatMap(({ untilMs, ...problem }) => (nowMs < untilMs ? problem : []));
  }

  /** `doubted` needs an answer to the challenge, and `stale` has been overtaken by a later hello. */
  greet(boot: number, hello: ChildHello, cloneListedMs: number): 'doubted' | 'stale' | 'same' | 'changed' {
    const { known, name } = this;
    const { serial, answer, notes: _, ...said } = hello;
    let { pastBoots = [], epochAbove = -1 } = known ?? {};
    if (known !== undefined && known.boot !== boot) {
      const finding = this.#compare(known, boot, hello);
      const isBackward = finding === 'clone' || finding === 'restored' || hello.epoch < known.epoch;
      if (isBackward && answer !== this.challenge) return 'doubted';
      if (finding !== undefined) this.#report(finding, finding === 'clone' ? cloneListedMs : EVENT_LISTED_MS);
      // Two that are alive would outbid each other for ever.
      const needsEpoch = finding === 'clone' ? hello.epoch === known.epoch : isBackward;
      epochAbove = needsEpoch ? known.epoch : -1;
      pastBoots = [known.boot, ...pastBoots.filter((past) => past !== boot)].slice(0, PAST_BOOTS_MAX);
      this.challenge = drawToken(this.#host.clock, this.challenge);
      [this.#safeMark, this.#arrivals] = [null, []];
      this.#keep({ heardMs: this.#host.clock.read().wallMs, lastId: 0 });
    } else if (serial < this.#serial) return 'stale';
    this.#serial = serial;
    const acquaintance = { ...said, name, boot, pastBoots, epochAbove };
    if (isDeepStrictEqual(acquaintance, known)) return 'same';
    this.#memory.acquaintances.set(name, acquaintance);
    return 'changed';
  }

  /** `lastId` is of the parcels in the message. Few heartbeats are worth a write to the card. */
  noteHeard(lastId: number, mark: number | null): void {
    const { wallMs, monotonicMs } = this.#host.clock.read();
    const trace = { heardMs: wallMs, lastId: Math.max(lastId, this.trace?.lastId ?? 0) };
    if (lastId > 0 || wallMs - (this.#memory.traces.get(this.name)?.heardMs ?? 0) > TRACE_MS) this.#keep(trace);
    [this.trace, this.heardMs] = [trace, monotonicMs];
    if (mark !== null) this.#arrivals = [...this.#arrivals.slice(0, 1), { mark, atMs: wallMs }];
  }

  /** Its latest mark that came before all up to `passedMs` had been passed on. */
  safeMark(passedMs: number): number | null {
    for (const { mark, atMs } of this.#arrivals) if (atMs <= passedMs) this.#safeMark = mark;
    this.#arrivals = this.#arrivals.filter(({ atMs }) => atMs > passedMs);
    return this.#safeMark;
  }

  #compare(known: Acquaintance, boot: number, hello: ChildHello): 'clone' | 'wiped' | 'restored' | undefined {
    if (known.pastBoots.includes(boot)) return 'clone';
    if (hello.epoch !== known.epoch) return known.durable && known.epochAbove < known.epoch ? 'wiped' : undefined;
    const lastId = Math.max(known.posted, this.trace?.lastId ?? 0);
    return hello.starts <= known.starts || hello.posted < lastId || known.epochAbove >= known.epoch
      ? 'restored'
      : undefined;
  }

  #report(reason: 'clone' | 'wiped' | 'restored', listedMs: number): void {
    const message = {
      clone: `two gateways are running as ${this.name}, and only one of them is counted; give each a name of its own`,
      wiped: `${this.name} has a new store, so its card was wiped or replaced; what it had not sent is lost`,
      restored: `${this.name} has started from an old copy of its store; what it had not sent since then is lost`,
    }[reason];
    // The second of two looked like a successor, until the first spoke again.
    if (reason === 'clone') this.#events.clear();
    this.#events.set(reason, { reason, message, untilMs: this.#host.clock.read().monotonicMs + listedMs });
    this.onProblem({ reason, message });
  }

  #keep(trace: Trace): void {
    this.trace = trace;
    this.#memory.traces.set(this.name, trace);
  }
}
