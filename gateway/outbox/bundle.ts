/** Many results in one blob: a checksum, and then lines of JSON, deflated. */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { seal, unseal } from '../store/seal.js';

/** A bundle is read whole, and is the least that can be dropped. */
export const BUNDLE_TEXT_MAX: number = 64 * 1024;

export interface Bundle {
  readonly count: number;
  readonly body: Buffer;
}

export function bundleOf(text: string | Buffer): Buffer {
  // The library's default working buffer would stay alive behind each small result.
  return seal(deflateRawSync(text, { level: 1, chunkSize: Math.max(64, text.length >> 2) }));
}

/** Undefined if it is damaged. */
export function textOf(body: unknown): Buffer | undefined {
  const sound = unseal(body);
  return sound && inflateRawSync(sound);
}

/** Gathers lines into bundles. */
export class Bundler {
  #lines: string[] = [];
  #textLength = 0;
  readonly #bundles: Bundle[] = [];
  readonly #textMax: number;

  constructor(textMax: number) {
    this.#textMax = textMax;
  }

  add(line: string): void {
    this.#textLength += line.length;
    this.#lines.push(line);
    if (this.#textLength >= this.#textMax) this.#cut();
  }

  take(): Bundle[] {
    if (this.#lines.length > 0) this.#cut();
    return this.#bundles.splice(0);
  }

  #cut(): void {
    this.#bundles.push({ count: this.#lines.length, body: bundleOf(this.#lines.join('\n')) });
    [this.#lines, this.#textLength] = [[], 0];
  }
}
