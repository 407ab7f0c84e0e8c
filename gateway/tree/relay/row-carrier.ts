import type { Result } from '../../../runtime/results.js';
import { SECOND_MS } from '../../../runtime/time.js';
import type { ForwardRoute } from '../../../runtime/tree/route.js';
import { StoredMap } from '../../store/stored-map.js';
import type { Carrier, TreeHost } from '../link.js';
import type { Family } from './family.js';
import { Numbering, Seen } from './numbering.js';
import { RecentParcels } from './recent.js';
import { findRoute, refusalOfRows } from './routes.js';
import { packTable, unpackTable } from './table.js';
import { type GapBody, gapBody, inBatches, type RowsBody, rowsBody } from './wire.js';

/** While rows are being lost, their gaps grow in the store and are told this often. */
const GAPS_MS = 10 * SECOND_MS;

type Loss = Pick<GapBody, 'origin' | 'query' | 'gap'>;

/** The lane of forwarded streams. The root publishes each row once, however late, and hands it to the queries that read it. */
export class RowCarrier implements Carrier {
  readonly lane = 'rows';
  #gapsDueMs = -Infinity;
  readonly #counts = { rowsPosted: 0, rowsTaken: 0, rowsRepeated: 0, rowsDropped: 0 };
  readonly #unposted = new Map<ForwardRoute, Result[]>();
  readonly #losses: StoredMap<Loss>;
  readonly #numbering: Numbering;
  readonly #seen: Seen;
  readonly #recent: RecentParcels<RowsBody | GapBody>;
  readonly #family: Family;
  readonly #host: TreeHost;

  constructor(run: string, family: Family, host: TreeHost) {
    [this.#numbering, this.#family, this.#host] = [new Numbering(run), family, host];
    host.store.beforeCommit.add(() => this.#flush());
    this.#losses = new StoredMap('rows dropped', host.store, host.log);
    this.#seen = new Seen('rows seen', host);
    this.#recent = new RecentParcels(this.lane, host);
  }

  /** Takes one of this gateway's own, below the root. */
  hear(result: Result, route: ForwardRoute): void {
    if (this.#unposted.get(route)?.push(result)) return;
    this.#unposted.set(route, [result]);
    this.#host.store.want('soon');
  }

  receive(unchecked: unknown, child: string): void {
    if (isGap(unchecked)) this.#receiveGap(unchecked, child);
    else this.#receiveRows(unchecked, child);
  }

  onDropped(dropped: unknown): void {
    const body = (isGap(dropped) ? gapBody : rowsBody).safeParse(dropped).data;
    if (body === undefined) return;
    this.#noteLoss(body, 'gap' in body ? body.gap : gapOf(body));
    if (!('gap' in body)) this.#counts.rowsDropped += body.rows.length;
    this.#recent.forget(({ run, sequence }) => run === body.run && sequence === body.sequence);
  }

  onNewParent(sinceMs: number): void {
    this.#recent.postAgain(sinceMs);
  }

  status(): Record<string, number> {
    return { ...this.#counts };
  }

  turn(): number {
    const nowMs = this.#host.clock.read().monotonicMs;
    if (this.#losses.size === 0 || nowMs < this.#gapsDueMs) return Infinity;
    this.#gapsDueMs = nowMs + GAPS_MS;
    for (const loss of this.#losses.values()) {
      this.#losses.delete(nameOf(loss));
      this.#tell({ ...loss, by: this.#host.name, ...this.#numbering.next() });
    }
    return Infinity;
  }

  #receiveRows(unchecked: unknown, child: string): void {
    const body = this.#family.admit(rowsBody, unchecked, child);
    if (body === undefined) return;
    const route = findRoute(this.#host, body.query, 'rows');
    const refusal = refusalOfRows(this.#host, body, route, child);
    if (route === undefined || refusal === 'malformed') return;
    if (!this.#seen.add(body.origin, body)) this.#counts.rowsRepeated += body.rows.length;
    // As when a backlog was made by the queries that ran before a push.
    else if (refusal === 'mismatch') this.#noteLoss(body, gapOf(body));
    else this.#take(body, route);
  }

  #take(body: RowsBody, route: ForwardRoute): void {
    this.#counts.rowsTaken += body.rows.length;
    this.#recent.post(body);
    if (this.#host.uplink !== undefined) return;
    const rows = unpackTable(body, route, body.origin);
    for (const row of rows) this.#host.publish(row);
    this.#host.engine().gather(route.name, { kind: 'rows', rows });
  }

  #receiveGap(unchecked: unknown, child: string): void {
    const body = this.#family.admit(gapBody, unchecked, child);
    if (body !== undefined && this.#seen.add(body.by, body)) this.#tell(body);
  }

  #noteLoss({ origin, query }: Omit<Loss, 'gap'>, gap: Loss['gap']): void {
    const name = nameOf({ origin, query });
    const before = this.#losses.get(name)?.gap ?? { ...gap, dropped: 0 };
    const [start, end] = [Math.min(before.start, gap.start), Math.max(before.end, gap.end)];
    this.#losses.set(name, { origin, query, gap: { start, end, dropped: before.dropped + gap.dropped } });
  }

  /** Passes a gap on, or at the root publishes it. */
  #tell(body: GapBody): void {
    const { origin, gap } = body;
    const query = findRoute(this.#host, body.query, 'rows')?.name;
    this.#recent.post(body);
    if (this.#host.uplink !== undefined || query === undefined) return;
    this.#counts.rowsDropped += gap.dropped;
    this.#host.publish({ query, time: gap.end, op: 'gap', row: {}, gap, origin });
  }

  #flush(): void {
    for (const [route, results] of this.#unposted) {
      const head = { origin: this.#host.name, query: route.name, plan: route.fingerprint };
      for (const batch of inBatches(results, ({ row }) => Object.values(row)))
        this.#recent.post({ ...head, ...this.#numbering.next(), ...packTable(batch, route, batch[0].time) });
      this.#counts.rowsPosted += results.length;
    }
    this.#unposted.clear();
  }
}

function isGap(body: unknown): boolean {
  return typeof body === 'object' && body !== null && 'gap' in body;
}

function gapOf({ time, rows }: RowsBody): Loss['gap'] {
  const times = rows.map(([offset]) => time + Number(offset)).sort((one, other) => one - other);
  return { start: times[0] ?? time, end: (times.at(-1) ?? time) + 1, dropped: rows.length };
}

function nameOf({ origin, query }: Pick<Loss, 'origin' | 'query'>): string {
  return JSON.stringify([origin, query]);
}
