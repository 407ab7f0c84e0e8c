/** What an operator keeps of an operand besides its aggregates, in order to put bounds on them. */
import { COUNT, HEADER_WIDTH } from '../rows.js';
import type { Account } from '../state/memory.js';
import { Slab } from '../state/slab.js';
import { isNull } from '../values.js';
import type { Aggregate } from './aggregate.js';
import { variance } from './spread.js';
import { createRun } from './summary.js';

export interface Extent {
  readonly count: number;
  readonly least: number;
  readonly greatest: number;
}

const [SEEN, LEAST, GREATEST] = [0, 1, 2];

function stretch(state: Float64Array, at: number, count: number, least: number, greatest: number): void {
  state[at + SEEN] += count;
  if (least < state[at + LEAST]) state[at + LEAST] = least;
  if (greatest > state[at + GREATEST]) state[at + GREATEST] = greatest;
}

/** How many values there are, and between which two they lie. */
export const extent: Aggregate = {
  width: GREATEST + 1,
  commutes: true,
  sharesAs: 'extent',
  empty(state, at) {
    state[at + SEEN] = 0;
    state[at + LEAST] = Infinity;
    state[at + GREATEST] = -Infinity;
  },
  add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) {
    for (let index = 0, row = start; index < length; index++, row += stride) {
      const value = rows[row + valueOffset];
      if (!isNull(value)) stretch(records, recordAts[index] + stateOffset, rows[row + COUNT], value, value);
    }
  },
  merge: (earlier, earlierAt, later, laterAt) =>
    stretch(earlier, earlierAt, later[laterAt + SEEN], later[laterAt + LEAST], later[laterAt + GREATEST]),
  result: (state, at) => state[at + SEEN],
};

export function extentAt(state: Float64Array, at: number): Extent {
  return { count: state[at + SEEN], least: state[at + LEAST], greatest: state[at + GREATEST] };
}

/** The extent of the rows that came while sampling was on, and how much their weights add to the variance of a total. */
export interface SamplingNoise extends Extent {
  /** Of the total of each value's distance from `centre`. With none, it is of their count. */
  varianceAbout(centre?: number): number;
}

const NOISE_WIDTH = extent.width + variance.width;

/**
 * A row that was kept with the chance 1/w stands for w, and adds w(w − 1) times its square to the variance of a total
 * (Horvitz and Thompson, 1952). A state takes no room until sampling starts.
 */
export class SamplingEvidence implements Aggregate {
  readonly width = 1;
  readonly commutes = true;
  readonly sharesAs = 'sampling';
  readonly #records: Slab;
  readonly #single = { ...createRun(0, 1), rows: new Float64Array(HEADER_WIDTH + 1) };
  readonly #isOn: () => boolean;

  constructor(account: Account, operandCount: number, isOn: () => boolean) {
    this.#records = new Slab(account, NOISE_WIDTH, (states) => operandCount && states * operandCount);
    this.#isOn = isOn;
  }

  get isUnused(): boolean {
    return this.#records.size === 0;
  }

  empty(state: Float64Array, at: number): void {
    state[at] = 0;
  }

  release(state: Float64Array, at: number): void {
    if (state[at] !== 0) this.#records.release(state[at] - 1);
    state[at] = 0;
  }

  readonly add: Aggregate['add'] = (records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) => {
    if (!this.#isOn()) return;
    for (let index = 0, row = start; index < length; index++, row += stride) {
      const [value, weight] = [rows[row + valueOffset], rows[row + COUNT]];
      if (isNull(value)) continue;
      const record = this.#obtain(records, recordAts[index] + stateOffset);
      stretch(this.#records.data, record, weight, value, value);
      this.#single.rows[COUNT] = weight * (weight - 1);
      this.#single.rows[HEADER_WIDTH] = value;
      variance.add(this.#records.data, record + extent.width, this.#single, HEADER_WIDTH, HEADER_WIDTH);
    }
  };

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    if (later[laterAt] === 0) return;
    const into = this.#obtain(earlier, earlierAt);
    this.#mergeRecord(into, this.#records.data, later[laterAt] - 1);
  }

  result(state: Float64Array, at: number): number {
    return this.noiseAt(state, at).count;
  }

  /** A state as plain numbers. One that is empty has none. */
  list(state: Float64Array, at: number): number[] {
    return state[at] === 0 ? [] : [...this.#records.data.subarray(state[at] - 1, state[at] - 1 + NOISE_WIDTH)];
  }

  /** Folds in what `list` gave. Returns false if it is malformed. */
  mergeListed(state: Float64Array, at: number, listed: unknown): boolean {
    if (!Array.isArray(listed) || (listed.length !== 0 && listed.length !== NOISE_WIDTH)) return false;
    if (listed.length === 0) return true;
    if (!listed.every((field) => typeof field === 'number') || !(listed[SEEN] > 0 && listed[extent.width] >= 0))
      return false;
    this.#mergeRecord(this.#obtain(state, at), Float64Array.from(listed), 0);
    return true;
  }

  noiseAt(state: Float64Array, at: number): SamplingNoise {
    if (state[at] === 0) return { count: 0, least: Infinity, greatest: -Infinity, varianceAbout: () => 0 };
    const { data } = this.#records;
    const record = state[at] - 1;
    return {
      ...extentAt(data, record),
      varianceAbout: (centre) => variance.squaresAbout(data, record + extent.width, centre),
    };
  }

  #mergeRecord(into: number, from: Float64Array, fromAt: number): void {
    extent.merge(this.#records.data, into, from, fromAt);
    variance.merge(this.#records.data, into + extent.width, from, fromAt + extent.width);
  }

  #obtain(state: Float64Array, at: number): number {
    if (state[at] === 0) {
      state[at] = this.#records.allocate() + 1;
      extent.empty(this.#records.data, state[at] - 1);
    }
    return state[at] - 1;
  }
}
