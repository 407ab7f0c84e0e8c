import type { Result } from '../../../runtime/results.js';
import type { Carrier, TreeHost } from '../link.js';
import { AlertsBelow } from './alerts-below.js';
import type { Family } from './family.js';
import { OwnAlerts } from './own-alerts.js';
import { RecentParcels } from './recent.js';
import { type AlertsBody, alertsBody } from './wire.js';

/** The lane of alerts. Each notice goes up at once, and to the desk of every gateway on its way. */
export class AlertCarrier implements Carrier {
  readonly lane = 'alerts';
  readonly #own: OwnAlerts | undefined;
  readonly #below: AlertsBelow;
  readonly #recent: RecentParcels<AlertsBody>;
  readonly #family: Family;
  readonly #host: TreeHost;

  constructor(run: string, family: Family, host: TreeHost) {
    [this.#family, this.#host] = [family, host];
    this.#recent = new RecentParcels(this.lane, host);
    this.#below = new AlertsBelow(host);
    this.#own = host.uplink && new OwnAlerts(run, (body) => this.#post(body), host);
    host.store.beforeCommit.add(() => this.#own?.flush());
  }

  hear(notice: Result): void {
    this.#own?.hear(notice);
  }

  receive(unchecked: unknown, child: string): void {
    const body = this.#family.admit(alertsBody, unchecked, child);
    if (body === undefined) return;
    const isNews = this.#below.take(body);
    if (isNews || body.whole !== undefined) this.#post(body);
    if (isNews) this.#host.store.want('now');
  }

  /** Some gateway above may know nothing of what is raised. */
  sendAgain(): void {
    this.#own?.stateSoon();
  }

  onNewParent(sinceMs: number): void {
    this.#recent.postAgain(sinceMs);
  }

  turn(): number {
    this.#own?.turn();
    return Infinity;
  }

  review(): void {
    this.#below.review(this.#family.leaversAmong(this.#below.origins()));
  }

  #post(body: AlertsBody): void {
    if (body.whole === undefined) this.#recent.post(body);
    else this.#host.uplink?.post({ lane: this.lane, slot: `${body.whole.page} ${body.origin}`, body });
  }
}
