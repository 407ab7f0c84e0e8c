import type { MqttClient } from 'mqtt';
import type { Result } from '../../runtime/results.js';
import { type Clock, within } from '../clock.js';
import { Reconnector } from '../reconnector.js';
import { codeOf } from '../system-errors.js';
import type { LinkStatus, Output, OutputEvents } from '../transport.js';
import { connectToBroker } from './connection.js';
import type { MqttEndpoint } from './endpoint.js';
import { MessagePacker, type MessageSettings } from './messages.js';
import { type Message, SendQueue } from './send-queue.js';

const QUEUE_BYTES_MAX = 16 * 1024 * 1024;
const UNPACKED_RESULTS_MAX = 10_000;
/** Mosquitto's default Receive Maximum, which the client library does not honour by itself. */
const IN_FLIGHT_MAX = 20;
const DRAIN_TIMEOUT_MS = 3000;

export interface MqttOutputSettings extends MessageSettings {
  readonly endpoint: MqttEndpoint;
  readonly qos: 0 | 1 | 2;
}

/**
 * Publishes results, at least once from QoS 1 up. While the broker is away they wait in a capped queue in memory, and
 * messages in flight when a connection breaks are sent again on the next.
 */
export class MqttOutput implements Output {
  #client: MqttClient | undefined;
  #onDrained: (() => void) | undefined;
  readonly #unpacked: Result[] = [];
  readonly #queue = new SendQueue(QUEUE_BYTES_MAX);
  readonly #inFlight = new Set<Message>();
  readonly #packer: MessagePacker;
  readonly #link: Reconnector;
  readonly #settings: MqttOutputSettings;
  readonly #clock: Clock;
  readonly #events: OutputEvents;

  constructor(settings: MqttOutputSettings, clock: Clock, events: OutputEvents) {
    this.#settings = settings;
    this.#packer = new MessagePacker(settings);
    this.#clock = clock;
    this.#events = events;
    this.#link = new Reconnector(
      (attempt) =>
        connectToBroker(settings.endpoint, clock, attempt, (client) => {
          this.#client = client;
          attempt.up();
        }),
      clock,
      (status) => this.#onStatus(status),
    );
  }

  write(result: Result): void {
    if (this.#unpacked.push(result) >= UNPACKED_RESULTS_MAX) this.flush();
  }

  flush(): void {
    let dropped = 0;
    for (const message of this.#packer.pack(this.#unpacked.splice(0))) dropped += this.#queue.add(message);
    if (dropped > 0) this.#events.onLost(dropped, 'the queue for the broker is full');
    this.#send();
  }

  async close(): Promise<void> {
    const drained = new Promise<void>((resolve) => {
      this.#onDrained = resolve;
    });
    this.flush();
    await within(this.#clock, DRAIN_TIMEOUT_MS, drained);
    this.#disconnect();
    await this.#link.close();
    if (this.#queue.resultCount > 0)
      this.#events.onLost(this.#queue.resultCount, 'the broker had not taken them at the stop');
  }

  #onStatus(status: LinkStatus): void {
    if (status.isUp) this.#send();
    else this.#disconnect();
    this.#events.onStatus(status);
  }

  #disconnect(): void {
    this.#client = undefined;
    this.#queue.putBack([...this.#inFlight]);
    this.#inFlight.clear();
  }

  #send(): void {
    while (this.#client !== undefined && this.#inFlight.size < IN_FLIGHT_MAX) {
      const message = this.#queue.take();
      if (message === undefined) break;
      this.#publish(this.#client, message);
    }
    if (this.#inFlight.size === 0 && this.#queue.resultCount === 0) this.#onDrained?.();
  }

  #publish(client: MqttClient, message: Message): void {
    const qos = Math.min(this.#settings.qos, client.serverProperties?.maximumQoS ?? 2) as 0 | 1 | 2;
    const retain = this.#settings.packing === 'latest';
    this.#inFlight.add(message);
    const onDone = (error: Error | undefined): void => {
      // A refusal is final: the broker's has a reason code, and the library's, made for the broker's stated limits, leaves
      // the connection up. Any other error is the connection's, and the message will be sent again.
      const isRefused = typeof codeOf(error) === 'number' || (client.connected && client.stream.writable);
      if (client !== this.#client || (error && !isRefused)) return;
      this.#inFlight.delete(message);
      if (error) this.#events.onLost(message.resultCount, error.message);
      this.#send();
    };
    // At QoS 0 the library calls back at once, which would make sending a backlog one deep recursion.
    client.publish(message.topic, message.payload, { qos, retain }, (error) => {
      queueMicrotask(() => onDone(error));
    });
  }
}
