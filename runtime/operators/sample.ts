import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { hashKey, type KeyOffsets } from '../state/key-table.js';
import { chance, scramble } from '../synopses/hash.js';
import { SECOND_MS } from '../time.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

/** A key's first readings in each second are always kept, so a sensor that sends no more than this loses nothing. */
const KEPT_EACH_SECOND = 2;
/** Each key is counted in two of these, and goes by the lesser count, so that a quiet key is seldom taken for a loud one. */
const COUNTERS = 8192;

/**
 * Hands rows on as they are until the host is short of time. Then it keeps one in `weight` of the rows of busy keys, at
 * random, and each that it keeps stands for that many.
 */
export class Sample extends UnaryOperator {
  shedCount = 0;
  #weight = 1;
  #draws = 0;
  #second = Number.NaN;
  #counters: Int32Array | undefined;
  readonly #key: KeyOffsets;
  readonly #context: OperatorContext;

  constructor(plan: PlanOf<'sample'>, context: OperatorContext) {
    super(plan, context);
    this.#key = plan.keys.map(offsetOfColumn);
    this.#context = context;
  }

  get weight(): number {
    return this.#weight;
  }

  /** `seed` keeps engines from making the same choices. */
  setWeight(weight: number, seed: number): void {
    const { queueAccount } = this.#context;
    if (weight > 1) this.#counters ??= queueAccount.integers(COUNTERS);
    else if (this.#counters !== undefined) queueAccount.free(this.#counters);
    if (weight === 1) this.#counters = undefined;
    this.#draws ||= seed * 2 ** 20;
    this.#weight = weight;
  }

  push(rows: Float64Array, start: number, end: number): void {
    const counters = this.#counters;
    if (counters === undefined) {
      this.outlet.forward(rows, start, end);
      return;
    }
    const { lapses } = this.#context;
    lapses.sampledUntilMs = rows[end - this.inputStride + TIME];
    lapses.weight = Math.max(lapses.weight, this.#weight);
    for (let at = start; at < end; at += this.inputStride) {
      const weight = this.#isQuiet(rows, at, counters) ? 1 : this.#weight;
      if (weight === 1 || chance(this.#draws++) * weight < 1)
        this.outlet.send(rows[at + TIME], rows[at + COUNT] * weight, rows, at + HEADER_WIDTH);
      else this.shedCount++;
    }
  }

  override persist(tape: Tape): void {
    this.#draws = tape.number(this.#draws);
  }

  #isQuiet(rows: Float64Array, at: number, counters: Int32Array): boolean {
    const second = Math.floor(rows[at + TIME] / SECOND_MS);
    if (second !== this.#second) counters.fill(0);
    this.#second = second;
    const hash = scramble(hashKey(rows, at, this.#key));
    const [one, other] = [hash % COUNTERS, (hash >>> 16) % COUNTERS];
    const count = Math.min(counters[one], counters[other]) + 1;
    counters[one] = Math.max(counters[one], count);
    counters[other] = Math.max(counters[other], count);
    return count <= KEPT_EACH_SECOND;
  }
}
