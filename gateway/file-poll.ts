import type { Cancel, Clock } from '../drivers/clock.js';
import type { Transports } from './transports.js';

const POLL_MS = 500;

export interface PollHost {
  readonly clock: Clock;
  readonly transports: Pick<Transports, 'versionOfFile'>;
}

/**
 * Tells of each new version of a file. It polls the path, because a watch follows the old file when an editor renames a
 * new one over it, and it tells of a version only once that has stood for a whole poll, because a writer may be half way.
 */
export class FilePoll {
  #seenVersion: string;
  #toldVersion: string;
  #cancel: Cancel | undefined;
  #isClosed = false;
  readonly #path: string;
  readonly #host: PollHost;
  readonly #onChange: (isStillSo: () => Promise<boolean>) => Promise<void>;

  /** `onChange` must not throw. It can ask whether the file is still that version, once it has read it. */
  constructor(
    path: string,
    version: string,
    host: PollHost,
    onChange: (isStillSo: () => Promise<boolean>) => Promise<void>,
  ) {
    [this.#path, this.#host, this.#onChange] = [path, host, onChange];
    this.#seenVersion = this.#toldVersion = version;
    this.#schedule();
  }

  close(): void {
    this.#isClosed = true;
    this.#cancel?.();
  }

  #schedule(): void {
    if (this.#isClosed) return;
    this.#cancel = this.#host.clock.after(POLL_MS, async () => {
      await this.#poll();
      this.#schedule();
    });
  }

  async #poll(): Promise<void> {
    const read = (): Promise<string> => this.#host.transports.versionOfFile(this.#path);
    const version = await read();
    const hasSettled = version === this.#seenVersion;
    this.#seenVersion = version;
    if (!hasSettled || version === this.#toldVersion) return;
    this.#toldVersion = version;
    await this.#onChange(async () => (await read()) === version && !this.#isClosed);
  }
}
