import type { Clock } from '../clock.js';
import { Reconnector } from '../reconnector.js';
import type { Closable, InputEvents } from '../transport.js';
import { connectToBroker } from './connection.js';
import type { MqttEndpoint } from './endpoint.js';

const PAYLOAD_BYTES_MAX = 256 * 1024;

export interface MqttInputSettings {
  readonly endpoint: MqttEndpoint;
  readonly filter: string;
  readonly qos: 0 | 1 | 2;
  /** An old message is no fresh reading, but it is a table's current row. */
  readonly takesRetained: boolean;
}

/** Subscribes on a connection of its own, so that overlapping filters of two inputs never double a message. */
export function openMqttInput(
  { endpoint, filter, qos, takesRetained }: MqttInputSettings,
  clock: Clock,
  events: InputEvents,
): Closable {
  const receive = (topic: string, payload: Buffer, isRetained: boolean): void => {
    const reject = (reason: string, detail: string): void => events.onRejected({ reason, detail }, payload, topic);
    if (isRetained && !takesRetained) reject('retained', 'the broker kept it from before, so it may be days old');
    else if (payload.length === 0) reject('empty', 'it has no payload');
    else if (payload.length > PAYLOAD_BYTES_MAX) reject('too-long', `it has more than ${PAYLOAD_BYTES_MAX} bytes`);
    else events.onFrame(payload, topic);
  };
  return new Reconnector(
    (attempt) =>
      connectToBroker(endpoint, clock, attempt, (client) => {
        client.on('message', (topic, payload, { retain }) => receive(topic, payload, retain));
        client.subscribe(filter, { qos }, (error) => {
          if (error) attempt.down(`the subscription failed: ${error.message}`);
          else attempt.up();
        });
      }),
    clock,
    events.onStatus,
  );
}
