/**
 * Rows travel side by side in a Float64Array, each a header and then its columns. A row is a change to a relation:
 * at instant TIME, COUNT copies enter, or leave where COUNT is negative.
 */
export const TIME = 0;
export const COUNT = 1;
export const HEADER_WIDTH = 2;

export function offsetOfColumn(index: number): number {
  return HEADER_WIDTH + index;
}

/** The offsets of all of a row's columns. */
export function offsetsOfColumns(width: number): number[] {
  return Array.from({ length: width }, (_, index) => offsetOfColumn(index));
}

export function concatenate(chunks: readonly Float64Array[]): Float64Array {
  const whole = new Float64Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}
