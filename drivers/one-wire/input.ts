import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Cancel, type Clock, within } from '../clock.js';
import { codeOf, explain } from '../system-errors.js';
import type { Closable, InputEvents } from '../transport.js';
import { type OneWireSettings, PROBE_NAME } from './settings.js';

/** A true file has fewer than 80. */
const FILE_BYTES_MAX = 512;
/** A conversion takes 750 ms, and the kernel may first wait for the bus. */
const READ_MS_MAX = 3000;
/** A read that hangs keeps one of Node's four file threads, which the rest of the gateway needs too. */
const PENDING_READS_MAX = 2;
const NO_BUS = 'there is no such folder; switch 1-Wire on (on a Raspberry Pi, with dtoverlay=w1-gpio)';
const NO_PROBES = 'no probe is on the bus; check the wiring and the 4.7 kΩ pull-up resistor';

/** Reads the probes of a Linux 1-Wire bus in rounds, one at a time and off the main thread. Each round finds them afresh. */
export class OneWireInput implements Closable {
  #probes: readonly string[] = [];
  #cancelRound: Cancel | undefined;
  #isClosed = false;
  readonly #pending = new Set<string>();
  readonly #settings: OneWireSettings;
  readonly #clock: Clock;
  readonly #events: InputEvents;

  constructor(settings: OneWireSettings, clock: Clock, events: InputEvents) {
    this.#settings = settings;
    this.#clock = clock;
    this.#events = events;
    void this.#goRound();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#cancelRound?.();
  }

  async #goRound(): Promise<void> {
    const dueMs = this.#clock.read().monotonicMs + this.#settings.everyMs;
    await this.#findProbes();
    for (const probe of this.#probes) {
      if (this.#isClosed) return;
      if (this.#pending.has(probe) || this.#pending.size >= PENDING_READS_MAX)
        this.#reject(probe, 'unreadable', `the read of ${[...this.#pending].join(' and ')} has not ended`);
      else await within(this.#clock, READ_MS_MAX, this.#read(probe));
    }
    if (this.#isClosed) return;
    this.#cancelRound = this.#clock.after(Math.max(0, dueMs - this.#clock.read().monotonicMs), () => this.#goRound());
  }

  async #findProbes(): Promise<void> {
    let reason = NO_PROBES;
    const names = await readdir(this.#settings.root).catch((error): string[] => {
      reason = codeOf(error) === 'ENOENT' ? NO_BUS : explain(error);
      return [];
    });
    if (this.#isClosed) return;
    const before = this.#probes;
    this.#probes = names.filter((name) => PROBE_NAME.exec(name)?.[0] === name).sort();
    for (const probe of before) if (!this.#probes.includes(probe)) this.#events.onWarning(`${probe} has left the bus`);
    if (this.#probes.length === 0) this.#events.onStatus({ isUp: false, reason });
    else if (before.length === 0) this.#events.onStatus({ isUp: true });
  }

  async #read(probe: string): Promise<void> {
    this.#pending.add(probe);
    const file = createReadStream(join(this.#settings.root, probe, 'w1_slave'), { end: FILE_BYTES_MAX - 1 });
    const content = await text(file).catch((error: Error) => error);
    this.#pending.delete(probe);
    if (this.#isClosed) return;
    if (content instanceof Error) this.#reject(probe, 'unreadable', explain(content));
    else if (content.trim() === '') this.#reject(probe, 'empty', 'the kernel could not read the probe');
    else this.#events.onFrame(content, probe);
  }

  #reject(probe: string, reason: string, detail: string): void {
    this.#events.onRejected({ reason, detail }, 'w1_slave', probe);
  }
}
