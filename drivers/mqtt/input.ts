import type { MqttClient } from 'mqtt';
import type { Clock } from '../clock.js';
import { Reconnector } from '../reconnector.js';
import type { Closable, InputEvents } from '../transport.js';
import { connectToBroker } from './connection.js';
import { type MqttEndpoint, PAYLOAD_BYTES_MAX } from './endpoint.js';
import type { TopicPattern } from './topics.js';

/** The longest that a burst keeps timers waiting. */
const SLICE_MS = 10;

export interface Subscription {
  readonly topic: TopicPattern;
  /** An old message is no fresh reading, but it is a table's current row. */
  readonly takesRetained: boolean;
  /** The filters that feed its stream from this broker, its own among them. A message is for the first that matches. */
  readonly peers?: readonly TopicPattern[];
}

export interface MqttInputSettings extends Subscription {
  readonly endpoint: MqttEndpoint;
  readonly qos: 0 | 1 | 2;
}

/** Subscribes on a connection of its own, since a broker may send one connection a copy for each filter that matches. */
export function openMqttInput(settings: MqttInputSettings, clock: Clock, events: InputEvents): Closable {
  const { endpoint, topic: own, qos, takesRetained, peers = [] } = settings;
  const receive = (topic: string, payload: Buffer, isRetained: boolean): void => {
    if (peers.length > 1 && (peers.find((peer) => peer.match(topic)) ?? own) !== own) return;
    const reject = (reason: string, detail: string): void => events.onRejected({ reason, detail }, payload, topic);
    if (isRetained && !takesRetained) reject('retained', 'the broker kept it from before, so it may be days old');
    else if (payload.length === 0) reject('empty', 'it has no payload');
    else if (payload.length > PAYLOAD_BYTES_MAX) reject('too-long', `it has more than ${PAYLOAD_BYTES_MAX} bytes`);
    else events.onFrame(payload, topic);
  };
  return new Reconnector(
    (attempt) =>
      connectToBroker(endpoint, clock, attempt, (client) => {
        shareTime(client, clock);
        client.on('message', (topic, payload, { retain }) => receive(topic, payload, retain));
        client.subscribe(own.filter, { qos }, (error) => {
          if (error) attempt.down(`the subscription failed: ${error.message}`);
          else attempt.up();
        });
      }),
    clock,
    events.onStatus,
  );
}

/** The library works through a whole backlog without a break, in which no ping would be sent and no alert be raised. */
function shareTime(client: MqttClient, clock: Clock): void {
  let sinceMs = clock.read().monotonicMs;
  client.handleMessage = (_, goOn) => {
    if (clock.read().monotonicMs - sinceMs < SLICE_MS) return goOn();
    clock.after(0, () => {
      sinceMs = clock.read().monotonicMs;
      goOn();
    });
  };
}
