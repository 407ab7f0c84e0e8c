import type { Clock } from '../drivers/clock.js';
import type { LinkStatus } from '../drivers/transport.js';
import { MINUTE_MS } from '../runtime/time.js';
import type { Log } from './log.js';

/** Logs a link's ups and downs. Retries that fail for the same reason are told once an hour. */
export class LinkWatch {
  /** Resolves at the first news, good or bad. */
  readonly firstTried: Promise<void>;
  readonly firstUp: Promise<void>;
  readonly onStatus: (status: LinkStatus) => void;

  constructor(label: string, clock: Clock, log: Log) {
    let [tried, wentUp] = [(): void => {}, (): void => {}];
    this.firstTried = new Promise((resolve) => {
      tried = resolve;
    });
    this.firstUp = new Promise((resolve) => {
      wentUp = resolve;
    });
    let told = { reason: '', atMs: -Infinity };
    this.onStatus = (status) => {
      const now = { reason: status.isUp ? '' : status.reason, atMs: clock.read().monotonicMs };
      tried();
      if (status.isUp) wentUp();
      else if (now.reason === told.reason && now.atMs - told.atMs < 60 * MINUTE_MS) return;
      if (status.isUp) log('info', `${label}: connected`);
      else log('warn', `${label}: ${status.reason}; ${status.isFinal ? 'going on without it' : 'retrying'}`);
      told = now;
    };
  }
}
