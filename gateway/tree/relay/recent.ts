import type { Lane, TreeHost } from '../link.js';
import { sizeOf } from './wire.js';

const BYTES_MAX = 1024 * 1024;

/**
 * Posts a lane's parcels and remembers the latest, since a parent may acknowledge one and then die for good.
 * Memory: `BYTES_MAX`. They are not stored, which would double the wear on the card.
 */
export class RecentParcels<Body> {
  #bytes = 0;
  readonly #parcels: { readonly body: Body; readonly bytes: number; readonly postedMs: number }[] = [];
  readonly #lane: Lane;
  readonly #host: TreeHost;

  constructor(lane: Lane, host: TreeHost) {
    [this.#lane, this.#host] = [lane, host];
  }

  /** At the root it does nothing. */
  post(body: Body): void {
    const { uplink, clock } = this.#host;
    if (uplink === undefined) return;
    uplink.post({ lane: this.#lane, body });
    const bytes = sizeOf(body);
    this.#parcels.push({ body, bytes, postedMs: clock.read().wallMs });
    this.#bytes += bytes;
    while (this.#bytes > BYTES_MAX) this.#bytes -= this.#parcels.shift()?.bytes ?? 0;
  }

  /** For one that has been reported lost, and so must not arrive after all. */
  forget(isMeant: (body: Body) => boolean): void {
    const index = this.#parcels.findIndex(({ body }) => isMeant(body));
    if (index >= 0) this.#bytes -= this.#parcels.splice(index, 1)[0].bytes;
  }

  postAgain(sinceMs: number): void {
    for (const { body, postedMs } of this.#parcels)
      if (postedMs >= sinceMs) this.#host.uplink?.post({ lane: this.#lane, body });
  }
}
