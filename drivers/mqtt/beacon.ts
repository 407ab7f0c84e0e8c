import type { MqttClient } from 'mqtt';
import { SECOND_MS } from '../../runtime/time.js';
import { type Cancel, type Clock, within } from '../clock.js';
import { Reconnector } from '../reconnector.js';
import type { Closable, LinkStatus } from '../transport.js';
import { connectToBroker } from './connection.js';
import type { MqttEndpoint } from './endpoint.js';

const ACTIVE_BYTES_MAX = 128 * 1024;
const ACTIVE_BYTES_MIN = 1024;
/** No alert takes less, so a flood need not be encoded whole. */
const ALERT_BYTES_MIN = 64;
/** For a packet's header and its topic's length. */
const HEADER_BYTES = 16;
const GAP_MIN_MS = SECOND_MS / 4;
const GOODBYE_TIMEOUT_MS = 1000;

export interface BeaconSettings {
  readonly endpoint: MqttEndpoint;
  readonly encode: (value: unknown) => Buffer;
  /** The same at each connection, so that the broker ends the old one, and sends its will, before it takes the new. */
  readonly clientId: string;
  readonly gateway: string;
  readonly statusTopic: string | undefined;
  readonly activeTopic: string | undefined;
  /** What the active set may use, on average. */
  readonly bytesPerMs: number;
}

export interface BeaconEvents {
  onStatus(status: LinkStatus): void;
  onRefused(topic: string, reason: string): void;
  /** Hands over the raised alerts, at a moment when they are as the store has them. */
  readActive(then: (alerts: readonly object[]) => void): void;
}

export interface Beacon extends Closable {
  /** The active set has changed. */
  refresh(): void;
}

/**
 * Keeps two retained messages true on a broker: whether the gateway is online, and which alerts are raised. Both are state
 * and not news, so nothing is queued, and each connection begins by sending them afresh.
 *
 * It has a connection of its own. A broker that forbids its topics, or retained messages, may refuse or drop the
 * connection, and that must not cost a result.
 */
export class MqttBeacon implements Beacon {
  #client: MqttClient | undefined;
  #isOutdated = true;
  #isBusy = false;
  #cancelRest: Cancel | undefined;
  #bytesMax = ACTIVE_BYTES_MAX;
  #unansweredBytes = 0;
  readonly #link: Reconnector;
  readonly #settings: BeaconSettings;
  readonly #clock: Clock;
  readonly #events: BeaconEvents;

  constructor(settings: BeaconSettings, clock: Clock, events: BeaconEvents) {
    [this.#settings, this.#clock, this.#events] = [settings, clock, events];
    const { endpoint, clientId, statusTopic: topic } = settings;
    const will = topic === undefined ? undefined : { topic, payload: this.#status('offline', 'connection lost') };
    this.#link = new Reconnector(
      (attempt) =>
        connectToBroker({ ...endpoint, clientId, will }, clock, attempt, (client) => {
          attempt.up();
          this.#begin(client);
        }),
      clock,
      (status) => {
        if (!status.isUp) this.#end();
        events.onStatus(status);
      },
    );
  }

  refresh(): void {
    this.#isOutdated = true;
    this.#sendActive();
  }

  /** A goodbye takes back the will, so the stop has to be told. */
  async close(): Promise<void> {
    const client = this.#client;
    const owesActive = this.#isOutdated || this.#isBusy;
    this.#end();
    if (client !== undefined) {
      if (owesActive) this.#events.readActive((alerts) => void this.#publishActive(client, alerts));
      const told = this.#publish(client, this.#settings.statusTopic, this.#status('offline', 'stopped'));
      await within(this.#clock, GOODBYE_TIMEOUT_MS, told);
    }
    await this.#link.close();
  }

  #begin(client: MqttClient): void {
    this.#client = client;
    void this.#publish(client, this.#settings.statusTopic, this.#status('online'));
    this.refresh();
  }

  #end(): void {
    // On MQTT 3.1.1, hanging up is the only way for a broker to say that a message is too large.
    if (this.#unansweredBytes > 0) this.#bytesMax = Math.max(ACTIVE_BYTES_MIN, this.#unansweredBytes / 2);
    [this.#client, this.#isBusy, this.#unansweredBytes] = [undefined, false, 0];
    this.#cancelRest?.();
  }

  #sendActive(): void {
    const client = this.#client;
    if (client === undefined || this.#isBusy || !this.#isOutdated || this.#settings.activeTopic === undefined) return;
    this.#isBusy = true;
    this.#events.readActive(async (alerts) => {
      if (client !== this.#client) return;
      this.#isOutdated = false;
      const byteCount = await this.#publishActive(client, alerts);
      if (client !== this.#client) return;
      this.#unansweredBytes = 0;
      this.#cancelRest = this.#clock.after(Math.max(GAP_MIN_MS, byteCount / this.#settings.bytesPerMs), () => {
        this.#isBusy = false;
        this.#sendActive();
      });
    });
  }

  /** Lists as many as fit, and resolves to the bytes that it took. */
  async #publishActive(client: MqttClient, alerts: readonly object[]): Promise<number> {
    const { encode, gateway, activeTopic = '' } = this.#settings;
    const packetBytesMax = client.serverProperties?.maximumPacketSize ?? Infinity;
    const bytesMax = Math.min(this.#bytesMax, packetBytesMax - HEADER_BYTES - Buffer.byteLength(activeTopic));
    const head = { gateway, time: this.#clock.read().wallMs, count: alerts.length };
    let count = Math.min(alerts.length, Math.floor(bytesMax / ALERT_BYTES_MIN));
    let payload = encode({ ...head, alerts: alerts.slice(0, count) });
    while (payload.length > bytesMax && count > 0) {
      count = Math.floor((count * bytesMax) / payload.length);
      payload = encode({ ...head, alerts: alerts.slice(0, count) });
    }
    this.#unansweredBytes = payload.length;
    await this.#publish(client, this.#settings.activeTopic, payload);
    return payload.length;
  }

  async #publish(client: MqttClient, topic: string | undefined, payload: Buffer): Promise<void> {
    if (topic === undefined) return;
    const qos = Math.min(1, client.serverProperties?.maximumQoS ?? 1) as 0 | 1;
    await client.publishAsync(topic, payload, { qos, retain: true }).catch(({ message }) => {
      if (client === this.#client && client.connected) this.#events.onRefused(topic, message);
    });
  }

  #status(status: 'online' | 'offline', reason?: string): Buffer {
    return this.#settings.encode({ gateway: this.#settings.gateway, status, ...(reason && { reason }) });
  }
}
