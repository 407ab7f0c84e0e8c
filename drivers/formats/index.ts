import type { Format } from './decoder.js';

/** Loaded on demand, since each library costs megabytes on a small gateway. */
export const FORMATS = {
  json: async () => (await import('./json.js')).json,
  cbor: async () => (await import('./cbor.js')).cbor,
  csv: async () => (await import('./csv.js')).csv,
} as const satisfies Record<string, () => Promise<Format>>;

export type FormatName = keyof typeof FORMATS;
