import type { IPublishPacket, MqttClient } from 'mqtt';
import type { Clock } from '../clock.js';
import { type Attempt, Reconnector } from '../reconnector.js';
import type { Closable, InputEvents } from '../transport.js';
import type { Acknowledger } from './acknowledger.js';
import { connectToBroker } from './connection.js';
import { type MqttEndpoint, PAYLOAD_BYTES_MAX } from './endpoint.js';
import { embeddedSession, PersistentSession, type Session } from './session.js';
import { TopicPattern } from './topics.js';

/** The longest that a burst keeps timers waiting. */
const SLICE_MS = 10;
/** Told of an error, the library goes on to the next message and leaves this one unacknowledged. */
const WITHHELD = new Error('not acknowledged yet');

export interface Subscription {
  readonly topic: TopicPattern;
  /** An old message is no fresh reading, but it is a table's current row. */
  readonly takesRetained: boolean;
  /** The filters that feed its stream from this broker, its own among them. A message is for the first that matches. */
  readonly peers?: readonly TopicPattern[];
  /** The broker is the gateway's own, and so keeps nothing for it through a restart. */
  readonly isEmbedded?: boolean;
  /** How long its stream's time waits for the broker to come back with a backlog. */
  readonly waitMs?: number | undefined;
}

export interface MqttInputSettings extends Subscription {
  readonly endpoint: MqttEndpoint;
  readonly qos: 0 | 1 | 2;
}

/** Subscribes on a connection of its own, since a broker may send one connection a copy for each filter that matches. */
export function openMqttInput(settings: MqttInputSettings, clock: Clock, events: InputEvents): Closable {
  const { topic, qos } = settings;
  const session = sessionOf(settings, clock, events);
  const receive = receiver(settings, events);
  let reconnector: Reconnector | undefined;
  let isClosed = false;

  function connect(attempt: Attempt): Closable {
    let acknowledger: Acknowledger | undefined;
    let [isOver, isResumed] = [false, false];
    const take = (packet: IPublishPacket): Error | undefined => {
      const { topic, qos, messageId: id = 0, dup: isResent } = packet;
      // What is left in the buffers of a connection that has ended will come again on the next.
      if (isOver) return WITHHELD;
      const isHeld = qos === 1 && acknowledger !== undefined;
      if (!isHeld || session?.isNew({ id, topic, payload: packet.payload as Buffer, isResent })) receive(packet);
      if (isHeld) acknowledger?.add(id);
      return isHeld ? WITHHELD : undefined;
    };
    // A backlog follows the broker's answer at once, before the library says that it has connected.
    const prepare = (client: MqttClient): void => {
      client.handleMessage = sharingTime(take, clock);
      client.on('packetreceive', (packet) => {
        if (packet.cmd !== 'connack' || (packet.reasonCode ?? packet.returnCode) !== 0) return;
        isResumed = packet.sessionPresent;
        acknowledger = session?.begin(client, isResumed);
      });
    };
    const subscribe = (client: MqttClient): void => {
      session?.tidy?.(client);
      // Receipts make QoS 1 exactly once. QoS 2 would have the library hold messages where a crash loses them.
      client.subscribe(topic.filter, { qos: qos === 0 ? 0 : 1 }, (error) => {
        if (error) attempt.down(`the subscription failed: ${error.message}`);
        else attempt.up(isResumed);
      });
    };
    const endpoint = { ...settings.endpoint, ...session?.identity };
    const connection = connectToBroker(endpoint, clock, attempt, subscribe, prepare);
    return {
      close() {
        isOver = true;
        return connection.close();
      },
    };
  }

  const start = (): void => {
    if (!isClosed) reconnector = new Reconnector(connect, clock, events.onStatus);
  };
  if (session === undefined) start();
  else session.open(start);
  return {
    async close() {
      isClosed = true;
      await reconnector?.close();
    },
  };
}

function sessionOf(
  { topic, qos, isEmbedded }: MqttInputSettings,
  clock: Clock,
  events: InputEvents,
): Session | undefined {
  const { memory } = events;
  if (memory === undefined || qos === 0) return undefined;
  return isEmbedded
    ? embeddedSession(memory, clock, events)
    : new PersistentSession(topic.filter, memory, clock, events);
}

function receiver(subscription: Subscription, events: InputEvents): (packet: IPublishPacket) => void {
  const { topic: own, takesRetained, peers = [] } = subscription;
  const filter = new TopicPattern(own.filter);
  return (packet) => {
    const [topic, payload] = [packet.topic, packet.payload as Buffer];
    const reject = (reason: string, detail: string): void => events.onRejected({ reason, detail }, payload, topic);
    if (!filter.matches(topic)) reject('old-topic', 'the broker had queued it before the topic was changed');
    else if (peers.length > 1 && (peers.find((peer) => peer.matches(topic)) ?? own) !== own) return;
    else if (packet.retain && !takesRetained)
      reject('retained', 'the broker kept it from before, so it may be days old');
    else if (payload.length === 0) reject('empty', 'it has no payload');
    else if (payload.length > PAYLOAD_BYTES_MAX) reject('too-long', `it has more than ${PAYLOAD_BYTES_MAX} bytes`);
    else events.onFrame(payload, topic);
  };
}

/** The library works through a whole backlog without a break, in which no ping would be sent and no alert be raised. */
function sharingTime(take: (packet: IPublishPacket) => Error | undefined, clock: Clock): MqttClient['handleMessage'] {
  let sinceMs = clock.read().monotonicMs;
  return (packet, goOn) => {
    const outcome = take(packet);
    if (clock.read().monotonicMs - sinceMs < SLICE_MS) return goOn(outcome);
    clock.after(0, () => {
      sinceMs = clock.read().monotonicMs;
      goOn(outcome);
    });
  };
}
