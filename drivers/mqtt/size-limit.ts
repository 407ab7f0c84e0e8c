import { HOUR_MS } from '../../runtime/time.js';
import type { Clock } from '../clock.js';

/** Any broker takes a packet of this size. */
const SAFE_BYTES = 512;
/** One hang-up may be chance. */
const HANG_UPS_ENOUGH = 2;
/** A bad link can pass for a limit, and a real one can be raised. */
const BELIEVED_MS = HOUR_MS;

/** Learns the largest packet that a broker takes, where it does not say: MQTT 3.1.1 has no way to. */
export class SizeLimit {
  #takenBytes = SAFE_BYTES;
  #suspect = { bytes: 0, hangUps: 0 };
  #refused = { bytes: Infinity, untilMs: -Infinity };
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  isInDoubt(bytes: number): boolean {
    return bytes > this.#takenBytes;
  }

  rulesOut(bytes: number): boolean {
    return bytes >= this.#refused.bytes && this.isInDoubt(bytes) && this.#isBelieved();
  }

  noteTaken(bytes: number): void {
    this.#takenBytes = Math.max(this.#takenBytes, bytes);
  }

  /** The connection ended with only this packet in flight. Once a broker is known to do so, once is enough. */
  noteHangUp(bytes: number): void {
    this.#suspect = { bytes, hangUps: bytes === this.#suspect.bytes ? this.#suspect.hangUps + 1 : 1 };
    if (this.#suspect.hangUps < HANG_UPS_ENOUGH && !this.#isBelieved()) return;
    // Each wrong guess costs a connection, so the next one is a good deal smaller.
    this.#refused = { bytes: 0.75 * bytes, untilMs: this.#clock.read().monotonicMs + BELIEVED_MS };
  }

  #isBelieved(): boolean {
    return this.#clock.read().monotonicMs < this.#refused.untilMs;
  }
}
