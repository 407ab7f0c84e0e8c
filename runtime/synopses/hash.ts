const bits = new DataView(new ArrayBuffer(8));

/** Every bit of the input sways every bit of the output: the finaliser of MurmurHash3. */
export function scramble(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return (second ^ (second >>> 16)) >>> 0;
}

/** Thirty-two bits that are the same on every machine, and unrelated from one seed to another. Sketches that merge rely on that. */
export function hashOf(value: number | string, seed: number): number {
  let hash = scramble(seed);
  if (typeof value === 'number') {
    bits.setFloat64(0, value);
    return scramble(scramble(hash ^ bits.getUint32(0)) ^ bits.getUint32(4));
  }
  for (let index = 0; index < value.length; index++) hash = scramble(hash + 1 + value.charCodeAt(index));
  return hash;
}

/** The n-th of a fixed sequence of numbers above 0 and below 1, which is all the chance that the engine has. */
export function chance(n: number): number {
  return (hashOf(n, 3) + 0.5) / 2 ** 32;
}
