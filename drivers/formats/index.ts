import type { ZodType } from 'zod';
import { CSV_SETTINGS } from './csv-settings.js';
import type { Decoder, Field, Format, Framing, Readings } from './decoder.js';
import { DOCUMENT_SETTINGS, INFLUX_SETTINGS, KEY_VALUE_SETTINGS, LAYOUT_SETTINGS, REGEX_SETTINGS } from './settings.js';

/** A format before its settings are made. It is loaded on demand, since each library costs megabytes on a small gateway. */
export interface FormatEntry<Settings = unknown> {
  readonly framing: Framing;
  /** Checks what an input has under `settings`, which is `{}` if it has nothing. */
  readonly settings?: ZodType<Settings>;
  /** The topic filter, where the format lays one down. */
  readonly topic?: string;
  /** Where a stream's time comes from, whatever its column is called. Left out, it is a field like any other. */
  readonly clock?: 'payload' | 'arrival';
  /** Its messages may be CBOR, so a file of them needs no lines. */
  readonly takesCbor?: boolean;
  load(settings: Settings): Promise<Format['createDecoder']>;
}

/** Lets the compiler match an entry's loader to its own schema. */
function entry<Settings>(format: FormatEntry<Settings>): FormatEntry {
  return format;
}

function withSetting<Setting>(
  create: (fields: readonly Field[], readings: Readings, setting: Setting) => Decoder,
  setting: Setting,
): Format['createDecoder'] {
  return (fields, readings) => create(fields, readings, setting);
}

const kv = entry({
  framing: 'line',
  settings: KEY_VALUE_SETTINGS,
  load: async ({ separator }) => withSetting((await import('./key-value.js')).createKeyValueDecoder, separator),
});

const senml = entry({
  framing: 'document',
  settings: LAYOUT_SETTINGS,
  clock: 'payload',
  takesCbor: true,
  load: async ({ layout }) => withSetting((await import('./senml.js')).createSenmlDecoder, layout),
});

const sparkplug = entry({
  framing: 'packet',
  settings: LAYOUT_SETTINGS,
  topic: 'spBv1.0/#',
  clock: 'payload',
  async load({ layout }) {
    const { SparkplugDecoder } = await import('./sparkplug/decoder.js');
    return (fields, readings) => new SparkplugDecoder(fields, readings, layout);
  },
});

export const FORMATS = {
  json: entry({
    framing: 'document',
    settings: DOCUMENT_SETTINGS,
    load: async ({ records }) => withSetting((await import('./json.js')).createJsonDecoder, records),
  }),
  cbor: entry({
    framing: 'packet',
    settings: DOCUMENT_SETTINGS,
    takesCbor: true,
    load: async ({ records }) => withSetting((await import('./cbor.js')).createCborDecoder, records),
  }),
  csv: entry({
    framing: 'line',
    settings: CSV_SETTINGS,
    load: async (settings) => (await import('./csv.js')).csvDecoders(settings),
  }),
  value: entry({
    framing: 'line',
    clock: 'arrival',
    load: async () => (await import('./value.js')).createValueDecoder,
  }),
  kv,
  regex: entry({
    framing: 'line',
    settings: REGEX_SETTINGS,
    load: async ({ pattern }) => withSetting((await import('./regex.js')).createRegexDecoder, pattern),
  }),
  senml,
  'senml-cbor': entry({ ...senml, framing: 'packet' }),
  influx: entry({
    framing: 'line',
    settings: INFLUX_SETTINGS,
    clock: 'payload',
    load: async (settings) => withSetting((await import('./influx.js')).createInfluxDecoder, settings),
  }),
  sparkplug,
  // Other spellings.
  keyvalue: kv,
  'key-value': kv,
  'senml-json': senml,
  'sparkplug-b': sparkplug,
  sparkplugb: sparkplug,
};

export type FormatName = keyof typeof FORMATS;
