import { fingerprint } from '../../../runtime/fingerprint.js';
import type { Result } from '../../../runtime/results.js';
import { SECOND_MS } from '../../../runtime/time.js';
import type { Carrier, TreeHost } from '../link.js';
import { AlertCarrier } from './alert-carrier.js';
import { ChildAlerts } from './child-alerts.js';
import { Family } from './family.js';
import { beginRun } from './numbering.js';
import { findRoute } from './routes.js';
import { RowCarrier } from './row-carrier.js';
import { ViewCarrier } from './view-carrier.js';

const REVIEW_MS = SECOND_MS;
/** A note from the parent that changes whenever any gateway above has started, or is another. */
const LINEAGE = 'lineage';

/** Carries all that goes up a tree without being merged: the notices of alerts, forwarded rows, and views. */
export class Relay {
  readonly carriers: readonly Carrier[];
  readonly childAlerts: ChildAlerts;
  #reviewDueMs = -Infinity;
  #lineage: string | undefined;
  readonly #run: string;
  readonly #family: Family;
  readonly #alerts: AlertCarrier;
  readonly #views: ViewCarrier;
  readonly #rows: RowCarrier;
  readonly #host: TreeHost;

  constructor(host: TreeHost) {
    this.#host = host;
    this.#run = beginRun(host);
    this.#family = new Family(host);
    this.#alerts = new AlertCarrier(this.#run, this.#family, host);
    this.#views = new ViewCarrier(this.#run, this.#family, host);
    this.#rows = new RowCarrier(this.#run, this.#family, host);
    this.carriers = [this.#alerts, this.#views, this.#rows];
    this.childAlerts = new ChildAlerts((notice) => {
      this.hear(notice);
      host.publish(notice);
    }, host);
    host.children?.announce(LINEAGE, this.#run);
    host.uplink?.listen(LINEAGE, (value) => this.#onLineage(value));
  }

  /** Takes each of this gateway's own results. */
  hear(result: Result): void {
    if (this.#host.uplink === undefined) return;
    if (result.id !== undefined) {
      this.#alerts.hear(result);
      return;
    }
    const route = findRoute(this.#host, result.query);
    if (route?.kind === 'rows') this.#rows.hear(result, route);
    else if (route?.kind === 'view') this.#views.hear(route);
  }

  /** To be called in each turn, before those of the carriers. */
  turn(): void {
    const nowMs = this.#host.clock.read().monotonicMs;
    if (nowMs < this.#reviewDueMs) return;
    this.#reviewDueMs = nowMs + REVIEW_MS;
    const states = this.#host.children?.states() ?? [];
    this.#family.review(states);
    this.childAlerts.review(states);
    this.#alerts.review();
    this.#views.review();
  }

  /** A gateway above may have lost what it had taken, so each one below says again how things stand. */
  #onLineage(value: unknown): void {
    if (typeof value !== 'string' || value === this.#lineage) return;
    this.#lineage = value;
    this.#host.children?.announce(LINEAGE, fingerprint([this.#run, value]));
    this.#alerts.sendAgain();
    this.#views.sendAgain();
  }
}
