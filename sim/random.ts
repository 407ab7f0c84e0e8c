/** A seeded source of chance: the same seed gives the same numbers on every machine. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed | 0;
  }

  /** From 0 up to but not including 1: a Weyl sequence through the MurmurHash3 finaliser. */
  uniform(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = this.#state;
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  /** Box and Muller's method. */
  normal(mean: number, deviation: number): number {
    const radius = Math.sqrt(-2 * Math.log(1 - this.uniform()));
    return mean + deviation * radius * Math.cos(2 * Math.PI * this.uniform());
  }

  /** Counts exponential waits until they fill the interval, so it takes time in proportion to `mean`. */
  poisson(mean: number): number {
    let events = -1;
    for (let elapsed = 0; elapsed <= mean; events++) elapsed -= Math.log(1 - this.uniform());
    return events;
  }
}
