import { isDeepStrictEqual } from 'node:util';
import type { Program } from '../../runtime/planning/compile.js';
import type { Result } from '../../runtime/results.js';
import { SECOND_MS } from '../../runtime/time.js';
import { placed } from '../../runtime/tree/placement.js';
import type { PartialsRoute, Placement } from '../../runtime/tree/route.js';
import type { WindowState } from '../../runtime/tree/window-state.js';
import type { TreeSetup } from '../config/setup.js';
import type { LinkWatch } from '../link-watch.js';
import { fingerprintsOf, judge, placementOf } from './duties.js';
import type { Carrier, TreeHost } from './link.js';
import { Brood, type Household } from './links/brood.js';
import type { LinkHost } from './links/host.js';
import { Identity } from './links/identity.js';
import { type Listing, offerOf } from './links/members.js';
import { Parents } from './links/parents.js';
import { Partials } from './partials/partials.js';
import type { QueriesKeeper } from './push/keeper.js';
import { Push } from './push/push.js';
import type { ChildAlerts } from './relay/child-alerts.js';
import { Relay } from './relay/relay.js';
import type { TreeStatus } from './status.js';

/** Allowed beyond `wait` for what a child has sent to be passed on, since clocks and lateness differ. */
const PASSING_MS = 30 * SECOND_MS;
/** How long a stop waits for the parent, and how often it looks. */
const PARTING_MS = { most: 2 * SECOND_MS, step: 20 };

/** The gateway, as its part of a tree sees it. */
export interface Surroundings
  extends Omit<LinkHost, 'name' | 'identity' | 'carriers'>,
    Pick<TreeHost, 'memoryBytes' | 'engine' | 'publish' | 'onMerged' | 'ownNotices'> {
  readonly queries?: QueriesKeeper | undefined;
}

/** A gateway's part in a tree: the links up and down, and the carriers that use them. */
export class Tree {
  #parts: { readonly partials: Partials; readonly relay: Relay; readonly push: Push } | undefined;
  #carriers: readonly Carrier[] = [];
  /** The one that the children were last judged by. */
  #program: Program | undefined;
  #isOpen = false;
  readonly #identity: Identity;
  readonly #parents: Parents | undefined;
  readonly #brood: Brood | undefined;
  readonly #setup: TreeSetup;
  readonly #host: Surroundings;

  constructor(setup: TreeSetup, host: Surroundings) {
    [this.#setup, this.#host] = [setup, host];
    this.#identity = new Identity(host.clock, host.store);
    const linkHost: LinkHost = { ...host, name: setup.name, identity: this.#identity, carriers: () => this.#carriers };
    const household: Household = {
      judge: (...sent) => judge(setup, host.engine().program, ...sent),
      passedMs: () => (this.#parents?.safeMs ?? host.clock.read().wallMs) - setup.waitMs - PASSING_MS,
      onMembers: () => this.#onMembers(),
    };
    this.#parents = setup.uplink && new Parents(setup.uplink, linkHost);
    this.#brood = setup.children && new Brood(setup.children, household, linkHost);
  }

  get childAlerts(): ChildAlerts | undefined {
    return this.#parts?.relay.childAlerts;
  }

  get #listed(): Listing[] {
    return [...(this.#brood?.children.values() ?? [])];
  }

  /** The program for the engine to start with, going by what the children last said. */
  place(program: Program): Program {
    return placed(program, this.#placementFor(program));
  }

  /** To be called as soon as there is an engine. */
  begin(): void {
    const identity = this.#identity;
    const host: TreeHost = {
      ...this.#host,
      ...this.#setup,
      uplink: this.#parents,
      children: this.#brood,
      get epoch() {
        return identity.epoch;
      },
    };
    const [partials, relay] = [new Partials(host), new Relay(host)];
    const push = new Push(host, this.#host.queries, this.#setup.uplink?.parent.name);
    [this.#parts, this.#carriers] = [{ partials, relay, push }, [partials, ...relay.carriers, push]];
  }

  /** To be called once the outputs are open. Gives the news of each link. */
  async open(): Promise<{ readonly down: LinkWatch | undefined; readonly up: readonly LinkWatch[] }> {
    const [down, up] = [this.#brood?.port, this.#parents?.lines.map(({ port }) => port) ?? []];
    this.#follow();
    this.#isOpen = true;
    for (const port of [down, ...up]) await port?.open();
    return { down: down?.watch, up: up.map(({ watch }) => watch) };
  }

  /** What the outputs are to have of one of this gateway's own results, if anything. */
  take(result: Result): Result | undefined {
    this.#parts?.relay.hear(result);
    return this.#parts?.partials.mark(result);
  }

  takeWindow(route: PartialsRoute, state: WindowState): void {
    this.#parts?.partials.takeOwn(route, state);
  }

  /** The part of a turn that comes before its commit. Returns how long it can wait. */
  work(): number {
    this.#follow();
    this.#parts?.relay.turn();
    const waitMs = Math.min(...this.#carriers.map((carrier) => carrier.turn?.() ?? Infinity));
    return this.#parents?.makeRoom() === false ? 0 : waitMs;
  }

  /** The part that comes after. */
  send(): number {
    if (!this.#isOpen) return Infinity;
    this.#brood?.send(this.#parents?.above ?? []);
    return this.#parents?.send() ?? Infinity;
  }

  status(): TreeStatus {
    const [brood, own] = [this.#brood, Number(this.#setup.hasInputs)];
    const routes = brood === undefined ? [] : this.#host.engine().program.routes;
    return {
      epoch: this.#identity.epoch,
      uplink: this.#parents?.status() ?? null,
      children: brood?.status() ?? null,
      expected: Object.fromEntries(routes.map(({ name }) => [name, own + (brood?.expected(name).length ?? 0)])),
      queries: this.#parts?.push.describe() ?? null,
      lanes: Object.fromEntries(this.#carriers.map((carrier) => [carrier.lane, carrier.status?.() ?? {}])),
    };
  }

  /** To be called after a commit, whose acknowledgements then still go out. What children send later, they will send again. */
  async closeDown(): Promise<void> {
    await this.#brood?.port.close();
  }

  /** To be called after the last results are committed. It gives the parent a moment to take them. */
  async closeUp(): Promise<void> {
    const [parents, { clock, store }] = [this.#parents, this.#host];
    if (parents === undefined) return;
    for (let waitedMs = 0; parents.isDelivering && waitedMs < PARTING_MS.most; waitedMs += PARTING_MS.step) {
      parents.send();
      await new Promise<void>((resolve) => clock.after(PARTING_MS.step, resolve));
    }
    await Promise.all(parents.lines.map(({ port }) => port.close()));
    store.commit();
  }

  #placementFor(program: Program): Placement {
    return { ...program.placement, ...placementOf(this.#setup, program, this.#listed), fed: this.#setup.fed };
  }

  /** Statements sent to the API can change the queries. */
  #follow(): void {
    const engine = this.#host.engine();
    if (engine.program === this.#program) return;
    this.#onMembers();
    this.#brood?.review();
    this.#program = engine.program;
  }

  #onMembers(): void {
    const engine = this.#host.engine();
    const placement = this.#placementFor(engine.program);
    if (!isDeepStrictEqual(placement, engine.program.placement)) engine.place(placement);
    this.#parents?.offer(offerOf(this.#setup, this.#listed, fingerprintsOf(engine.program)));
    for (const carrier of this.#carriers) carrier.onMembers?.();
  }
}
