/** Loaded into a `weir` process ahead of the command. It watches that process, and reports on descriptor 3 at the exit. */
import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';
import { cpuMs } from './cpu-time.js';

export interface Vitals {
  readonly peakBytes: number;
  /** Resident memory, every tenth of a second. */
  readonly residentBytes: readonly number[];
  readonly cpuMs: number;
  /** The longest that a timer was kept waiting, between a SIGUSR2 and the signal to stop. */
  readonly stallMs: number;
  /** The same, counting no more of each wait than the CPU time spent in it, which leaves out what other processes took. */
  readonly busyStallMs: number;
}

const residentBytes: number[] = [];
const longest = { stallMs: 0, busyStallMs: 0 };

function watchStalls(): void {
  let last = { atMs: performance.now(), cpuMs: cpuMs() };
  const timer = setInterval(() => {
    const now = { atMs: performance.now(), cpuMs: cpuMs() };
    longest.stallMs = Math.max(longest.stallMs, now.atMs - last.atMs);
    longest.busyStallMs = Math.max(longest.busyStallMs, Math.min(now.atMs - last.atMs, now.cpuMs - last.cpuMs));
    last = now;
  }, 1).unref();
  process.once('SIGTERM', () => clearInterval(timer));
}

if (isMainThread) {
  setInterval(() => residentBytes.push(process.memoryUsage.rss()), 100).unref();
  process.once('SIGUSR2', watchStalls);
  process.on('exit', () => {
    const vitals: Vitals = {
      peakBytes: 1024 * process.resourceUsage().maxRSS,
      residentBytes,
      cpuMs: cpuMs(),
      ...longest,
    };
    writeSync(3, JSON.stringify(vitals));
  });
}
