import { formatTime } from '../../runtime/time.js';

const INTERVAL_MS = 100;
const BAR_WIDTH = 20;

/** One line on standard error that rewrites itself. It shows only on a terminal, and only once a replay takes a while. */
export class Progress {
  #isShown = false;
  #drawnAtMs = performance.now();
  readonly #bytesTotal: number | undefined;

  /** `bytesTotal` is unknown for a pipe. */
  constructor(bytesTotal: number | undefined) {
    this.#bytesTotal = bytesTotal;
  }

  update(bytesRead: number, readings: number, timeMs: number): void {
    if (!process.stderr.isTTY || performance.now() - this.#drawnAtMs < INTERVAL_MS) return;
    this.#drawnAtMs = performance.now();
    const parts = [`${readings.toLocaleString('en')} readings`];
    if (Number.isFinite(timeMs)) parts.push(`at ${formatTime(timeMs)}`);
    if (this.#bytesTotal) {
      const share = Math.min(1, bytesRead / this.#bytesTotal);
      parts.unshift(`[${'#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH)}] ${Math.floor(share * 100)}%`);
    }
    process.stderr.write(`\r${parts.join('  ').slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
    this.#isShown = true;
  }

  erase(): void {
    if (this.#isShown) process.stderr.write('\r\x1b[K');
    this.#isShown = false;
  }
}
