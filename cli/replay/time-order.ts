import type { FileFrame } from '../../drivers/files/file-frames.js';
import { describeUntimely } from '../../drivers/reports.js';
import type { Batch } from '../../runtime/input/batch.js';
import type { Untimely } from '../../runtime/input/source.js';
import { formatDuration, formatTime } from '../../runtime/time.js';

/** Hears of a line whose time is out of order. `describe` need be called only if it is to be shown. */
export type OnDisorder = (kind: string, line: FileFrame, describe: () => string) => void;

/** Follows the time of one recording, so that a row that is behind can be blamed on the line that moved time on. */
export class TimeOrder {
  /** Rows of a stream with no TIME BY that were taken to arrive later than the file says. */
  movedCount = 0;
  #newestMs = -Infinity;
  #newestLine = 0;
  readonly #onDisorder: OnDisorder;

  constructor(onDisorder: OnDisorder) {
    this.#onDisorder = onDisorder;
  }

  /** Takes a batch that has been pushed, with the line of each reading and those that the engine left out. */
  follow(batch: Batch, lines: readonly FileFrame[], leftOut: readonly Untimely[]): void {
    let next = 0;
    for (let reading = 0; reading < batch.length; reading++) {
      const timeMs = batch.timeOf(reading);
      const line = lines[reading];
      if (leftOut[next]?.reading === reading) {
        const untimely = leftOut[next++];
        this.#onDisorder(untimely.reason, line, () => describeUntimely(untimely, this.#describeMove()));
      } else if (timeMs > this.#newestMs) {
        this.#newestMs = timeMs;
        this.#newestLine = line.number;
      } else if (timeMs < this.#newestMs && batch.stream.timeColumn === undefined) {
        this.movedCount++;
        this.#onDisorder('moved', line, () => this.#describeMoved(timeMs));
      }
    }
  }

  #describeMove(): string {
    return `line ${this.#newestLine} moved time on to ${formatTime(this.#newestMs)}`;
  }

  #describeMoved(timeMs: number): string {
    const what = `a reading of ${formatTime(timeMs)} is taken to arrive ${formatDuration(this.#newestMs - timeMs)} later`;
    return `${what}, as ${this.#describeMove()}; sort the file, or give the stream a TIME BY`;
  }
}
