import type { Clock } from '../../drivers/clock.js';
import { type Logbook, openJson } from '../../drivers/logbook.js';
import { fingerprint } from '../../runtime/fingerprint.js';
import type { Result } from '../../runtime/results.js';
import { MINUTE_MS } from '../../runtime/time.js';
import type { Row } from '../../runtime/values.js';
import { type Log, Troubles } from '../log.js';
import { UNUSABLE_ALERT, UNUSABLE_SEVERITY } from './built-ins.js';
import type { Refused } from './refusal.js';

const PATIENCE_MS = 10 * MINUTE_MS;
export const SUSPECTS_MAX = 1000;
/** How much of a suspect's time a crash may forget. A sensor that errs now and then costs no writing. */
const SAVING_MS = MINUTE_MS;
/** These are no fault of a sensor. */
const EXCUSED = new Set(['retained', 'old-topic', 'no-zone']);

/** A sensor whose latest reading was turned away. */
interface Suspect {
  readonly stream: string;
  readonly sensor: string;
  /** From the first to the last of its run of bad readings, without downtime. */
  badMs: number;
  raised?: { readonly id: string; readonly sinceMs: number; readonly row: Row };
}

interface Watched extends Suspect {
  heardMs: number;
  savedMs: number;
}

export interface UnusableHost {
  readonly clock: Clock;
  readonly log: Log;
  /** The gateway's, which goes into the ids. */
  readonly name: string | undefined;
  write(result: Result & { reason?: string }): void;
}

/**
 * The built-in alert for a sensor that speaks, but says nothing that can be used: to the queries it looks silent or steady.
 * It fires at a bad reading that comes ten minutes or more after another, with no good one between.
 * Memory: `SUSPECTS_MAX` sensors. The one that has been quiet for longest makes way, unless it is raised.
 */
export class UnusableSensors {
  /** Each by `keyOf`. Of the suspects, the one heard last comes last. */
  readonly #suspects = new Map<string, Watched>();
  readonly #raised = new Map<string, Watched>();
  readonly #changed = new Set<string>();
  readonly #troubles: Troubles;
  readonly #logbook: Logbook;
  readonly #host: UnusableHost;

  constructor(logbook: Logbook, host: UnusableHost) {
    [this.#logbook, this.#host] = [logbook, host];
    this.#troubles = new Troubles(host.clock, host.log);
    const recalled = openJson(logbook, {
      entry: () => (this.#changed.size > 0 ? this.#save(this.#changed) : undefined),
      summary: () => this.#save([...this.#raised.keys(), ...this.#suspects.keys()]),
    });
    const heardMs = host.clock.read().monotonicMs;
    for (const [key, suspect] of new Map(recalled.flat())) {
      if (suspect === null) continue;
      (suspect.raised ? this.#raised : this.#suspects).set(key, { ...suspect, heardMs, savedMs: suspect.badMs });
    }
  }

  /** While it is, good readings need not be shown to it. */
  get isEmpty(): boolean {
    return this.#suspects.size + this.#raised.size === 0;
  }

  raised(): {
    query: string;
    id: string;
    row: Row;
    severity: string;
    sinceMs: number;
    isStale: false;
    latches: false;
  }[] {
    const fixed = { query: UNUSABLE_ALERT, severity: UNUSABLE_SEVERITY, isStale: false, latches: false } as const;
    return [...this.#raised.values()].flatMap(({ raised }) => (raised ? { ...fixed, ...raised } : []));
  }

  noteBad({ stream, sensor, reason, detail }: Refused): void {
    const key = keyOf(stream, sensor);
    if (EXCUSED.has(reason) || this.#raised.has(key)) return;
    const { wallMs, monotonicMs } = this.#host.clock.read();
    const suspect = this.#suspects.get(key) ?? { stream, sensor, badMs: 0, heardMs: monotonicMs, savedMs: 0 };
    if (!this.#suspects.delete(key) && !this.#makeRoom()) return;
    suspect.badMs += monotonicMs - suspect.heardMs;
    suspect.heardMs = monotonicMs;
    if (suspect.badMs < PATIENCE_MS) {
      this.#suspects.set(key, suspect);
      if (suspect.badMs - suspect.savedMs >= SAVING_MS) this.#noteChange(key);
      return;
    }
    const id = fingerprint([this.#host.name, UNUSABLE_ALERT, key, wallMs]);
    suspect.raised = { id, sinceMs: wallMs, row: { stream, sensor, reason, detail } };
    this.#raised.set(key, suspect);
    this.#host.log('warn', `${stream}: no reading from ${sensor} has been usable for ten minutes; ${detail}`);
    this.#say('fire', suspect);
  }

  /** A good reading has come, unless there is another `reason`. */
  acquit(stream: string, sensor: string, reason?: string): void {
    const key = keyOf(stream, sensor);
    const suspect = this.#suspects.get(key) ?? this.#raised.get(key);
    if (suspect === undefined) return;
    this.#drop(key, suspect);
    this.#say('clear', suspect, reason);
  }

  /** No reading will ever clear the sensors of a stream that nothing feeds. */
  keepOnly(streams: readonly string[]): void {
    for (const { stream, sensor } of [...this.#raised.values(), ...this.#suspects.values()])
      if (!streams.includes(stream)) this.acquit(stream, sensor, 'dropped');
  }

  #makeRoom(): boolean {
    if (this.#suspects.size + this.#raised.size < SUSPECTS_MAX) return true;
    const [quietest] = this.#suspects;
    if (quietest !== undefined) this.#drop(...quietest);
    else
      this.#troubles.add('full', () => `${UNUSABLE_ALERT} is raised for ${SUSPECTS_MAX} sensors, and watches no more`);
    return quietest !== undefined;
  }

  #drop(key: string, { savedMs }: Watched): void {
    this.#suspects.delete(key);
    this.#raised.delete(key);
    if (savedMs > 0) this.#noteChange(key);
  }

  #say(op: 'fire' | 'clear', { stream, sensor, raised }: Suspect, reason?: string): void {
    if (raised === undefined) return;
    const [{ id, row }, time] = [raised, this.#host.clock.read().wallMs];
    this.#host.write({
      query: UNUSABLE_ALERT,
      time,
      op,
      row,
      id,
      severity: UNUSABLE_SEVERITY,
      ...(reason && { reason }),
    });
    this.#noteChange(keyOf(stream, sensor));
    this.#logbook.commit('now');
  }

  #noteChange(key: string): void {
    this.#changed.add(key);
    this.#logbook.commit('later');
  }

  #save(keys: Iterable<string>): [key: string, suspect: Suspect | null][] {
    const saved = [...keys].map((key): [string, Suspect | null] => {
      const watched = this.#suspects.get(key) ?? this.#raised.get(key);
      if (watched === undefined) return [key, null];
      const { heardMs: _heardMs, savedMs: _savedMs, ...suspect } = Object.assign(watched, { savedMs: watched.badMs });
      return [key, suspect];
    });
    this.#changed.clear();
    return saved;
  }
}

function keyOf(stream: string, sensor: string): string {
  return JSON.stringify([stream, sensor]);
}
