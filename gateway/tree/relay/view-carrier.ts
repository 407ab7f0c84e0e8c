import { foldName } from '../../../runtime/names.js';
import type { Result } from '../../../runtime/results.js';
import { SECOND_MS } from '../../../runtime/time.js';
import type { ForwardRoute } from '../../../runtime/tree/route.js';
import { StoredMap } from '../../store/stored-map.js';
import type { Carrier, TreeHost } from '../link.js';
import type { Family } from './family.js';
import { ORIGINS_MAX } from './numbering.js';
import { OwnEditions } from './own-editions.js';
import { findRoute, forwardRoutes, refusalOfRows } from './routes.js';
import { unpackTable } from './table.js';
import { type EditionBody, editionBody, editionRequest } from './wire.js';

/** An edition may outrun the news that its origin is in touch and sends the view, by up to this long. */
const NEWS_MS = 10 * SECOND_MS;
const ASKING_MS = 10 * SECOND_MS;

/** The newest edition that has come of one view from one gateway. */
interface Latest extends Pick<EditionBody, 'origin' | 'query' | 'plan' | 'run' | 'sequence' | 'time'> {
  /** By this gateway's clock. */
  readonly heardMs: number;
  readonly hasRows: boolean;
  /** The engine does not have it, and the origin is asked for another once it is in touch. */
  readonly isWithdrawn?: true;
  /** An edition of another run that was dated earlier: a straggler, or the first from a clock that has gone back. */
  readonly rival?: Pick<Latest, 'run' | 'sequence' | 'heardMs'>;
}

/** The lane of views. The root holds each gateway's latest edition for as long as that gateway is in touch and sends it. */
export class ViewCarrier implements Carrier {
  readonly lane = 'views';
  #askingDueMs: number;
  readonly #counts = { editionsPosted: 0, editionsTaken: 0, editionsWithdrawn: 0 };
  readonly #own: OwnEditions | undefined;
  readonly #latest: StoredMap<Latest>;
  readonly #family: Family;
  readonly #host: TreeHost;

  constructor(run: string, family: Family, host: TreeHost) {
    [this.#family, this.#host] = [family, host];
    this.#askingDueMs = host.clock.read().monotonicMs + ASKING_MS;
    this.#latest = new StoredMap('edition', host.store, host.log);
    this.#own = host.uplink && host.hasInputs ? new OwnEditions(run, (body) => this.#post(body), host) : undefined;
  }

  /** One of this gateway's own views has changed. */
  hear(route: ForwardRoute): void {
    this.#own?.noteChange(route);
  }

  receive(unchecked: unknown, child: string): void {
    const body = this.#family.admit(editionBody, unchecked, child);
    if (body === undefined) return;
    const route = findRoute(this.#host, body.query, 'view');
    const isRefused = refusalOfRows(this.#host, body, route, child) !== undefined;
    const known = this.#latest.get(nameOf(body));
    const isLatest = known === undefined ? this.#latest.size < ORIGINS_MAX : this.#replaces(body, known);
    if (route === undefined || !isLatest) return;
    const { origin, query, run, sequence, time, fault } = body;
    if (fault !== undefined)
      this.#host.children?.complain(child, 'no-edition', `${query} has no rows from ${origin}, since ${fault}`);
    // One that does not fit still says that the rows before it are out of date, and the root has to hear that.
    const misfit = { plan: route.fingerprint, rows: [], fault: `they do not fit the view on ${this.#host.name}` };
    this.#take(isRefused ? { origin, query, run, sequence, time, ...misfit } : body, route);
  }

  onRequest(unchecked: unknown): void {
    const request = editionRequest.safeParse(unchecked).data;
    const route = request && findRoute(this.#host, request.query, 'view');
    if (request === undefined || route === undefined) return;
    if (request.origins.includes(this.#host.name)) this.#own?.sendAgain(route);
    this.#ask(route, request.origins);
  }

  /** Some gateway above may have lost what it was sent. */
  sendAgain(): void {
    for (const route of forwardRoutes(this.#host, 'view')) this.#own?.sendAgain(route);
  }

  status(): Record<string, number> {
    return { ...this.#counts };
  }

  turn(): number {
    return this.#own?.turn() ?? Infinity;
  }

  /** Withdraws the rows of the gateways that are out of touch or no longer send them, and asks for those that are lacking. */
  review(): void {
    const { wallMs, monotonicMs } = this.#host.clock.read();
    const routes = forwardRoutes(this.#host, 'view');
    const senders = new Map(routes.map((route) => [route, this.#sendersOf(route)]));
    for (const latest of this.#latest.values()) {
      const route = findRoute(this.#host, latest.query, 'view');
      const isGone = route?.fingerprint !== latest.plan;
      const isAbsent = route && !senders.get(route)?.has(latest.origin) && wallMs - latest.heardMs >= NEWS_MS;
      if (isGone || isAbsent) this.#withdraw(latest);
      if (isGone || (isAbsent && this.#latest.size >= ORIGINS_MAX)) this.#latest.delete(nameOf(latest));
    }
    if (monotonicMs < this.#askingDueMs) return;
    this.#askingDueMs = monotonicMs + ASKING_MS;
    for (const [route, origins] of senders) this.#audit(route, origins);
  }

  #sendersOf({ name }: ForwardRoute): Set<string> {
    return new Set(this.#host.children?.expected(name).filter((origin) => this.#family.isInTouch(origin)));
  }

  /** The engine and this record can disagree: after damage to either, or once the view has had to start again. */
  #audit(route: ForwardRoute, senders: ReadonlySet<string>): void {
    const latestOf = (origin: string): Latest | undefined => this.#latest.get(nameOf({ origin, query: route.name }));
    const origins = this.#host.engine().heldOrigins(route.name);
    const held = origins && new Set(origins);
    for (const origin of held ?? [])
      if (!senders.has(origin) && latestOf(origin) === undefined) this.#gather(route.name, origin, []);
    const lacking = [...senders].filter((origin) => {
      const latest = latestOf(origin);
      if (latest === undefined || latest.isWithdrawn || latest.rival !== undefined) return true;
      return latest.hasRows && held?.has(origin) === false;
    });
    this.#ask(route, lacking);
  }

  #take(body: EditionBody, route: ForwardRoute): void {
    const { origin, query, plan, run, sequence, time, rows } = body;
    const heardMs = this.#host.clock.read().wallMs;
    this.#latest.set(nameOf(body), { origin, query, plan, run, sequence, time, heardMs, hasRows: rows.length > 0 });
    this.#counts.editionsTaken++;
    if (this.#host.uplink !== undefined) this.#post(body);
    else this.#gather(query, origin, unpackTable(body, route, origin));
  }

  #replaces({ run, sequence, time }: EditionBody, known: Latest): boolean {
    if (run === known.run) return sequence > known.sequence;
    if (time > known.time || known.isWithdrawn) return true;
    // Only a run that is alive goes on to answer the asking.
    const { rival } = known;
    const heardMs = this.#host.clock.read().wallMs;
    if (rival?.run === run) return sequence > rival.sequence && heardMs - rival.heardMs >= NEWS_MS;
    this.#latest.set(nameOf(known), { ...known, rival: { run, sequence, heardMs } });
    return false;
  }

  #withdraw(latest: Latest): void {
    const { origin, query, isWithdrawn } = latest;
    if (isWithdrawn) return;
    this.#latest.set(nameOf(latest), { ...latest, isWithdrawn: true });
    this.#counts.editionsWithdrawn++;
    this.#gather(query, origin, []);
  }

  #gather(query: string, origin: string, rows: Result[]): void {
    const engine = this.#host.engine();
    if (engine.gathers(query)) engine.gather(query, { kind: 'edition', origin, rows });
  }

  #ask({ name: query }: ForwardRoute, wanted: readonly string[]): void {
    if (wanted.length === 0) return;
    for (const [child, origins] of this.#family.childrenOver(wanted))
      this.#host.children?.ask(child, this.lane, { query, origins });
  }

  #post(body: EditionBody): void {
    this.#counts.editionsPosted++;
    this.#host.uplink?.post({ lane: this.lane, slot: nameOf(body), body });
    this.#host.store.want('soon');
  }
}

function nameOf({ origin, query }: Pick<EditionBody, 'origin' | 'query'>): string {
  return JSON.stringify([foldName(query), origin]);
}
