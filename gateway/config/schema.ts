/** The shape of weir.yaml. Each `error` here is the hint that a user gets for a wrong value. */
import * as z from 'zod';
import { DEVICES, type DeviceName } from '../../drivers/devices/index.js';
import { FORMATS, type FormatName } from '../../drivers/formats/index.js';
import { suggest } from '../../runtime/names.js';

const BYTE_UNITS: Readonly<Record<string, number>> = { '': 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };
const SIZE = /^(\d+(?:\.\d+)?) ?([kKmMgG]?)i?[bB]$/;
const ADDRESS = /^(?:(\[[\da-fA-F:]+\]|[\w.-]+):)?(\d{1,5})$/;
const MQTT_PROTOCOLS = ['mqtt:', 'mqtts:', 'tcp:', 'ws:', 'wss:'];

function section<Shape extends z.ZodRawShape>(shape: Shape, example: string) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys' ? suggest(issue.keys[0], Object.keys(shape)) : `write it as ${example}`,
  });
}

/** YAML reads `1234` as a number and `true` as a boolean even where text is meant. */
function text(error: string) {
  return z.union([z.string().min(1, { error }), z.number(), z.boolean()], { error }).transform(String);
}

function choice<const Names extends readonly string[]>(names: Names) {
  return z.enum(names, { error: (issue) => suggest(String(issue.input), names) });
}

/** A value from the environment is always text, so numbers and flags may be spelt out. */
function wholeNumber(least: number, most: number, error: string) {
  return z
    .union([z.int({ error }), z.string().regex(/^\d+$/, { error })], { error })
    .transform(Number)
    .refine((value) => value >= least && value <= most, { error });
}

const flag = z.union([z.boolean(), z.stringbool()], { error: 'write true or false' });

const SIZE_HINT = 'write a size such as 32MB';
const size = z
  .string({ error: SIZE_HINT })
  .regex(SIZE, { error: SIZE_HINT })
  .transform((written) => {
    const [, amount, unit] = SIZE.exec(written) ?? [];
    return Math.floor(Number(amount) * BYTE_UNITS[unit.toLowerCase()]);
  })
  .refine((bytes) => bytes > 0, { error: SIZE_HINT });

function address(error: string) {
  return z
    .union([z.string().regex(ADDRESS, { error }), z.int().min(0, { error })], { error })
    .transform((written) => {
      const [, host = '127.0.0.1', port] = ADDRESS.exec(String(written)) ?? [];
      return { host: host.replace(/[[\]]/g, ''), port: Number(port) };
    })
    .refine(({ port }) => port <= 65_535, { error });
}

const URL_HINT = 'write a URL such as mqtt://127.0.0.1:1883, with %25 for a % in a password';

function isBrokerUrl(written: string): boolean {
  if (!URL.canParse(written)) return false;
  const { protocol, hostname } = new URL(written);
  try {
    // The client library throws on a % that is no escape, or whose bytes are not UTF-8.
    decodeURIComponent(written);
  } catch {
    return false;
  }
  return MQTT_PROTOCOLS.includes(protocol) && hostname !== '';
}

const mqtt = section(
  {
    url: z.string({ error: URL_HINT }).refine(isBrokerUrl, { error: URL_HINT }).optional(),
    topic: text('write a topic between quotes, such as "sensors/{sensor}"'),
    qos: wholeNumber(0, 2, 'write 0, 1 or 2').optional(),
    username: text('write a user name').optional(),
    password: text('write a password').optional(),
  },
  '{ url: "mqtt://127.0.0.1:1883", topic: "sensors/{sensor}" }',
);

const serial = section(
  {
    path: text('write the path of a port, such as /dev/ttyUSB0'),
    baud: wholeNumber(50, 4_000_000, 'write a speed such as 9600').optional(),
  },
  '{ path: /dev/ttyUSB0 }',
);

const timezone = text('write an IANA name such as Europe/Prague');
const CONSTANT_HINT = 'write a number, text, true or false';

const input = section(
  {
    stream: text('name a stream that the queries file declares').optional(),
    table: text('name a table that the queries file declares').optional(),
    mqtt: mqtt.optional(),
    serial: serial.optional(),
    format: choice(Object.keys(FORMATS) as FormatName[]).optional(),
    device: choice(Object.keys(DEVICES) as DeviceName[]).optional(),
    fields: z
      .record(z.string(), text('name a field of the payload'), { error: 'write it as { column: field }' })
      .optional(),
    set: z
      .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()], { error: CONSTANT_HINT }), {
        error: 'write it as { column: value }',
      })
      .optional(),
    timezone: timezone.optional(),
  },
  '{ stream: Readings, mqtt: { topic: "sensors/{sensor}" } }',
);

const FROM_HINT = 'list the queries to send, as in [per_minute, warm]';
const output = section(
  {
    from: z
      .union([z.array(text(FROM_HINT)).min(1, { error: FROM_HINT }), text(FROM_HINT)], { error: FROM_HINT })
      .optional(),
    mqtt: mqtt.optional(),
    file: text('write the path of a file').optional(),
    terminal: flag.optional(),
    format: choice(['json', 'cbor', 'table']).optional(),
    batch: flag.optional(),
    latest: flag.optional(),
    rotate: size.optional(),
  },
  '{ from: [warm], file: alerts.ndjson }',
);

function list<Item extends z.ZodType>(item: Item) {
  return z.array(item, { error: 'write a list, with a dash before each entry' }).nullish();
}

const HTTP_HINT = 'write an address such as 127.0.0.1:8780, or false';

export const configSchema = section(
  {
    name: text('write a short name for this gateway').optional(),
    queries: text('write the path of the queries file, such as queries.sql'),
    data: text('write the path of a folder').optional(),
    memory: size.optional(),
    http: z.union([z.literal([false, 'false']), address(HTTP_HINT)], { error: HTTP_HINT }).optional(),
    timezone: timezone.optional(),
    broker: address('write an address such as 127.0.0.1:1883').optional(),
    inputs: list(input),
    tables: z
      .record(z.string(), text('write the path of a CSV or NDJSON file'), { error: 'write it as { Sites: sites.csv }' })
      .nullish(),
    outputs: list(output),
  },
  'lines of key: value, such as queries: queries.sql',
);

export type Config = z.output<typeof configSchema>;
export type InputConfig = z.output<typeof input>;
export type OutputConfig = z.output<typeof output>;
export type MqttConfig = z.output<typeof mqtt>;
