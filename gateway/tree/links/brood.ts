import { isDeepStrictEqual } from 'node:util';
import { sampleOf } from '../../../drivers/text.js';
import { messageOf } from '../../../runtime/errors.js';
import { foldName } from '../../../runtime/names.js';
import { MINUTE_MS } from '../../../runtime/time.js';
import type { ChildrenSetup } from '../../config/setup.js';
import { Troubles } from '../../log.js';
import { StoredMap } from '../../store/stored-map.js';
import { type ChildProblem, type Children, type ChildState, LANES, type Lane } from '../link.js';
import { childIn, downTopic, upTopic } from '../names.js';
import type { ChildrenStatus } from '../status.js';
import { Child, type Memory } from './child.js';
import { drawToken, type LinkHost } from './host.js';
import { membersBelow } from './members.js';
import { NoteBoard, type NoteListener } from './notes.js';
import { cut } from './pieces.js';
import { Port } from './port.js';
import { type ChildHello, type Down, readItem, readUp, Unusable, type Up, type WireParcel, writeDown } from './wire.js';

/** Just over half, so that a child which reports once in each `silence` needs one heartbeat between, and not two. */
const BEAT_SHARE = 0.55;

type Answer = Pick<Down, 'boot'> & Partial<Down>;

/** The rest of the gateway, as its children's end of the links sees it. */
export interface Household {
  /** What is wrong with a query that a child sends, if anything. */
  judge(child: string, query: string, fingerprint: string): ChildProblem | undefined;
  /** All that came from children before this time has reached a root. */
  passedMs(): number;
  onMembers(): void;
}

/** A parent's end of the links. It only ever answers, apart from saying that it has a new session. */
export class Brood implements Children {
  readonly port: Port<Up>;
  readonly children: ReadonlyMap<string, Child>;
  #session = 0;
  #isSessionNews = false;
  #place = { epoch: 0, above: [] as readonly string[] };
  readonly #expected = new Map<string, readonly string[]>();
  readonly #misfits = new Map<string, readonly ChildProblem[]>();
  readonly #complaints = new Map<string, Troubles>();
  readonly #strays: Troubles;
  readonly #notes = new NoteBoard();
  readonly #startedMs: number;
  readonly #setup: ChildrenSetup;
  readonly #household: Household;
  readonly #host: LinkHost;

  constructor(setup: ChildrenSetup, household: Household, host: LinkHost) {
    const { clock, log, store } = host;
    [this.#setup, this.#household, this.#host, this.#startedMs] = [setup, household, host, clock.read().monotonicMs];
    this.#session = host.identity.starts;
    this.#strays = new Troubles(clock, log);
    const memory: Memory = {
      acquaintances: new StoredMap('child', store, log),
      traces: new StoredMap('trace of a child', store, log),
    };
    const meet = (name: string): Child =>
      new Child(name, memory, host, ({ reason, message }) => this.complain(name, reason, message));
    this.children = new Map(setup.names.map((name) => [name, meet(name)]));
    for (const { name } of memory.acquaintances.values()) {
      if (this.children.has(name)) continue;
      memory.acquaintances.delete(name);
      memory.traces.delete(name);
    }
    this.port = new Port(
      {
        ...setup,
        label: 'the link to the children',
        filter: upTopic(host.name, '+'),
        read: readUp,
        screen: (topic) => this.#screen(childIn(topic)),
        onStatus: () => this.#renewSession(),
        onMessage: (message, topic) => this.#hear(this.children.get(childIn(topic)) as Child, message),
        onUnusable: (why, topic) => this.#leaveOut(childIn(topic), why),
        onRefused: (topic, reason) => this.#strays.add('refused', () => `cannot publish on ${topic}: ${reason}`),
      },
      host,
    );
    // The children then send again what was only held.
    store.onMoved.add(() => this.#renewSession());
  }

  expected(query: string): readonly string[] {
    const folded = foldName(query);
    const names =
      this.#expected.get(folded) ?? [...membersBelow(this.#host.name, this.children.values(), folded).keys()].sort();
    this.#expected.set(folded, names);
    return names;
  }

  states(): ChildState[] {
    const nowMs = this.#host.clock.read().monotonicMs;
    return [...this.children.values()].map(({ name, known, trace, heardMs, events }) => {
      const isElsewhere = known?.elsewhere ?? false;
      return {
        name,
        lastHeardMs: trace?.heardMs ?? null,
        isSilent: !isElsewhere && nowMs - Math.max(heardMs, this.#startedMs) >= this.#setup.silenceMs,
        isElsewhere,
        problems: [...events, ...(this.#misfits.get(name) ?? [])],
      };
    });
  }

  ask(child: string, lane: Lane, request: unknown): void {
    const boot = this.children.get(child)?.known?.boot;
    if (boot !== undefined) this.#tell(child, { boot, extras: { ask: [LANES.indexOf(lane), request] } });
  }

  complain(child: string, reason: string, message: string): void {
    const troubles = this.#complaints.get(child) ?? new Troubles(this.#host.clock, this.#host.log);
    if (this.children.has(child)) this.#complaints.set(child, troubles);
    (this.children.has(child) ? troubles : this.#strays).add(reason, () => message);
  }

  announce(key: string, value: unknown): void {
    if (this.#notes.set(key, value)) this.#renewSession();
  }

  listen(key: string, listener: NoteListener): void {
    this.#notes.listen(key, listener);
  }

  /** Judges again what children send, as when the queries here have changed. */
  review(children: Iterable<Child> = this.children.values()): void {
    for (const { name, known } of children) {
      const problems =
        known?.queries.flatMap(([query, print]) => this.#household.judge(name, query, print) ?? []) ?? [];
      const told = new Set(this.#misfits.get(name)?.map(({ message }) => message));
      for (const { reason, message } of problems) if (!told.has(message)) this.complain(name, reason, message);
      this.#misfits.set(name, problems);
    }
  }

  /** To be called after a commit, with the gateways from this one's parent up. */
  send(above: readonly string[]): void {
    const { epoch, isStored } = this.#host.identity;
    if (!isDeepStrictEqual({ epoch, above }, this.#place)) this.#renewSession();
    this.#place = { epoch, above };
    if (!this.#isSessionNews || !this.port.isUp || !isStored) return;
    this.#isSessionNews = false;
    for (const name of this.children.keys()) this.#tell(name, { boot: null });
  }

  status(): ChildrenStatus {
    return {
      isConnected: this.port.isUp,
      receivedBytes: this.port.receivedBytes,
      rejected: this.#strays.counts,
      each: this.states().map((state) => {
        const { known } = this.children.get(state.name) as Child;
        return {
          ...state,
          members: known?.members.map(([name]) => name) ?? [],
          queries: known?.queries.map(([name]) => name) ?? [],
          rejected: this.#complaints.get(state.name)?.counts ?? {},
        };
      }),
    };
  }

  #screen(name: string): Unusable | undefined {
    if (this.children.has(name)) return undefined;
    return new Unusable('unlisted', 'it is not among the names under children');
  }

  #leaveOut(name: string, { reason, detail }: Unusable): void {
    this.complain(
      name,
      reason,
      `a message from ${this.children.has(name) ? name : sampleOf(name)} is left out: ${detail}`,
    );
  }

  #hear(child: Child, message: Up): void {
    const { boot, mark, parcels, hello } = message;
    if (hello !== undefined) this.#greet(child, boot, hello);
    else if (boot === child.known?.boot) {
      const lastId = parcels.reduce((last, [id]) => Math.max(last, id), 0);
      child.noteHeard(lastId, mark);
      this.#take(child, parcels, { boot, safe: child.safeMark(this.#household.passedMs()) });
    } else {
      // What an earlier start sent is as good as ever, and a clone's alarms should be heard.
      const taken = child.known?.pastBoots.includes(boot) ? parcels : [];
      this.#take(child, taken, { boot, extras: { challenge: child.challenge } });
    }
  }

  #take({ name }: Child, parcels: readonly WireParcel[], answer: Answer): void {
    if (parcels.length === 0) {
      this.#tell(name, answer);
      return;
    }
    const [{ store }, session, ids] = [this.#host, this.#session, parcels.map(([id]) => id)];
    for (const parcel of parcels) this.#deliver(name, parcel);
    store.want('soon', () => {
      const receipt = store.fault === undefined ? { acks: ids } : { extras: { ...answer.extras, held: ids } };
      this.#tell(name, { ...answer, session, ...receipt });
    });
  }

  /** One that cannot be used is acknowledged all the same, or it would come for ever. */
  #deliver(child: string, [, lane, bytes]: WireParcel): void {
    const body = readItem(bytes);
    const carrier = this.#host.carriers().find((each) => each.lane === LANES[lane]);
    try {
      if (body instanceof Unusable) this.#leaveOut(child, body);
      else carrier?.receive(body, child);
    } catch (error) {
      this.#leaveOut(child, new Unusable('fault', `its ${LANES[lane]} could not be taken in: ${messageOf(error)}`));
    }
  }

  #greet(child: Child, boot: number, hello: ChildHello): void {
    const { store, identity, commitMs, log } = this.#host;
    const { name } = child;
    const isNew = child.known === undefined;
    const outcome = child.greet(boot, hello, Math.max(2 * this.#setup.silenceMs, MINUTE_MS));
    if (outcome === 'doubted') this.#tell(name, { boot, extras: { challenge: child.challenge } });
    if (outcome === 'doubted' || outcome === 'stale') return;
    if (isNew) log('info', `${name} has joined${hello.elsewhere ? ', and reports elsewhere for now' : ''}`);
    child.noteHeard(0, null);
    if (outcome === 'changed') {
      this.#expected.clear();
      this.review([child]);
      this.#household.onMembers();
    }
    this.#notes.hear(hello.notes, name);
    const { epochAbove = -1 } = child.known ?? {};
    const renewal = hello.epoch <= epochAbove && { epochAbove };
    const beatMs = Math.round(BEAT_SHARE * this.#setup.silenceMs);
    // The child will count on this gateway to remember it.
    store.want('now', () => {
      const own = { epoch: identity.epoch, above: [...this.#place.above], beatMs, commitMs: Math.ceil(commitMs) };
      this.#tell(name, { boot, extras: { hello: { serial: hello.serial, ...own, ...renewal, ...this.#notes.field } } });
    });
  }

  #tell(child: string, message: Answer): void {
    const whole = writeDown({ session: this.#session, safe: null, acks: [], ...message });
    const topic = downTopic(this.#host.name, child);
    for (const payload of cut(whole, this.port.payloadBytesMax)) this.port.publish(topic, payload);
  }

  #renewSession(): void {
    [this.#session, this.#isSessionNews] = [drawToken(this.#host.clock, this.#session), true];
    this.#host.wake();
  }
}
