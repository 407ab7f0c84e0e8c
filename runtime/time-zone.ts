import { refuse, type Span } from './errors.js';
import { nearest } from './names.js';
import { boundaryAtOrBefore, DAY_MS, MINUTE_MS, SECOND_MS } from './time.js';

/** Clocks are changed only on a quarter of an hour. */
const SHIFT_GRAIN_MS = 15 * MINUTE_MS;
const ZONES_KEPT_MAX = 64;

/** Converts between instants and local times. A local time is held as the Unix ms of the same clock face in UTC. */
export class TimeZone {
  readonly #format: Intl.DateTimeFormat;
  /** Asking `Intl` costs microseconds, so the offsets for the latest local day and quarter of an hour are kept. */
  #day = { startMs: Number.NaN, offsetBeforeMs: 0, offsetAfterMs: 0 };
  #quarter = { startMs: Number.NaN, offsetMs: 0 };

  constructor(
    readonly name: string,
    span?: Span,
  ) {
    try {
      this.#format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    } catch {
      const near = nearest(name, Intl.supportedValuesOf('timeZone'));
      const hint = near === undefined ? 'use an IANA name such as Europe/Prague' : `did you mean ${near}?`;
      refuse('unknown-time-zone', span, `unknown time zone ${name}`, hint);
    }
  }

  localOf(instantMs: number): number {
    const startMs = boundaryAtOrBefore(instantMs, SHIFT_GRAIN_MS);
    if (startMs !== this.#quarter.startMs) this.#quarter = { startMs, offsetMs: this.#offsetAt(startMs) };
    return instantMs + this.#quarter.offsetMs;
  }

  #offsetAt(instantMs: number): number {
    const match = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(this.#format.format(instantMs));
    if (match === null) return 0;
    const seconds = Number(match[2]) * 3600 + Number(match[3]) * 60 + Number(match[4] ?? 0);
    return (match[1] === '-' ? -seconds : seconds) * SECOND_MS;
  }

  /** A local time that occurs twice means its first occurrence; one that is skipped is read by the earlier offset. */
  instantOf(localMs: number): number {
    const startMs = boundaryAtOrBefore(localMs, DAY_MS);
    if (startMs !== this.#day.startMs) {
      const offsetBeforeMs = this.#offsetAt(startMs - DAY_MS);
      this.#day = { startMs, offsetBeforeMs, offsetAfterMs: this.#offsetAt(startMs + 2 * DAY_MS) };
    }
    const { offsetBeforeMs, offsetAfterMs } = this.#day;
    if (offsetBeforeMs === offsetAfterMs) return localMs - offsetBeforeMs;
    const fitting = [offsetBeforeMs, offsetAfterMs].find((offsetMs) => this.#offsetAt(localMs - offsetMs) === offsetMs);
    return localMs - (fitting ?? offsetBeforeMs);
  }
}

const zones = new Map<string, TimeZone>();

/** A shared zone, since making one costs a tenth of a millisecond. Throws if the name is unknown. */
export function zoneNamed(name: string): TimeZone {
  const zone = zones.get(name) ?? new TimeZone(name);
  if (zones.size === ZONES_KEPT_MAX) zones.clear();
  zones.set(name, zone);
  return zone;
}
