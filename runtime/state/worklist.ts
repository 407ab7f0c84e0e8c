import type { Tape } from '../saving/tape.js';
import { NONE, type Slab } from './slab.js';

/** A record's field is 0 while it is not listed, so links are stored this much higher. */
const LINK_BIAS = 2;

/** The records of a slab that changed in this instant, each once, in the order first touched. Linked through `field`. */
export class Worklist {
  #first = NONE;
  #last = NONE;
  readonly #records: Slab;
  readonly #field: number;

  constructor(records: Slab, field: number) {
    this.#records = records;
    this.#field = field;
    records.account.parts.add(this);
  }

  get isEmpty(): boolean {
    return this.#first === NONE;
  }

  add(record: number): void {
    const data = this.#records.data;
    if (data[record + this.#field] !== 0) return;
    data[record + this.#field] = NONE + LINK_BIAS;
    if (this.#first === NONE) this.#first = record;
    else data[this.#last + this.#field] = record + LINK_BIAS;
    this.#last = record;
  }

  /** The list must not be empty. */
  take(): number {
    const record = this.#first;
    const data = this.#records.data;
    this.#first = (data[record + this.#field] - LINK_BIAS) | 0;
    data[record + this.#field] = 0;
    return record;
  }

  persist(tape: Tape): void {
    this.#first = tape.number(this.#first);
    this.#last = tape.number(this.#last);
  }
}
