import type { Rejection } from '../../runtime/input/batch.js';
import type { Decoder, Remarks } from '../formats/decoder.js';
import { bytesOfFrame, type Frame, plural } from '../text.js';

/**
 * What some bytes start with: a good frame of this length, too little to tell, a byte that may stand between frames, one
 * that may not, or a damaged frame.
 */
export type Verdict = number | 'more' | 'padding' | 'noise' | Rejection;

export interface FrameRules {
  readonly frameBytesMax: number;
  /** Has no effects, since it may see the same bytes again. */
  examine(bytes: Uint8Array): Verdict;
  onFrame(frame: Uint8Array): void;
}

const SAMPLE_BYTES_MAX = 32;
/** A longer run of noise is counted as several, or a port that gives nothing else would never be reported. */
const RUN_BYTES_MAX = 1024;

/**
 * Finds binary frames in bytes that are cut anywhere. After a false start it moves on by one byte, so that a good frame
 * is found even inside what looked like another. Each run of bytes between good frames is one rejection, for the first
 * damage that was seen in it. Memory: one frame and a short sample.
 */
export class FrameScanner implements Decoder {
  #held: Uint8Array = new Uint8Array();
  #skipped: { count: number; sample: number[]; damage?: Rejection | undefined } | undefined;
  readonly #rules: FrameRules;
  readonly #remarks: Pick<Remarks, 'reject'>;

  constructor(rules: FrameRules, remarks: Pick<Remarks, 'reject'>) {
    this.#rules = rules;
    this.#remarks = remarks;
  }

  decode(chunk: Frame): void {
    this.#scan(Buffer.concat([this.#held, bytesOfFrame(chunk)]), false);
  }

  /** Also for a line that has gone quiet: a false start then gives up the good frames that it was holding back. */
  end(): void {
    this.#scan(this.#held, true);
    this.#reportSkipped();
  }

  #scan(bytes: Uint8Array, isLast: boolean): void {
    const { frameBytesMax, examine, onFrame } = this.#rules;
    let start = 0;
    while (start < bytes.length) {
      const rest = bytes.subarray(start, start + frameBytesMax);
      const verdict = examine(rest);
      if (typeof verdict === 'number') {
        this.#reportSkipped();
        onFrame(rest.subarray(0, verdict));
        start += verdict;
      } else if (verdict === 'padding' && this.#skipped === undefined) {
        start++;
      } else if (verdict === 'more' && rest.length < frameBytesMax) {
        if (!isLast) break;
        this.#skip(bytes[start++], { reason: 'cut-frame', detail: 'the rest of it never came' });
      } else {
        this.#skip(bytes[start++], typeof verdict === 'object' ? verdict : undefined);
      }
    }
    this.#held = Uint8Array.from(bytes.subarray(start));
  }

  #skip(byte: number, damage: Rejection | undefined): void {
    this.#skipped ??= { count: 0, sample: [] };
    this.#skipped.damage ??= damage;
    if (this.#skipped.count++ < SAMPLE_BYTES_MAX) this.#skipped.sample.push(byte);
    if (this.#skipped.count === RUN_BYTES_MAX) this.#reportSkipped();
  }

  #reportSkipped(): void {
    if (this.#skipped === undefined) return;
    const { count, sample, damage } = this.#skipped;
    this.#skipped = undefined;
    const noise = { reason: 'noise', detail: `${plural(count, 'byte')} belonged to no frame` };
    this.#remarks.reject(damage ?? noise, Uint8Array.from(sample));
  }
}
