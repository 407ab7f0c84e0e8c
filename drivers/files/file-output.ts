import { appendFileSync, mkdirSync, renameSync, statSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Result } from '../../runtime/results.js';
import { jsonLine } from '../results/json.js';
import { explain } from '../system-errors.js';
import type { Output, OutputEvents } from '../transport.js';

const UNWRITTEN_LINES_MAX = 1000;

export interface FileSettings {
  readonly path: string;
  /** A file that would pass this size is first renamed to `path.1`, which replaces the one before. */
  readonly bytesMax: number;
}

/** Appends results as NDJSON. The file is opened for each write, so it may be moved or deleted at any time. */
export class FileOutput implements Output {
  readonly #lines: string[] = [];
  readonly #settings: FileSettings;
  readonly #events: OutputEvents;

  /** Throws if the file cannot be written now, which is more likely a wrong path than a passing fault. */
  constructor(settings: FileSettings, events: OutputEvents) {
    this.#settings = settings;
    this.#events = events;
    mkdirSync(dirname(settings.path), { recursive: true });
    appendFileSync(settings.path, '');
  }

  write(result: Result): void {
    if (this.#lines.push(jsonLine(result)) >= UNWRITTEN_LINES_MAX) this.flush();
  }

  flush(): void {
    const lines = this.#lines.splice(0);
    if (lines.length === 0) return;
    try {
      this.#append(Buffer.from(lines.join('')));
    } catch (error) {
      this.#events.onLost(lines.length, explain(error));
    }
  }

  async close(): Promise<void> {
    this.flush();
  }

  #append(bytes: Buffer): void {
    const { path, bytesMax } = this.#settings;
    let size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    if (size > 0 && size + bytes.length > bytesMax) {
      renameSync(path, `${path}.1`);
      size = 0;
    }
    try {
      appendFileSync(path, bytes);
    } catch (error) {
      // A full disk takes part of the write, and the half line would spoil the next one.
      if (statSync(path).size > size) truncateSync(path, size);
      throw error;
    }
  }
}
