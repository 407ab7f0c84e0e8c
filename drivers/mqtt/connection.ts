import { connect, type MqttClient } from 'mqtt';
import { type Clock, within } from '../clock.js';
import type { Attempt } from '../reconnector.js';
import { codeOf, explain } from '../system-errors.js';
import type { Closable } from '../transport.js';
import type { MqttEndpoint } from './endpoint.js';

const KEEP_ALIVE_SECONDS = 30;
const CONNECT_TIMEOUT_MS = 10_000;
const GOODBYE_TIMEOUT_MS = 1000;
/** On MQTT 3.1.1 Mosquitto has 20 messages in flight and drops past 1,000 more; MQTT 5 lets us take a whole burst. */
const RECEIVE_MAXIMUM = 65_535;

/**
 * One attempt at a broker: MQTT 5 if it will have it, and otherwise 3.1.1. The client's own reconnecting and its offline
 * queue, which has no limit, stay unused. `onConnected` finishes setting up and then says that the attempt is up.
 */
export function connectToBroker(
  endpoint: MqttEndpoint,
  clock: Clock,
  attempt: Attempt,
  onConnected: (client: MqttClient) => void,
): Closable {
  let isClosed = false;
  let client = open(endpoint.isVersion3 ? 4 : 5);

  function open(protocolVersion: 4 | 5): MqttClient {
    const { url, username, password } = endpoint;
    const opened = connect(url, {
      ...(username !== undefined && { username }),
      ...(password !== undefined && { password }),
      ...(protocolVersion === 5 && { properties: { receiveMaximum: RECEIVE_MAXIMUM } }),
      protocolVersion,
      clientId: `weir-${Math.floor(clock.random() * 2 ** 48).toString(16)}`,
      keepalive: KEEP_ALIVE_SECONDS,
      connectTimeout: CONNECT_TIMEOUT_MS,
      reconnectPeriod: 0,
      queueQoSZero: false,
      writeCache: false,
    });
    let mayFallBack = protocolVersion === 5;
    let isOver = false;
    const end = (reason: string): void => {
      if (isOver || isClosed) return;
      isOver = true;
      if (mayFallBack) {
        opened.end(true);
        client = open(4);
      } else {
        attempt.down(reason);
      }
    };
    opened.on('connect', () => {
      mayFallBack = false;
      onConnected(opened);
    });
    opened.on('error', (error) => {
      // An old broker refuses, babbles or hangs up. Any other socket error means that none was reached.
      if (typeof codeOf(error) === 'string' && codeOf(error) !== 'ECONNRESET') mayFallBack = false;
      end(explain(error));
    });
    opened.on('close', () => end('the broker closed the connection'));
    return opened;
  }

  return {
    async close() {
      isClosed = true;
      const isQuiet = client.connected && Object.keys(client.outgoing).length === 0;
      await within(clock, GOODBYE_TIMEOUT_MS, client.endAsync(!isQuiet));
      client.stream.destroy();
    },
  };
}
