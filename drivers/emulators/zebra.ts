import type { TagRead } from './tag-read.js';

function timestampOf(timeMs: number): string {
  return new Date(timeMs).toISOString().replace('Z', '+0000');
}

/** Writes the messages of Zebra's IoT Connector. Out of the box they do not name the reader. */
export class ZebraEmulator {
  #eventNum = 0;
  readonly #hostName: string | undefined;

  constructor(hostName?: string) {
    this.#hostName = hostName;
  }

  read({ tag, rssi, antenna, timeMs }: TagRead): string {
    const data = {
      antenna,
      eventNum: this.#eventNum++,
      format: 'epc',
      hostName: this.#hostName,
      idHex: tag.toLowerCase(),
      peakRssi: Math.round(rssi),
      reads: 1,
    };
    return JSON.stringify({ data, timestamp: timestampOf(timeMs), type: 'SIMPLE' });
  }

  /** A heartbeat. */
  status(isReading: boolean, timeMs: number): string {
    const radio = { radioActivity: isReading ? 'active' : 'inactive', radioConnection: 'connected', status: 'running' };
    const data = { radio_control: radio };
    return JSON.stringify({ component: 'RG', data, timestamp: timestampOf(timeMs), type: 'heartbeat' });
  }
}
