import { refuse } from './errors.js';
import { nearest } from './names.js';
import { boundaryAtOrBefore, DAY_MS, SECOND_MS } from './time.js';

/** Converts between instants and local times. A local time is held as the Unix ms of the same clock face in UTC. */
export class TimeZone {
  readonly #format: Intl.DateTimeFormat;
  /** Asking `Intl` costs microseconds, so the offsets around the latest local day are kept. */
  #day = { startMs: Number.NaN, offsetBeforeMs: 0, offsetAfterMs: 0 };

  constructor(readonly name: string) {
    try {
      this.#format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    } catch {
      const near = nearest(name, Intl.supportedValuesOf('timeZone'));
      const hint = near === undefined ? 'use an IANA name such as Europe/Prague' : `did you mean ${near}?`;
      refuse('unknown-time-zone', undefined, `unknown time zone ${name}`, hint);
    }
  }

  offsetAt(instantMs: number): number {
    const match = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(this.#format.format(instantMs));
    if (match === null) return 0;
    const seconds = Number(match[2]) * 3600 + Number(match[3]) * 60 + Number(match[4] ?? 0);
    return (match[1] === '-' ? -seconds : seconds) * SECOND_MS;
  }

  /** A local time that occurs twice means its first occurrence; one that is skipped is read by the earlier offset. */
  instantOf(localMs: number): number {
    const startMs = boundaryAtOrBefore(localMs, DAY_MS);
    if (startMs !== this.#day.startMs) {
      const offsetBeforeMs = this.offsetAt(startMs - DAY_MS);
      this.#day = { startMs, offsetBeforeMs, offsetAfterMs: this.offsetAt(startMs + 2 * DAY_MS) };
    }
    const { offsetBeforeMs, offsetAfterMs } = this.#day;
    if (offsetBeforeMs === offsetAfterMs) return localMs - offsetBeforeMs;
    const fitting = [offsetBeforeMs, offsetAfterMs].find((offsetMs) => this.offsetAt(localMs - offsetMs) === offsetMs);
    return localMs - (fitting ?? offsetBeforeMs);
  }
}
