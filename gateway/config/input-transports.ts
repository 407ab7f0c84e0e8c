import { resolve } from 'node:path';
import type { ChosenFormat } from '../../drivers/decoding.js';
import { TopicPattern } from '../../drivers/mqtt/topics.js';
import { type ConfigContext, requireOneOf } from './context.js';
import type { Path } from './document.js';
import { resolveMqtt } from './mqtt.js';
import type { InputConfig } from './schema.js';
import type { InputTransport } from './setup.js';

const DEFAULT_BAUD_RATE = 9600;

type Given<Key extends keyof InputConfig> = NonNullable<InputConfig[Key]>;

export function resolveInputTransport(
  input: InputConfig,
  format: ChosenFormat,
  path: Path,
  context: ConfigContext,
): InputTransport {
  requireOneOf(input, ['mqtt', 'serial'], path, context.document);
  if (input.serial !== undefined) return resolveSerial(input.serial, format, path, context);
  return resolveSubscription(
    input.mqtt as Given<'mqtt'>,
    format,
    input.table !== undefined,
    [...path, 'mqtt'],
    context,
  );
}

function resolveSubscription(
  mqtt: Given<'mqtt'>,
  format: ChosenFormat,
  takesRetained: boolean,
  path: Path,
  context: ConfigContext,
): InputTransport {
  const { document } = context;
  const text =
    mqtt.topic ??
    format.topic ??
    document.refuse(path, 'topic is missing', 'write one between quotes, such as "sensors/{sensor}"');
  const topic = document.at([...path, 'topic'], () => new TopicPattern(text));
  return { ...resolveMqtt(mqtt, path, context), topic, takesRetained };
}

function resolveSerial(
  serial: Given<'serial'>,
  { name, framing, device }: ChosenFormat,
  path: Path,
  { document, folder }: ConfigContext,
): InputTransport {
  if (framing === 'packet')
    document.refuse(
      [...path, 'format'],
      `nothing on a serial port marks where a message in ${name} ends`,
      'use a text format, such as json or csv',
    );
  return {
    kind: 'serial',
    path: /^COM\d+$/i.test(serial.path) ? serial.path : resolve(folder, serial.path),
    baudRates: serial.baud === undefined ? (device?.serial?.baudRates ?? [DEFAULT_BAUD_RATE]) : [serial.baud],
    parity: serial.parity ?? 'none',
    stopBits: serial.stopBits === 2 ? 2 : 1,
    driver: serial.driver,
    isText: framing !== 'chunk',
    distrustsFirstLine: device === undefined && framing === 'line',
    silenceMs: serial.silence ?? device?.serial?.silenceMs,
    isSilenceUsual: device !== undefined,
  };
}
