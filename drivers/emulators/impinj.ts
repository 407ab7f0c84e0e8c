import type { TagRead } from './tag-read.js';

/** Writes the messages of an Impinj R700, with the EPC in base64 alone. */
export class ImpinjEmulator {
  readonly #hostname: string | undefined;

  constructor(hostname?: string) {
    this.#hostname = hostname;
  }

  read({ tag, rssi, antenna, timeMs }: TagRead): string {
    const epc = Buffer.from(tag, 'hex').toString('base64').replaceAll('+', '-').replaceAll('/', '_');
    return this.#event('tagInventory', timeMs, { epc, antennaPort: antenna, peakRssiCdbm: Math.round(rssi * 100) });
  }

  /** Sent as the reader starts and stops. */
  status(isReading: boolean, timeMs: number): string {
    return this.#event('inventoryStatus', timeMs, { inventoryStatus: isReading ? 'running' : 'idle' });
  }

  #event(eventType: string, timeMs: number, members: object): string {
    const timestamp = new Date(timeMs).toISOString().replace('Z', '000000Z');
    return JSON.stringify({ timestamp, hostname: this.#hostname, eventType, [`${eventType}Event`]: members });
  }
}
