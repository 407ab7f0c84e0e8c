import { SECOND_MS } from '../../runtime/time.js';
import type { Store } from '../store/store.js';

const KEPT_AS = 'alerts reminded through';

/**
 * Says when reminders are due: at each whole period after an alert was told. One stored time is all its state, and there is
 * no timer to overflow. However many periods a downtime spans, it is followed by one reminder.
 */
export class Reminders {
  #throughMs: number;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    this.#throughMs = store.recall<number>(KEPT_AS) ?? 0;
  }

  /** At most once a second, lets `remind` send what has come due since the last time. It returns whether it sent any. */
  round(nowMs: number, remind: (isDue: (toldMs: number, periodMs: number) => boolean) => boolean): void {
    const fromMs = this.#throughMs;
    if (nowMs - fromMs < SECOND_MS) return;
    this.#throughMs = nowMs;
    const isDue = (toldMs: number, periodMs: number): boolean =>
      Math.floor((nowMs - toldMs) / periodMs) > Math.max(0, Math.floor((fromMs - toldMs) / periodMs));
    if (remind(isDue)) this.#store.keep(KEPT_AS, nowMs);
  }
}
