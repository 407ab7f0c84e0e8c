import { SECOND_MS } from '../../../runtime/time.js';
import type { Dialogue } from '../../dialogue.js';
import type { Remarks } from '../../formats/decoder.js';
import { plural } from '../../text.js';

const FAILED_ROUNDS_MAX = 5;
/** Even a round that ran over is followed by a pause, so that a late reply is not taken for the next one. */
const PAUSE_MS_MIN = 200;

/** Runs rounds of questions, each of which says whether it gave a reading, until too many in a row have not. */
export function* repeat(round: () => Dialogue<boolean>): Dialogue {
  for (let failedCount = 0; failedCount < FAILED_ROUNDS_MAX; ) failedCount = (yield* round()) ? 0 : failedCount + 1;
  return 'the counter has stopped answering';
}

/** Keeps rounds a second apart, however long each takes, since every `cps` is to stand for a second of its own. */
export class Pacer {
  #startMs: number | undefined;
  readonly #remarks: Remarks;

  constructor(remarks: Remarks) {
    this.#remarks = remarks;
  }

  /** Waits for the next whole second, counted from the first call. */
  *wait(): Dialogue<void> {
    let nowMs = yield* this.#listen(0);
    this.#startMs ??= nowMs;
    const dueMs = this.#startMs + Math.ceil((nowMs + PAUSE_MS_MIN - this.#startMs) / SECOND_MS) * SECOND_MS;
    // A flood of noise ends an exchange early.
    while (nowMs < dueMs) nowMs = yield* this.#listen(dueMs - nowMs);
  }

  *#listen(waitMs: number): Dialogue<number> {
    const { bytes, atMs } = yield { waitMs };
    if (bytes.length > 0)
      this.#remarks.reject({ reason: 'noise', detail: `${plural(bytes.length, 'byte')} came unasked` });
    return atMs;
  }
}
