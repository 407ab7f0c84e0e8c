import { HOUR_MS } from '../../../runtime/time.js';
import { MESSAGE_BYTES } from './wire.js';

/** Fewer may be chance. */
const FAILURES_ENOUGH = 3;
/** A bad link can pass for a limit, and a real one can be raised. */
const BELIEVED_MS = HOUR_MS;

/** Learns how large a message gets through, where a broker drops larger ones or hangs up on them and does not say why. */
export class MessageSize {
  #provenBytes: number = MESSAGE_BYTES.least;
  #failures = 0;
  #limit = { bytes: Infinity, untilMs: -Infinity };

  limitAt(nowMs: number): number {
    return nowMs < this.#limit.untilMs ? this.#limit.bytes : Infinity;
  }

  noteDelivered(bytes: number): void {
    if (bytes > this.#provenBytes) [this.#provenBytes, this.#failures] = [bytes, 0];
  }

  /** A round of messages went unanswered, and this was the largest. */
  noteLost(bytes: number, nowMs: number): void {
    if (bytes <= this.#provenBytes || ++this.#failures < FAILURES_ENOUGH) return;
    this.#failures = 0;
    this.#limit = { bytes: Math.max(this.#provenBytes, Math.ceil(bytes / 2)), untilMs: nowMs + BELIEVED_MS };
  }
}
