/** The keys that every `mqtt:` section has, whether of an input or an output. */
import { resolve } from 'node:path';
import { isPem, readTls, type TlsSettings } from '../../drivers/mqtt/tls.js';
import type { ConfigContext } from './context.js';
import type { Path } from './document.js';
import type { MqttConfig } from './schema.js';
import type { MqttSetup } from './setup.js';

type Keys = Omit<MqttConfig, 'topic'>;

/** Each key, with another without which it means nothing. */
const NEEDS = [
  ['cert', 'key'],
  ['key', 'cert'],
  ['passphrase', 'key'],
] as const;
/** No path has this much base64 in a row. */
const BARE_KEY = /^[A-Za-z0-9+/=\s]{100,}$/;

export function resolveMqtt(mqtt: Keys, path: Path, context: ConfigContext): MqttSetup {
  const { document, config } = context;
  const { url, username, password, keepAlive, qos = 1 } = mqtt;
  if (url === undefined && config.broker === undefined) {
    const hint = 'give it a url, or start the embedded one with broker: 127.0.0.1:1883';
    document.refuse(path, 'this names no broker', hint);
  }
  if (password !== undefined && username === undefined && !(url && new URL(url).username))
    document.refuse([...path, 'password'], 'a password needs a user name', 'add username');
  const tls = resolveTls(mqtt, path, context);
  return { kind: 'mqtt', url, username, password, tls, keepAliveMs: keepAlive, qos: qos as MqttSetup['qos'] };
}

function resolveTls(mqtt: Keys, path: Path, { document, folder }: ConfigContext): TlsSettings | undefined {
  for (const [name, other] of NEEDS) {
    if (mqtt[name] !== undefined && mqtt[other] === undefined)
      document.refuse([...path, name], `${name} needs ${other} beside it`, `add ${other}`);
  }
  if ((mqtt.ca ?? mqtt.cert) === undefined) return undefined;
  if (!/^(?:mqtts|wss):/i.test(mqtt.url ?? '')) {
    const hint = 'give a url that starts with mqtts:// or wss://';
    document.refuse([...path, 'url'], 'certificates are given, but the connection would not be encrypted', hint);
  }
  // Taken for a path, it would be quoted as a file that is missing.
  if (BARE_KEY.test(mqtt.key ?? ''))
    document.refuse([...path, 'key'], 'key is neither a path nor PEM', 'keep its BEGIN and END lines');
  const [ca, cert, key] = [mqtt.ca, mqtt.cert, mqtt.key].map((written) =>
    written === undefined || isPem(written) ? written : resolve(folder, written),
  );
  const settings = { ca, cert, key, passphrase: mqtt.passphrase };
  readTls(settings, (name, step) => document.at([...path, name], step));
  return settings;
}
