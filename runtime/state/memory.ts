import { refuse } from '../errors.js';

/** Past either, the operator that goes over is stopped on the spot. */
export interface AccountLimits {
  readonly bytesMax: number;
  /** Rows handled and pairs compared, since `work` was last set to 0. */
  readonly workMax: number;
}

const NO_LIMITS: AccountLimits = { bytesMax: Infinity, workMax: Infinity };

/**
 * The books for one operator. Everything that an operator keeps from one call to the next is a typed array from its
 * account, so the engine can tell its size, and find the text that it refers to, without asking the operator.
 */
export class Account {
  work = 0;
  readonly #arrays = new Set<Float64Array | Int32Array>();
  #bytes = 0;

  constructor(public limits: AccountLimits = NO_LIMITS) {}

  spend(work: number): void {
    this.work += work;
    if (this.work <= this.limits.workMax) return;
    refuse(
      'too-slow',
      undefined,
      'it takes more work than its limit allows',
      'shorten its windows, or join on an equality',
    );
  }

  get bytes(): number {
    return this.#bytes;
  }

  floats(length: number): Float64Array {
    return this.#charge(new Float64Array(length));
  }

  /** For indexes only: these arrays are not searched for text handles. */
  integers(length: number): Int32Array {
    return this.#charge(new Int32Array(length));
  }

  /** Swaps an array for one of another length, keeping as much of its content as fits. */
  resize(array: Float64Array, length: number): Float64Array {
    const resized = this.floats(length);
    resized.set(array.subarray(0, length));
    this.free(array);
    return resized;
  }

  free(array: Float64Array | Int32Array): void {
    if (this.#arrays.delete(array)) this.#bytes -= array.byteLength;
  }

  valueArrays(): Float64Array[] {
    return [...this.#arrays].filter((array) => array instanceof Float64Array);
  }

  #charge<Typed extends Float64Array | Int32Array>(array: Typed): Typed {
    if (this.#bytes + array.byteLength > this.limits.bytesMax) {
      refuse(
        'too-large',
        undefined,
        'it needs more memory than its limit allows',
        'shorten its windows, or select fewer columns',
      );
    }
    this.#arrays.add(array);
    this.#bytes += array.byteLength;
    return array;
  }
}

/** Copies a few values. For runs this short, a loop beats `set(subarray())`, which allocates. */
export function copyValues(
  into: Float64Array,
  intoAt: number,
  from: Float64Array,
  fromAt: number,
  count: number,
): void {
  for (let index = 0; index < count; index++) into[intoAt + index] = from[fromAt + index];
}
