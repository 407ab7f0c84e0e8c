/** Settles which input takes a message that the filters of several would bring to one stream. */
import { isDeepStrictEqual } from 'node:util';
import { isLoopback } from '../../drivers/address.js';
import { byNarrowness } from '../../drivers/mqtt/topics.js';
import type { Config } from './schema.js';
import type { InputSetup, MqttSetup } from './setup.js';

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'mqtts:': 8883, 'ws:': 80, 'wss:': 443 };
const MQTT_PORT = 1883;

/** Gives each subscription the filters that it shares its stream and its broker with. */
export function settleOverlaps(inputs: readonly InputSetup[], config: Config): InputSetup[] {
  const subscriptions = inputs.map(({ stream, transport }, index) => {
    // The broker gives a message to one member of a group, and no other could stand in for it.
    if (transport.kind !== 'mqtt' || transport.topic.text.startsWith('$share/')) return undefined;
    const { format, device, settings, fields } = (config.inputs ?? [])[index];
    const reading = { format: format ?? device ?? 'json', settings, fields };
    return { transport, reading, route: [stream.name, brokerOf(transport, config)] };
  });
  return inputs.map((input, index) => {
    const own = subscriptions[index];
    if (own === undefined) return input;
    const peers = subscriptions.flatMap((other) => {
      if (other === undefined || !isDeepStrictEqual(other.route, own.route)) return [];
      // One filter, read in two ways, is how a message with two probes in it becomes two readings.
      const isSameFilter = other.transport.topic.filter === own.transport.topic.filter;
      return isSameFilter && !isDeepStrictEqual(other.reading, own.reading) ? [] : other.transport.topic;
    });
    return { ...input, transport: { ...own.transport, peers: peers.sort(byNarrowness) } };
  });
}

/** Two accounts on one broker may see different messages under one topic. */
export function brokerOf({ url, username, tls }: MqttSetup, { broker }: Config): unknown {
  if (url === undefined) return 'embedded';
  const { protocol, hostname, port: written, username: user } = new URL(url);
  const host = isLoopback(hostname) ? hostname.replace(/^(?:localhost|\[::1\])$/i, '127.0.0.1') : hostname;
  const port = Number(written) || (DEFAULT_PORTS[protocol] ?? MQTT_PORT);
  if (port === broker?.port && (isLoopback(host) || host === broker.host)) return 'embedded';
  return [host.toLowerCase(), port, user || username, tls?.cert];
}
