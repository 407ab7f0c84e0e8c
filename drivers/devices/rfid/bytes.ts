import type { Rejection } from '../../../runtime/input/batch.js';

export const BAD_CHECKSUM: Rejection = { reason: 'bad-checksum', detail: 'the frame was damaged on its way' };

/** The low byte of their sum. */
export function sumOf(bytes: Iterable<number>): number {
  let sum = 0;
  for (const byte of bytes) sum += byte;
  return sum & 0xff;
}

/** In upper case, as every tag is spelt. */
export function hexOf(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString('hex').toUpperCase();
}
