import { SECOND_MS } from '../../runtime/time.js';
import type { DeskHost } from './host.js';

const KEPT_NAME = 'alerts reminded through';

/**
 * Says when reminders are due: at each whole period after an alert was told. One stored time is all its state, and there is
 * no timer to overflow. However many periods a downtime spans, it is followed by one reminder.
 */
export class Reminders {
  #throughMs: number;
  /** From the monotonic clock to this one. */
  #offsetMs: number;
  readonly #host: DeskHost;

  constructor(host: DeskHost, lastToldMs: number) {
    this.#host = host;
    this.#throughMs = host.store.recall<number>(KEPT_NAME) ?? 0;
    this.#offsetMs = Math.max(this.#throughMs, lastToldMs) - host.clock.read().monotonicMs;
  }

  /** The wall clock, except that it runs on where that is set back, as on a board that boots in 1970. */
  nowMs(): number {
    const { wallMs, monotonicMs } = this.#host.clock.read();
    this.#offsetMs = Math.max(this.#offsetMs, wallMs - monotonicMs);
    return Math.round(monotonicMs + this.#offsetMs);
  }

  /** At most once a second, lets `remind` send what has come due since the last time. It returns whether it sent any. */
  round(remind: (isDue: (toldMs: number, periodMs: number) => boolean) => boolean): void {
    const [fromMs, nowMs] = [this.#throughMs, this.nowMs()];
    if (nowMs - fromMs < SECOND_MS) return;
    this.#throughMs = nowMs;
    const isDue = (toldMs: number, periodMs: number): boolean =>
      Math.floor((nowMs - toldMs) / periodMs) > Math.max(0, Math.floor((fromMs - toldMs) / periodMs));
    if (remind(isDue)) this.#host.store.keep(KEPT_NAME, nowMs);
  }
}
