import type { Clock } from '../../../drivers/clock.js';
import type { Store } from '../../store/store.js';

const KEPT_AS = 'tree identity';

interface Kept {
  readonly epoch: number;
  readonly starts: number;
}

/** Which store this is and how often it has been started, by which a parent can tell a wiped card or a copy. */
export class Identity {
  /** Nothing may be said in its name before it is, or a crash would make the next start look like a copy. */
  isStored = false;
  #kept: Kept;
  readonly #clock: Clock;
  readonly #store: Store;

  constructor(clock: Clock, store: Store) {
    [this.#clock, this.#store] = [clock, store];
    this.#kept = store.recall<Kept>(KEPT_AS) ?? { epoch: clock.read().wallMs, starts: 0 };
    this.countStart();
  }

  get epoch(): number {
    return this.#kept.epoch;
  }

  get starts(): number {
    return this.#kept.starts;
  }

  countStart(): void {
    this.#keep({ ...this.#kept, starts: this.starts + 1 });
  }

  renew(epochAbove: number): void {
    this.#keep({ ...this.#kept, epoch: Math.max(this.#clock.read().wallMs, epochAbove + 1) });
  }

  #keep(kept: Kept): void {
    [this.#kept, this.isStored] = [kept, false];
    this.#store.keep(KEPT_AS, kept);
    this.#store.want('now', () => {
      this.isStored = this.#kept === kept;
    });
  }
}
