import { RecentCount } from '../recent-count.js';
import type { Tape } from '../saving/tape.js';
import { NULL } from '../values.js';
import type { Account } from './memory.js';
import { NONE, Slab } from './slab.js';

// A candidate. Where it stands for later and lesser ones too, it stays until the last of those leaves.
const VALUE = 0;
const LEAVES = 1;
const LAST_VALUE = 2;
const LAST_LEAVES = 3;
const OLDER = 4;
const NEWER = 5;

// A list, within its owner's record. All zeros is an empty one.
const [OLDEST, NEWEST, LENGTH] = [0, 1, 2];
export const CANDIDATES_WIDTH = 3;

export interface Best {
  /** NULL for an empty list. */
  readonly value: number;
  /** The greatest is at least this. It is less than `value` only where that may have left, at `leftMs`. */
  readonly surely: number;
  readonly leftMs: number;
  /** When any of this will next change by itself. */
  readonly changesMs: number;
}

/** Lists of the values that may yet be the greatest in a sliding window: monotonic queues. Each change: amortised O(1). */
export class Candidates {
  /** Unless it is 0, a list has one candidate for all that leave in the same stretch of this length. */
  grainMs = 0;
  /** Those that the grain has kept out. */
  readonly #merged: RecentCount;
  readonly #slab: Slab;

  /** Each row may be in `listsEach` lists. */
  constructor(account: Account, listsEach: number, rangeMs: number) {
    account.parts.add(this);
    this.#merged = new RecentCount(rangeMs);
    this.#slab = new Slab(account, NEWER + 1, (rows) => listsEach && rows * listsEach);
  }

  get size(): number {
    return this.#slab.size;
  }

  /** About how much more it would hold with no grain, where the newest value leaves at this time. */
  bytesIfExact(leavesMs: number): number {
    return this.#merged.at(leavesMs) * this.#slab.recordBytes;
  }

  /** Values come in the order in which they leave. */
  add(owner: Float64Array, list: number, value: number, leavesMs: number, lastValue = value, lastMs = leavesMs): void {
    while (owner[list + LENGTH] > 0 && this.#slab.data[owner[list + NEWEST] + VALUE] <= value)
      this.#drop(owner, list, NEWEST, OLDER);
    const newest = owner[list + LENGTH] > 0 ? owner[list + NEWEST] : NONE;
    let { data } = this.#slab;
    if (newest !== NONE && data[newest + LAST_LEAVES] >= lastMs) return;
    if (
      newest !== NONE &&
      this.grainMs > 0 &&
      Math.floor(data[newest + LEAVES] / this.grainMs) === Math.floor(leavesMs / this.grainMs)
    ) {
      data[newest + LAST_VALUE] = lastValue;
      data[newest + LAST_LEAVES] = lastMs;
      this.#merged.add(leavesMs, 1);
      return;
    }
    const candidate = this.#slab.allocate();
    data = this.#slab.data;
    data[candidate + VALUE] = value;
    data[candidate + LEAVES] = leavesMs;
    data[candidate + LAST_VALUE] = lastValue;
    data[candidate + LAST_LEAVES] = lastMs;
    data[candidate + OLDER] = newest;
    if (owner[list + LENGTH]++ === 0) owner[list + OLDEST] = candidate;
    else data[newest + NEWER] = candidate;
    owner[list + NEWEST] = candidate;
  }

  /** Drops those that have left. */
  best(owner: Float64Array, list: number, timeMs: number): Best {
    while (owner[list + LENGTH] > 0 && this.#slab.data[owner[list + OLDEST] + LAST_LEAVES] <= timeMs)
      this.#drop(owner, list, OLDEST, NEWER);
    if (owner[list + LENGTH] === 0) return { value: NULL, surely: NULL, leftMs: NULL, changesMs: Infinity };
    const { data } = this.#slab;
    const oldest = owner[list + OLDEST];
    const isSure = timeMs < data[oldest + LEAVES];
    return {
      value: data[oldest + VALUE],
      surely: data[oldest + (isSure ? VALUE : LAST_VALUE)],
      leftMs: data[oldest + LEAVES],
      changesMs: data[oldest + (isSure ? LEAVES : LAST_LEAVES)],
    };
  }

  /** Starts again in as little room as will do. Of each set of lists, the first takes the candidates of all. */
  rebuild(owner: Float64Array, sets: readonly (readonly number[])[]): void {
    const old = this.#slab.data.slice();
    this.#slab.clear();
    this.#slab.trim();
    for (const lists of sets) {
      const all: number[] = [];
      for (const list of lists) {
        for (let candidate = owner[list + OLDEST]; owner[list + LENGTH] > 0; owner[list + LENGTH]--) {
          all.push(candidate);
          candidate = old[candidate + NEWER];
        }
      }
      for (const at of all.sort((left, right) => old[left + LEAVES] - old[right + LEAVES]))
        this.add(owner, lists[0], old[at + VALUE], old[at + LEAVES], old[at + LAST_VALUE], old[at + LAST_LEAVES]);
    }
  }

  persist(tape: Tape): void {
    this.grainMs = tape.number(this.grainMs);
    this.#merged.persist(tape);
  }

  #drop(owner: Float64Array, list: number, end: number, link: number): void {
    const candidate = owner[list + end] | 0;
    owner[list + end] = this.#slab.data[candidate + link];
    owner[list + LENGTH]--;
    this.#slab.release(candidate);
  }
}
