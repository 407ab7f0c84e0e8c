import type { Clock } from '../../drivers/clock.js';
import { Ration } from '../../drivers/ration.js';
import { plural, sampleOf } from '../../drivers/text.js';
import type { Result } from '../../runtime/results.js';
import { type Log, Troubles } from '../log.js';
import type { Refused } from './refusal.js';

/** A logger's whole upload gets through, and a noisy cable neither fills the disk nor crowds out the results. */
const PER_SECOND = 10;
export const BURST_MAX = 10_000;

export interface ReferralsHost {
  readonly clock: Clock;
  readonly log: Log;
  write(result: Result): void;
}

/** Makes results of the readings that were turned away, under one of the built-in names. */
export class Referrals {
  #skipped = 0;
  readonly #ration: Ration;
  readonly #skips: Troubles;
  readonly #query: string;
  readonly #host: ReferralsHost;

  constructor(query: string, host: ReferralsHost) {
    [this.#query, this.#host] = [query, host];
    this.#ration = new Ration(PER_SECOND, BURST_MAX, host.clock);
    this.#skips = new Troubles(host.clock, host.log);
  }

  add({ stream, sensor, reason, detail, topic, frame, reading }: Refused): void {
    const query = this.#query;
    if (!this.#ration.take()) {
      this.#skipped++;
      this.#skips.add(
        'skipped',
        () => `${query}: past ${plural(PER_SECOND, 'reading')} a second, the rest are only counted`,
      );
      return;
    }
    const row = {
      stream,
      sensor,
      reason,
      detail,
      topic: topic === undefined ? null : sampleOf(topic),
      sample: sampleOf(frame),
      reading: reading === undefined ? null : JSON.stringify(reading),
      skipped: this.#skipped,
    };
    this.#skipped = 0;
    this.#host.write({ query, time: this.#host.clock.read().wallMs, op: 'insert', row });
  }
}
