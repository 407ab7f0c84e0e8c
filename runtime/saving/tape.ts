/**
 * State goes to and from a snapshot by one method, so that saving and loading cannot come to disagree:
 *
 *     persist(tape) { this.#cutMs = tape.number(this.#cutMs); }
 *
 * The order of those calls, and the layout of the arrays that they pass, are part of the store's format.
 */
import { HEADER_WIDTH } from '../rows.js';
import { NULL } from '../values.js';

export interface Persistent {
  persist(tape: Tape): void;
}

/** Each call is given what is there now, and returns what should be: the same while saving, and what was saved while loading. */
export interface Tape {
  readonly isLoading: boolean;
  number(value: number): number;
  /** What is returned while loading is on loan, and has to be copied. */
  floats(values: Float64Array): Float64Array;
  /** Rows with the columns of the step's output, which may have come to differ. They may be given in several pieces. */
  rows(pieces: readonly Float64Array[], stride: number, headerWidth?: number): Float64Array;
  /** A width or a count that must be what it was, or else the saved state is of no use. */
  shape(value: number): void;
}

export function persistFlag(tape: Tape, flag: boolean): boolean {
  return tape.number(Number(flag)) === 1;
}

export function persistOptional(tape: Tape, value: number | undefined): number | undefined {
  const kept = tape.number(value ?? Number.NaN);
  return Number.isNaN(kept) ? undefined : kept;
}

/** The state does not fit what it was to be loaded into. */
export class Misshapen extends Error {}

/** Where one thing's state lies among a snapshot's numbers. */
export type Stretch = readonly [start: number, end: number];

/** It copies no array until the end, so nothing may change in between. */
export class Recording implements Tape {
  readonly isLoading = false;
  length = 0;
  /** The single numbers in order, and the arrays with the place of each among it all. */
  readonly #numbers: number[] = [];
  readonly #arrays: Float64Array[] = [];
  readonly #arrayAts: number[] = [];

  record(...parts: readonly Persistent[]): Stretch {
    const start = this.length;
    for (const part of parts) part.persist(this);
    return [start, this.length];
  }

  copyInto(numbers: Float64Array): void {
    for (let at = 0, number = 0, array = 0; at < this.length; ) {
      if (array < this.#arrays.length && at === this.#arrayAts[array]) {
        numbers.set(this.#arrays[array], at);
        at += this.#arrays[array++].length;
      } else numbers[at++] = this.#numbers[number++];
    }
  }

  number(value: number): number {
    this.#numbers.push(value);
    this.length++;
    return value;
  }

  floats(values: Float64Array): Float64Array {
    this.number(values.length);
    this.#add(values);
    return values;
  }

  rows(pieces: readonly Float64Array[], stride: number): Float64Array {
    this.number(stride);
    this.number(pieces.reduce((total, piece) => total + piece.length, 0));
    for (const piece of pieces) this.#add(piece);
    return NO_ROWS;
  }

  shape(value: number): void {
    this.number(value);
  }

  #add(values: Float64Array): void {
    if (values.length === 0) return;
    this.#arrays.push(values);
    this.#arrayAts.push(this.length);
    this.length += values.length;
  }
}

const NO_ROWS = new Float64Array();

/** For each column, where it was when it was saved, or -1 for one that is new. */
export type ColumnMap = readonly number[];

export class Playback implements Tape {
  readonly isLoading = true;
  #at = 0;
  readonly #numbers: Float64Array;
  readonly #columns: ColumnMap | undefined;

  /** Throws `Misshapen` unless the parts take just what was saved. */
  static load(numbers: Float64Array, columns: ColumnMap | undefined, ...parts: readonly Persistent[]): void {
    const tape = new Playback(numbers, columns);
    for (const part of parts) part.persist(tape);
    if (tape.#at !== numbers.length) throw new Misshapen();
  }

  private constructor(numbers: Float64Array, columns: ColumnMap | undefined) {
    [this.#numbers, this.#columns] = [numbers, columns];
  }

  number(): number {
    if (this.#at >= this.#numbers.length) throw new Misshapen();
    const value = this.#numbers[this.#at++];
    // An offset that came back as a double would slow every use of its field from then on.
    return (value | 0) === value ? value | 0 : value;
  }

  floats(): Float64Array {
    const length = this.number();
    if (!(length >= 0 && this.#at + length <= this.#numbers.length)) throw new Misshapen();
    this.#at += length;
    return this.#numbers.subarray(this.#at - length, this.#at);
  }

  rows(_: unknown, stride: number, headerWidth: number = HEADER_WIDTH): Float64Array {
    const [savedStride, saved, columns] = [this.number(), this.floats(), this.#columns];
    if (columns === undefined) {
      if (savedStride !== stride) throw new Misshapen();
      return saved;
    }
    const rows = new Float64Array((saved.length / savedStride) * stride);
    for (let from = 0, into = 0; from < saved.length; from += savedStride) {
      for (let field = 0; field < headerWidth; field++) rows[into++] = saved[from + field];
      for (const column of columns) rows[into++] = column < 0 ? NULL : saved[from + headerWidth + column];
    }
    return rows;
  }

  shape(value: number): void {
    if (this.number() !== value) throw new Misshapen();
  }
}
