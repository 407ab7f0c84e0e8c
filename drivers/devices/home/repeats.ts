import { coerceNumber } from '../../../runtime/input/coerce.js';
import { SECOND_MS } from '../../../runtime/time.js';
import type { Remarks } from '../../formats/decoder.js';
import type { Fields } from '../../formats/paths.js';

/** Times are whole seconds by default, so copies that are a moment apart can seem a second or two apart. */
const BURST_MS = 2 * SECOND_MS;
const EVENTS_MAX = 64;
const EVENT_LENGTH_MAX = 2048;
/** What differs between the copies of one reading. */
const PER_COPY = /^(?:time|sequence_num|rssi|snr|noise|freq\d?)$/;
const TIME = { name: 'time', type: 'TIMESTAMP', inSeconds: true } as const;

/**
 * Knows the copies that a radio sensor sends of each reading. It goes by the receiver's time in each event, since a
 * steady sensor says the same a minute later, and that is a new reading. Memory: the last `EVENTS_MAX` events.
 */
export class RepeatFilter {
  /** When each was first heard, oldest first. */
  readonly #heardAtMs = new Map<string, number>();
  readonly #remarks: Pick<Remarks, 'warn'>;

  constructor(remarks: Pick<Remarks, 'warn'>) {
    this.#remarks = remarks;
  }

  isRepeat(event: Fields): boolean {
    const timeMs = timeOf(event.time);
    if (Number.isNaN(timeMs)) {
      this.#remarks.warn('repeats are kept, since the events have no time; start rtl_433 with -M time:iso');
      return false;
    }
    const content = contentOf(event);
    if (content === undefined) return false;
    if (Math.abs(timeMs - (this.#heardAtMs.get(content) ?? Infinity)) <= BURST_MS) return true;
    this.#heardAtMs.delete(content);
    this.#heardAtMs.set(content, timeMs);
    const [oldest] = this.#heardAtMs.keys();
    if (this.#heardAtMs.size > EVENTS_MAX) this.#heardAtMs.delete(oldest);
    return false;
  }
}

/** Undefined for an event that is too large to keep, or nested too deep to write out. */
function contentOf(event: Fields): string | undefined {
  try {
    const content = JSON.stringify(Object.entries(event).filter(([key]) => !PER_COPY.test(key)));
    return content.length <= EVENT_LENGTH_MAX ? content : undefined;
  } catch {
    return undefined;
  }
}

/** NaN if there is none. `@0.2s` is a place in a recording of the radio, which serves as well as a date. */
function timeOf(time: unknown): number {
  const timeMs = coerceNumber(typeof time === 'string' ? time.replace(/^@(.*)s$/, '$1') : time, TIME, {});
  return typeof timeMs === 'number' ? timeMs : Number.NaN;
}
