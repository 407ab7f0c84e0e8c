import type { ZodType } from 'zod';
import { CSV_SETTINGS } from './csv-settings.js';
import type { Format, Framing } from './decoder.js';

/** A format before its settings are made. It is loaded on demand, since each library costs megabytes on a small gateway. */
export interface FormatEntry<Settings = unknown> {
  readonly framing: Framing;
  /** Checks what an input has under `settings`, which is `{}` if it has nothing. */
  readonly settings?: ZodType<Settings>;
  /** The topic filter, where the format lays one down. */
  readonly topic?: string;
  load(settings: Settings): Promise<Format['createDecoder']>;
}

/** Lets the compiler match an entry's loader to its own schema. */
function entry<Settings>(format: FormatEntry<Settings>): FormatEntry {
  return format;
}

export const FORMATS = {
  json: entry({ framing: 'document', load: async () => (await import('./json.js')).createJsonDecoder }),
  cbor: entry({ framing: 'packet', load: async () => (await import('./cbor.js')).createCborDecoder }),
  csv: entry({
    framing: 'line',
    settings: CSV_SETTINGS,
    load: async (settings) => (await import('./csv.js')).csvDecoders(settings),
  }),
};

export type FormatName = keyof typeof FORMATS;
