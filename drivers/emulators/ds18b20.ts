/** The alarm limits and the resolution, as they leave the factory, and a reserved byte. */
const FIXED_BYTES = [0x4b, 0x46, 0x7f, 0xff];
const STEPS_PER_DEGREE = 16;

/** Gives a probe's `w1_slave` file as Linux writes it, one read at a time. */
export class Ds18b20Emulator {
  #lastPassed: readonly number[] = new Array(9).fill(0);

  measure(celsius: number): string {
    const steps = Math.round(celsius * STEPS_PER_DEGREE);
    return this.#file(scratchpadOf(steps, 0x10 - (steps & 0x0f)));
  }

  /** It has lost power since the conversion began. */
  powerOn(): string {
    return this.#file(scratchpadOf(85 * STEPS_PER_DEGREE, 0x0c));
  }

  noAnswer(): string {
    return this.#file(new Array(9).fill(0xff));
  }

  shortedBus(): string {
    return this.#file(new Array(9).fill(0));
  }

  #file(bytes: readonly number[]): string {
    const crc = crcOf(bytes.slice(0, 8));
    if (crc === bytes[8]) this.#lastPassed = bytes;
    const millidegrees = Math.trunc((Buffer.from(bytes).readInt16LE() * 1000) / STEPS_PER_DEGREE);
    const verdict = `crc=${hexOf([crc])} ${crc === bytes[8] ? 'YES' : 'NO'}`;
    return `${hexOf(bytes)} : ${verdict}\n${hexOf(this.#lastPassed)} t=${millidegrees}\n`;
  }
}

function scratchpadOf(steps: number, countRemaining: number): number[] {
  const bytes = [steps & 0xff, (steps >> 8) & 0xff, ...FIXED_BYTES, countRemaining, 0x10];
  return [...bytes, crcOf(bytes)];
}

function crcOf(bytes: readonly number[]): number {
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? 0x8c : 0);
  }
  return crc;
}

function hexOf(bytes: readonly number[]): string {
  return bytes.map((byte) => byte.toString(16).padStart(2, '0')).join(' ');
}
