import { foldName } from '../../../runtime/names.js';
import { SECOND_MS } from '../../../runtime/time.js';
import type { ForwardRoute } from '../../../runtime/tree/route.js';
import { StoredMap } from '../../store/stored-map.js';
import type { Carrier, TreeHost } from '../link.js';
import type { Family } from './family.js';
import { ORIGINS_MAX } from './numbering.js';
import { OwnEditions } from './own-editions.js';
import { findRoute, forwardRoutes, routeOfRows } from './routes.js';
import { unpackTable } from './table.js';
import { type EditionBody, editionBody, editionRequest } from './wire.js';

/** An edition may outrun the news that its origin is in touch, by up to this long. */
const NEWS_MS = 10 * SECOND_MS;
const ASKING_MS = 10 * SECOND_MS;

/** The newest edition that has come of one view from one gateway. */
interface Latest extends Pick<EditionBody, 'origin' | 'query' | 'plan' | 'run' | 'sequence' | 'time'> {
  /** By this gateway's clock. */
  readonly heardMs: number;
  /** The engine does not have it, and the origin is asked for another once it is in touch. */
  readonly isWithdrawn?: true;
  /** An edition of another run that was dated earlier: a straggler, or the first from a clock that has gone back. */
  readonly rival?: Pick<Latest, 'run' | 'sequence' | 'heardMs'>;
}

/** The lane of views. The root holds each gateway's latest edition for as long as that gateway is in touch. */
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
    const route = routeOfRows(this.#host, body, 'view', child);
    const { origin, query, plan, run, sequence, time, fault } = body;
    const known = this.#latest.get(nameOf(body));
    if (known === undefined ? this.#latest.size >= ORIGINS_MAX : !this.#replaces(body, known)) return;
    if (route === undefined) {
      if (known !== undefined) this.#withdraw(known);
      return;
    }
    const heardMs = this.#host.clock.read().wallMs;
    this.#latest.set(nameOf(body), { origin, query, plan, run, sequence, time, heardMs });
    this.#counts.editionsTaken++;
    if (fault !== undefined)
      this.#host.children?.complain(child, 'no-edition', `${query} has no rows from ${origin}, since ${fault}`);
    if (this.#host.uplink !== undefined) this.#post(body);
    else this.#host.engine().gather(route.name, { kind: 'edition', origin, rows: unpackTable(body, route, origin) });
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

  /** Withdraws the rows of the gateways that are out of touch, and asks for those that are lacking. */
  review(): void {
    const { wallMs, monotonicMs } = this.#host.clock.read();
    for (const latest of this.#latest.values()) {
      const isGone = findRoute(this.#host, latest.query, 'view')?.fingerprint !== latest.plan;
      const isOutOfTouch = !this.#family.isInTouch(latest.origin) && wallMs - latest.heardMs >= NEWS_MS;
      if (isGone || isOutOfTouch) this.#withdraw(latest);
      if (isGone || (isOutOfTouch && this.#latest.size >= ORIGINS_MAX)) this.#latest.delete(nameOf(latest));
    }
    if (monotonicMs < this.#askingDueMs) return;
    this.#askingDueMs = monotonicMs + ASKING_MS;
    for (const route of forwardRoutes(this.#host, 'view')) {
      const lacking = this.#host.children?.expected(route.name).filter((origin) => {
        const latest = this.#latest.get(nameOf({ origin, query: route.name }));
        const isLacking = latest === undefined || latest.isWithdrawn || latest.rival !== undefined;
        return isLacking && this.#family.isInTouch(origin);
      });
      this.#ask(route, lacking ?? []);
    }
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
    if (this.#host.uplink === undefined && findRoute(this.#host, query, 'view') !== undefined)
      this.#host.engine().gather(query, { kind: 'edition', origin, rows: [] });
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
