import { refuse } from '../errors.js';
import type { Persistent, Tape } from '../saving/tape.js';

/** What the JavaScript heap spends on each typed array, besides its contents. */
export const ARRAY_BYTES = 200;

export const BUDGET_BYTES_MIN = 64 * 1024;

/**
 * Shares of what a budget has for queries. Past `easy` queries start to give up accuracy, and past `tight` they give memory back at once.
 * Past `last` one that has nothing to give loses its state. Only alerts may use what lies past `common`.
 */
export const MARKS = { calm: 0.6, easy: 0.8, tight: 0.9, last: 0.93, common: 0.96, all: 1 } as const;
export type Mark = keyof typeof MARKS;

/** The least that is set aside for input, which is never refused: a few pages of readings, and their text. */
const INPUT_BYTES_MIN = 32 * 1024;

/** Whatever holds less than this share of the budget is left in peace while anything else can give way. */
export const NOTABLE_SHARE = 1 / 16;

/** The books for a whole engine. */
export class Budget {
  bytes = 0;
  peakBytes = 0;
  /** Nothing is refused while restored state, which may have had a larger budget, is being brought within this one. */
  isLenient = false;
  /** Called between rows, where it is safe to forget the text and estimates that no state refers to. */
  onPause: (() => void) | undefined;

  readonly #forQueriesBytes: number;

  constructor(readonly bytesMax: number = Infinity) {
    this.#forQueriesBytes = Math.max(0.75 * bytesMax, Math.min(0.98 * bytesMax, bytesMax - INPUT_BYTES_MIN));
  }

  bytesAt(mark: Mark): number {
    return this.#forQueriesBytes * MARKS[mark];
  }

  charge(bytes: number): void {
    this.bytes += bytes;
    this.peakBytes = Math.max(this.peakBytes, this.bytes);
  }

  /** Negative once the mark is passed. */
  bytesBelow(mark: Mark): number {
    return this.bytesAt(mark) - this.bytes;
  }
}

/** Something that holds records in an account's arrays. */
export interface Container {
  /** The most that it takes to hold so many records. */
  bytesFor(records: number): number;
  /** What one more record takes. */
  readonly recordBytes: number;
  /** Whether it is worth trimming. */
  readonly isSparse?: boolean;
  /** Gives back the room that it is not using. Only call this between rows. */
  trim?(): void;
}

/**
 * The books for one operator. Everything that an operator keeps from one call to the next is a typed array from its
 * account, so the engine can tell its size, foretell it, and find the text that it refers to, without asking the operator.
 */
export class Account {
  /** Rows handled and pairs compared, since it was last set to 0. Past `workMax` the operator is stopped. */
  work = 0;
  workMax = Infinity;
  /** Where it is refused more. With none, it never is. */
  ceiling: Mark | undefined = 'all';
  /** What its query's declarations allow it. An operator that can make do with less keeps to this by itself. */
  allowedBytes = Infinity;
  /** The text that it was found to hold at the last sweep. */
  textBytes = 0;
  readonly containers: Container[] = [];
  /** All that is saved with it. Each adds itself as it is made, so the order is the same each time. */
  readonly parts = new Set<Persistent>();
  readonly #arrays = new Set<Float64Array | Int32Array>();
  #bytes = 0;

  constructor(readonly budget: Budget = new Budget()) {}

  spend(work: number): void {
    this.work += work;
    if (this.work <= this.workMax) return;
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

  /** Whether an operator that can give up accuracy should do so now, without waiting to be asked. */
  get isTight(): boolean {
    const { budget } = this;
    const isToBlame = this.#bytes + this.textBytes > budget.bytesMax * NOTABLE_SHARE || budget.bytesBelow('common') < 0;
    return (budget.bytesBelow('tight') < 0 && isToBlame) || this.#bytes > this.allowedBytes * MARKS.easy;
  }

  /** What one more record in each of its containers takes. */
  get recordBytes(): number {
    let bytes = 0;
    for (const { recordBytes } of this.containers) bytes += recordBytes;
    return bytes;
  }

  get isSparse(): boolean {
    return this.containers.some(({ isSparse }) => isSparse);
  }

  /** The most that its containers take to hold so many records each. */
  bytesFor(records: number): number {
    return this.containers.reduce((bytes, container) => bytes + container.bytesFor(records), 0);
  }

  floats(length: number): Float64Array {
    this.#charge(ARRAY_BYTES + length * Float64Array.BYTES_PER_ELEMENT);
    return this.#keep(new Float64Array(length));
  }

  /** For indexes only: these arrays are not searched for text handles. It may take the place of an `old` one. */
  integers(length: number, old?: Int32Array): Int32Array {
    this.#charge(length * Int32Array.BYTES_PER_ELEMENT + (old === undefined ? ARRAY_BYTES : -old.byteLength));
    if (old !== undefined) this.#arrays.delete(old);
    return this.#keep(new Int32Array(length));
  }

  /** Swaps an array for one of another length, keeping as much of its content as fits. */
  resize(array: Float64Array, length: number): Float64Array {
    this.#charge((length - array.length) * Float64Array.BYTES_PER_ELEMENT);
    this.#arrays.delete(array);
    const resized = this.#keep(new Float64Array(length));
    resized.set(array.subarray(0, length));
    return resized;
  }

  /** Saves the first `used` values of an array, or gives one as long as it was, with those values in it. */
  persistArray(tape: Tape, array: Float64Array, used: number): Float64Array {
    const length = tape.number(array.length);
    const values = tape.floats(array.subarray(0, used));
    if (!tape.isLoading) return array;
    const loaded = this.resize(array, length).fill(0, values.length);
    loaded.set(values);
    return loaded;
  }

  /** Enlarges an array of records: up to the next power of two where there is room, and by small steps where not. */
  grow(array: Float64Array, width: number): Float64Array {
    const records = array.length / width;
    const roomBytes = Math.min(this.budget.bytesBelow('easy'), this.allowedBytes * MARKS.easy - this.#bytes);
    const step = Math.ceil(Math.max(records / 16, roomBytes / 2 / (width * Float64Array.BYTES_PER_ELEMENT)));
    return this.resize(array, Math.min(powerOfTwoFrom(records + 1), records + step) * width);
  }

  free(array: Float64Array | Int32Array): void {
    if (this.#arrays.delete(array)) this.#charge(-ARRAY_BYTES - array.byteLength);
  }

  trim(): void {
    for (const container of this.containers) container.trim?.();
  }

  /** Its operator may still be finishing a call, so whatever that takes from now on is off the books. */
  close(): void {
    this.#charge(-this.#bytes);
    this.#arrays.clear();
    this.#charge = () => {};
  }

  /** Those in which a handle may lie. */
  visitValues(visit: (values: Float64Array) => void): void {
    for (const array of this.#arrays) if (array instanceof Float64Array) visit(array);
  }

  #keep<Typed extends Float64Array | Int32Array>(array: Typed): Typed {
    this.#arrays.add(array);
    return array;
  }

  #charge = (bytes: number): void => {
    if (
      bytes > 0 &&
      this.ceiling !== undefined &&
      bytes > this.budget.bytesBelow(this.ceiling) &&
      !this.budget.isLenient
    ) {
      refuse(
        'too-large',
        undefined,
        'it needs more memory than its limit allows',
        'shorten its windows, or select fewer columns',
      );
    }
    this.#bytes += bytes;
    this.budget.charge(bytes);
  };

  persist(tape: Tape): void {
    tape.shape(this.parts.size);
    for (const part of this.parts) part.persist(tape);
  }
}

/** The least that is at or above a number. */
export function powerOfTwoFrom(least: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(1, least)));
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
