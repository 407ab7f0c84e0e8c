import type { Beacon, BeaconEvents } from '../../drivers/mqtt/beacon.js';
import { CLIENT_ID_PREFIX } from '../../drivers/mqtt/endpoint.js';
import { fingerprint } from '../../runtime/fingerprint.js';
import { type BeaconSetup, describeBroker } from '../config/setup.js';
import { LinkWatch } from '../link-watch.js';
import { Troubles } from '../log.js';
import type { Transports } from '../transports.js';
import type { AlertDesk } from './desk.js';
import type { DeskHost } from './host.js';

const KEPT_AS = 'beacon seed';
/** How much of an output's `bandwidth` the active set may use on top. */
const BANDWIDTH_SHARE = 0.1;

export interface BeaconsHost extends DeskHost {
  readonly transports: Transports;
}

/** Keeps each broker's retained status and active set in step with the desk. */
export class Beacons {
  #version = 0;
  #isClosed = false;
  readonly #beacons: Beacon[] = [];
  readonly #desk: AlertDesk;
  readonly #host: BeaconsHost;

  constructor(desk: AlertDesk, host: BeaconsHost) {
    [this.#desk, this.#host] = [desk, host];
  }

  async open(setup: BeaconSetup, gateway: string): Promise<LinkWatch> {
    const { clock, log, store, transports } = this.#host;
    const { transport, statusTopic, activeTopic, outputs } = setup;
    const label = `${statusTopic ?? activeTopic} on ${describeBroker(transport)}`;
    const link = new LinkWatch(label, clock, log);
    const refusals = new Troubles(clock, log);
    const events: BeaconEvents = {
      onStatus: link.onStatus,
      onRefused: (topic, reason) => refusals.add(topic, () => `the broker refused ${topic}: ${reason}`),
      readActive: (then) => {
        if (this.#isClosed) then(this.#activeFor(setup));
        else store.want('now', () => then(this.#activeFor(setup)));
      },
    };
    const clientId =
      CLIENT_ID_PREFIX + fingerprint([this.#seed(), gateway, statusTopic, activeTopic, this.#beacons.length]);
    const rates = outputs.flatMap(({ bandwidth }) => (bandwidth ? bandwidth.bytes / bandwidth.periodMs : []));
    const bytesPerMs = BANDWIDTH_SHARE * Math.min(...rates);
    this.#beacons.push(
      await transports.openBeacon(transport, { clientId, gateway, statusTopic, activeTopic, bytesPerMs }, events),
    );
    return link;
  }

  turn(): void {
    if (this.#version === this.#desk.version) return;
    this.#version = this.#desk.version;
    for (const beacon of this.#beacons) beacon.refresh();
  }

  /** To be called after the last commit. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.turn();
    await Promise.all(this.#beacons.map((beacon) => beacon.close()));
  }

  #activeFor({ outputs }: BeaconSetup): object[] {
    return this.#desk
      .list()
      .filter((alert) => this.#host.recipientsOf(alert).some(({ setup }) => outputs.includes(setup)));
  }

  /** Keeps the client ids of two gateways with one name apart. */
  #seed(): number {
    const { store, clock } = this.#host;
    const kept = store.recall<number>(KEPT_AS);
    if (kept !== undefined) return kept;
    const seed = clock.random();
    store.keep(KEPT_AS, seed);
    store.want('now');
    return seed;
  }
}
