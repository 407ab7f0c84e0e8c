import { Socket } from 'node:net';
import type { MqttClient } from 'mqtt';
import type { Result } from '../../runtime/results.js';
import type { Clock } from '../clock.js';
import { Reconnector } from '../reconnector.js';
import { codeOf } from '../system-errors.js';
import type { Latest, LinkStatus, Message, Outcome, OutputEvents, Sender } from '../transport.js';
import { connectToBroker } from './connection.js';
import type { MqttEndpoint } from './endpoint.js';
import { MessagePacker, type MessageSettings } from './messages.js';
import { SizeLimit } from './size-limit.js';

/** Mosquitto's default Receive Maximum, which the client library does not honour by itself. */
const IN_FLIGHT_MAX = 20;
/** A packet's type, length, topic length, id and empty properties, at their longest. */
const HEADER_BYTES = 10;
const ACKNOWLEDGEMENT_BYTES = 4;
const PACKET_TOO_LARGE = 0x95;

export interface MqttOutputSettings extends MessageSettings {
  readonly endpoint: MqttEndpoint;
  readonly qos: 0 | 1 | 2;
}

type Done = (outcome: Outcome) => void;

function packetBytesOf({ topic, payload }: Message): number {
  return HEADER_BYTES + Buffer.byteLength(topic) + payload.length;
}

/**
 * Publishes messages, at least once from QoS 1 up. A broker may answer one that is too large only by hanging up, so one
 * that is larger than any it has taken goes alone, and with an acknowledgement: then it is plain what the hang-up was for.
 */
export class MqttOutput implements Sender {
  readonly overheadBytes: number = HEADER_BYTES + ACKNOWLEDGEMENT_BYTES;
  readonly latest: Latest | undefined;
  #client: MqttClient | undefined;
  /** The message that goes alone, once those before it are through. */
  #trial: { readonly message: Message; isSent: boolean } | undefined;
  #isGathering = false;
  readonly #inFlight = new Map<Message, Done>();
  readonly #limit: SizeLimit;
  readonly #packer: MessagePacker;
  readonly #link: Reconnector;
  readonly #settings: MqttOutputSettings;
  readonly #clock: Clock;
  readonly #events: OutputEvents;

  constructor(settings: MqttOutputSettings, clock: Clock, events: OutputEvents) {
    this.#settings = settings;
    this.#packer = new MessagePacker(settings);
    this.latest = settings.packing === 'latest' ? this.#packer : undefined;
    this.#limit = new SizeLimit(clock);
    this.#clock = clock;
    this.#events = events;
    this.#link = new Reconnector(
      (attempt) =>
        connectToBroker(settings.endpoint, clock, attempt, (client) => {
          this.#client = client;
          if (client.stream instanceof Socket) client.stream.setNoDelay();
          attempt.up();
        }),
      clock,
      (status) => this.#onStatus(status),
    );
  }

  get room(): number {
    if (this.#client === undefined || this.#trial !== undefined) return 0;
    return Math.min(IN_FLIGHT_MAX, this.#client.serverProperties?.receiveMaximum ?? Infinity) - this.#inFlight.size;
  }

  pack(results: readonly Result[]): Message[] {
    return this.#packer.pack(results);
  }

  send(message: Message, done: Done): void {
    const client = this.#client as MqttClient;
    const bytes = packetBytesOf(message);
    this.#inFlight.set(message, done);
    if (bytes > (client.serverProperties?.maximumPacketSize ?? Infinity) || this.#limit.rulesOut(bytes)) {
      // Nothing may overtake it while it is being split.
      this.#trial = { message, isSent: true };
      queueMicrotask(() => this.#finish(message, { kind: 'too-large' }));
    } else if (this.#limit.isInDoubt(bytes)) {
      this.#trial = { message, isSent: false };
      this.#startTrial();
    } else this.#publish(client, message, this.#settings.qos);
  }

  async close(): Promise<void> {
    this.#client = undefined;
    await this.#link.close();
  }

  #onStatus(status: LinkStatus): void {
    if (!status.isUp) {
      this.#client = undefined;
      if (this.#trial?.isSent) this.#limit.noteHangUp(packetBytesOf(this.#trial.message));
      for (const message of [...this.#inFlight.keys()].reverse()) this.#finish(message, { kind: 'retry', afterMs: 0 });
    }
    this.#events.onStatus(status);
  }

  #startTrial(): void {
    if (this.#client === undefined || this.#trial?.isSent !== false || this.#inFlight.size > 1) return;
    this.#trial.isSent = true;
    this.#publish(this.#client, this.#trial.message, Math.max(1, this.#settings.qos));
  }

  #publish(client: MqttClient, message: Message, wantedQos: number): void {
    const qos = Math.min(wantedQos, client.serverProperties?.maximumQoS ?? 2) as 0 | 1 | 2;
    // A test must not take the place of a real alert's retained state.
    const retain = this.#settings.packing === 'latest' && !('test' in message.results[0]);
    const onDone = (error: Error | undefined): void => {
      // A refusal is final: the broker's has a reason code, and the library's, made for the broker's stated limits, leaves
      // the connection up. Any other error is the connection's, and the message will be sent again.
      const isRefused = typeof codeOf(error) === 'number' || (client.connected && client.stream.writable);
      if (client !== this.#client || (error && !isRefused)) return;
      if (!error) this.#limit.noteTaken(packetBytesOf(message));
      if (!error) this.#finish(message, { kind: 'delivered' });
      else if (codeOf(error) === PACKET_TOO_LARGE) this.#finish(message, { kind: 'too-large' });
      else this.#finish(message, { kind: 'refused', reason: error.message });
    };
    this.#gatherWrites(client);
    // At QoS 0 the library calls back at once.
    client.publish(message.topic, message.payload, { qos, retain }, (error) => {
      queueMicrotask(() => onDone(error));
    });
  }

  /** A system call for each message would be half the cost of sending it. */
  #gatherWrites({ stream }: MqttClient): void {
    if (this.#isGathering) return;
    this.#isGathering = true;
    stream.cork();
    this.#clock.after(0, () => {
      this.#isGathering = false;
      stream.uncork();
    });
  }

  #finish(message: Message, outcome: Outcome): void {
    const done = this.#inFlight.get(message);
    this.#inFlight.delete(message);
    if (this.#trial?.message === message) this.#trial = undefined;
    this.#startTrial();
    done?.(outcome);
  }
}
