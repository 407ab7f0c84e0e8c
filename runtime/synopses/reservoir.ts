/**
 * A random sample of the values. Each draws a lot, and those with the lowest are kept, so two samples merge into a fair one
 * of all that both saw. A row that stands for many draws lower (Efraimidis and Spirakis, 2006). Memory: 16 bytes a value.
 */
import type { Encoded } from '../aggregates/aggregate.js';
import { type Estimate, exactly, widened } from '../estimates/estimate.js';
import type { Tape } from '../saving/tape.js';
import { NULL, type Type } from '../values.js';
import { chance, hashOf } from './hash.js';
import { areCounts, Synopsis, type SynopsisContext } from './synopsis.js';

// The header. Each lot and its value follow, lowest lot first.
const LENGTH = 0;
const SEEN = 1;
const ENTRIES = 2;
const FIRST_BLOCK_LENGTH = 16;

export class Reservoir extends Synopsis {
  #draws = 0;

  constructor(
    context: SynopsisContext,
    type: Type,
    readonly size: number,
  ) {
    super(context, type);
    context.blocks.account.parts.add(this);
  }

  /** Each copy draws in turn, for as long as the least lot of those that are left can still get in. */
  addValue(state: Float64Array, at: number, value: number, copies: number): void {
    this.#open(state, at)[SEEN] += copies;
    // The value sways the draw, or two gateways would draw the same lots.
    const salt = hashOf(this.encodeValues([value])[0], 4) * 2 ** 20;
    for (let left = copies, lot = 0; left > 0; left--) {
      lot -= Math.log(chance(salt + this.#draws++)) / left;
      if (!this.#offer(state, at, lot, value)) return;
    }
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    const other = this.context.blocks.get(later, laterAt);
    if (other !== undefined) this.#mergeLots(earlier, earlierAt, column(other, 0), column(other, 1), other[SEEN]);
  }

  estimate(state: Float64Array, at: number): Estimate {
    const { blocks, texts } = this.context;
    const block = blocks.get(state, at);
    if (block === undefined) return exactly(NULL);
    // In order of value, so that the same sample is always the same text.
    const values = column(block, 1)
      .map((value) => texts.decode(value, this.type) as number | string)
      .sort((left, right) => (left < right ? -1 : Number(left > right)));
    const list = exactly(texts.intern(JSON.stringify(values)));
    return block[SEEN] === block[LENGTH] ? list : widened(list, 'reservoir', Infinity, Infinity);
  }

  encode(state: Float64Array, at: number): Encoded {
    const block = this.context.blocks.get(state, at) ?? new Float64Array(ENTRIES);
    return { lots: column(block, 0), values: this.encodeValues(column(block, 1)), seen: block[SEEN] };
  }

  mergeEncoded(state: Float64Array, at: number, { lots, values, seen }: Encoded): boolean {
    const decoded = this.decodeValues(values);
    if (decoded?.length === 0) return true;
    if (decoded === undefined || !Array.isArray(lots) || lots.length !== decoded.length) return false;
    if (!lots.every(Number.isFinite) || !areCounts([seen], 1) || (seen as number) < lots.length) return false;
    this.#mergeLots(state, at, lots, decoded, seen as number);
    return true;
  }

  persist(tape: Tape): void {
    this.#draws = tape.number(this.#draws);
  }

  #mergeLots(state: Float64Array, at: number, lots: readonly number[], values: readonly number[], seen: number): void {
    this.#open(state, at)[SEEN] += seen;
    for (const [index, lot] of lots.entries()) this.#offer(state, at, lot, values[index]);
  }

  #open(state: Float64Array, at: number): Float64Array {
    return this.context.blocks.get(state, at) ?? this.context.blocks.resize(state, at, FIRST_BLOCK_LENGTH);
  }

  /** Returns whether the value got in. */
  #offer(state: Float64Array, at: number, lot: number, value: number): boolean {
    let block = this.#open(state, at);
    let place = ENTRIES + 2 * block[LENGTH];
    if (block[LENGTH] < this.size) {
      if (place === block.length) block = this.context.blocks.grow(state, at, 2);
      block[LENGTH]++;
    } else if (lot >= block[place - 2]) {
      return false;
    } else {
      place -= 2;
    }
    for (; place > ENTRIES && block[place - 2] > lot; place -= 2) block.copyWithin(place, place - 2, place);
    block[place] = lot;
    block[place + 1] = value;
    return true;
  }
}

function column(block: Float64Array, offset: number): number[] {
  return Array.from({ length: block[LENGTH] }, (_, index) => block[ENTRIES + 2 * index + offset]);
}
