import type { Clock } from '../drivers/clock.js';
import { PAYLOAD_BYTES_MAX } from '../drivers/mqtt/endpoint.js';
import { TopicPattern } from '../drivers/mqtt/topics.js';
import type { Channel, ChannelEvents } from '../drivers/transport.js';
import { Random } from './random.js';

export interface Weather {
  /** The chances, for each message. */
  readonly loss?: number;
  readonly duplication?: number;
  /** Each copy takes a time of its own between these, so one can overtake another. */
  readonly delayMs?: readonly [least: number, most: number];
  /** A larger message is dropped without a word, as some brokers do. */
  readonly payloadBytesMax?: number;
}

export interface Passage {
  readonly from: string;
  readonly to: string;
  readonly topic: string;
  readonly payload: Buffer;
}

interface Socket {
  readonly node: string;
  readonly broker: string;
  readonly filter: TopicPattern;
  readonly events: ChannelEvents;
  isUp: boolean;
}

/** Brokers in memory, and what lies between them and the nodes that use them. The same seed gives the same losses. */
export class Network {
  weather: Weather = {};
  /** Sees each message on its way to each receiver, and drops it by returning false. */
  watch: ((passage: Passage) => boolean | undefined) | undefined;
  /** The bytes of topics and payloads that have reached each node. */
  readonly receivedBytes = new Map<string, number>();
  readonly #sockets = new Set<Socket>();
  /** Most filters have no wildcard, and a root with a thousand children should not try each on every message. */
  readonly #byFilter = new Map<string, Set<Socket>>();
  readonly #away = new Set<string>();
  readonly #severed = new Set<string>();
  readonly #random: Random;
  readonly #clock: Clock;

  constructor(clock: Clock, seed = 1) {
    [this.#clock, this.#random] = [clock, new Random(seed)];
  }

  /** A node's connection to a broker. Both go by any names that differ. */
  open(node: string, broker: string, filter: string, events: ChannelEvents): Channel {
    const socket: Socket = { node, broker, filter: new TopicPattern(filter), events, isUp: false };
    const key = /[+#]/.test(filter) ? '' : filter;
    const alike = this.#byFilter.get(key) ?? new Set();
    this.#byFilter.set(key, alike.add(socket));
    this.#sockets.add(socket);
    this.#clock.after(0, () => this.#sockets.has(socket) && this.#connect(socket, true));
    return {
      isBusy: false,
      payloadBytesMax: PAYLOAD_BYTES_MAX,
      publish: (topic, payload, onGone) => {
        if (!socket.isUp) return;
        this.publish(node, broker, topic, payload);
        onGone?.();
      },
      close: async () => {
        socket.isUp = false;
        this.#sockets.delete(socket);
        alike.delete(socket);
      },
    };
  }

  publish(from: string, broker: string, topic: string, payload: Buffer): void {
    const { loss = 0, duplication = 0, delayMs: [least, most] = [1, 1], payloadBytesMax = Infinity } = this.weather;
    for (const socket of [...(this.#byFilter.get(topic) ?? []), ...(this.#byFilter.get('') ?? [])]) {
      const to = socket.node;
      if (!socket.isUp || socket.broker !== broker || !socket.filter.matches(topic)) continue;
      if (this.#severed.has(pairOf(from, to)) || this.watch?.({ from, to, topic, payload }) === false) continue;
      if (payload.length > payloadBytesMax || this.#random.uniform() < loss) continue;
      for (let copies = this.#random.uniform() < duplication ? 2 : 1; copies > 0; copies--) {
        this.#clock.after(Math.round(least + (most - least) * this.#random.uniform()), () => {
          if (!socket.isUp) return;
          this.receivedBytes.set(to, (this.receivedBytes.get(to) ?? 0) + Buffer.byteLength(topic) + payload.length);
          socket.events.onMessage(topic, Buffer.from(payload), false);
        });
      }
    }
  }

  /** Takes a node or a broker off the network. Those who lose a connection by it are told. */
  unplug(name: string): void {
    this.#away.add(name);
    for (const socket of this.#sockets) this.#connect(socket);
  }

  plugIn(name: string): void {
    this.#away.delete(name);
    for (const socket of this.#sockets) this.#connect(socket);
  }

  /** Drops all between two nodes, with neither being told. */
  partition(one: string, other: string): void {
    this.#severed.add(pairOf(one, other));
  }

  /** Ends every partition, and plugs all in. */
  heal(): void {
    this.#severed.clear();
    for (const name of this.#away) this.plugIn(name);
  }

  #connect(socket: Socket, isFirstTry = false): void {
    const isUp = !this.#away.has(socket.node) && !this.#away.has(socket.broker);
    if (isUp === socket.isUp && (isUp || !isFirstTry)) return;
    socket.isUp = isUp;
    socket.events.onStatus(isUp ? { isUp } : { isUp, reason: 'the network is down' });
  }
}

function pairOf(one: string, other: string): string {
  return JSON.stringify([one, other].sort());
}
