/**
 * Distinct counts: exact at first, and then a HyperLogLog (Flajolet and others, 2007) of 4,096 registers, whose typical error
 * is 1.6%. It is read by Ertl's estimator (2017), which needs no table of corrections. Memory: 4.5 KB.
 */
import type { Encoded } from '../aggregates/aggregate.js';
import { type Estimate, exactly, widened } from '../estimates/estimate.js';
import type { Type } from '../values.js';
import { addToBin, binCount, FIRST_OWN_FIELD, HEADER_WIDTH, keyAt, listBins, sortBins } from './bins.js';
import { hashOf } from './hash.js';
import { Synopsis, type SynopsisContext } from './synopsis.js';

const INDEX_BITS = 12;
const REGISTERS = 2 ** INDEX_BITS;
const RANK_MAX = 33;
/** Eight registers of six bits fit in a double. */
const PLACE_VALUES = Float64Array.from({ length: 8 }, (_, place) => 64 ** place);

// A sketch has the header of bins, then how many registers hold each rank, and then the registers.
const IS_SKETCH = FIRST_OWN_FIELD;
const BY_RANK = HEADER_WIDTH;
const PACKED = BY_RANK + RANK_MAX + 1;
export const SKETCH_LENGTH: number = PACKED + REGISTERS / PLACE_VALUES.length;

/** So many values take as much room as the sketch. */
const EXACT_MIN = 256;
const RISK = 0.01;
/** 2.8 standard errors, a little more than the risk calls for, since the estimate is not quite normal. */
const MARGIN = (2.8 * 1.04) / Math.sqrt(REGISTERS);

function register(sketch: Float64Array, index: number): number {
  return Math.floor(sketch[PACKED + (index >> 3)] / PLACE_VALUES[index & 7]) % 64;
}

function raise(sketch: Float64Array, index: number, rank: number): void {
  const old = register(sketch, index);
  if (rank <= old) return;
  sketch[PACKED + (index >> 3)] += (rank - old) * PLACE_VALUES[index & 7];
  sketch[BY_RANK + old]--;
  sketch[BY_RANK + rank]++;
}

function cardinalityOf(sketch: Float64Array): number {
  let sum = 0;
  for (let rank = RANK_MAX; rank > 0; rank--) sum = (sum + sketch[BY_RANK + rank]) / 2;
  let power = sketch[BY_RANK] / REGISTERS;
  if (power === 1) return 0;
  sum += REGISTERS * power;
  for (let weight = 1; power > 1e-9; weight *= 2) {
    power *= power;
    sum += REGISTERS * power * weight;
  }
  return REGISTERS ** 2 / (2 * Math.LN2 * sum);
}

export class Distinct extends Synopsis {
  /** It is exact up to `exactMax` values if memory allows, and in any case for as long as that is smaller. */
  constructor(
    context: SynopsisContext,
    type: Type,
    readonly exactMax: number,
  ) {
    super(context, type);
  }

  addValue(state: Float64Array, at: number, value: number): void {
    const block = this.context.blocks.get(state, at);
    if (block?.[IS_SKETCH] === 1) {
      this.#note(block, value);
      return;
    }
    addToBin(this.context.blocks, state, at, value + 0, 1);
    this.condense(state, at);
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    const other = this.context.blocks.get(later, laterAt);
    if (other === undefined) return;
    if (other[IS_SKETCH] === 1) this.#mergeRegisters(earlier, earlierAt, (index) => register(other, index));
    else for (let index = 0; index < binCount(other); index++) this.addValue(earlier, earlierAt, keyAt(other, index));
  }

  condense(state: Float64Array, at: number): void {
    const block = this.context.blocks.get(state, at);
    const exactMax = Math.max(EXACT_MIN, Math.min(this.exactMax, this.context.precision.exactMax));
    if (block !== undefined && binCount(block) > exactMax) this.#sketch(state, at);
  }

  estimate(state: Float64Array, at: number): Estimate {
    const block = this.context.blocks.get(state, at);
    if (block === undefined) return exactly(0);
    if (block[IS_SKETCH] === 0) {
      sortBins(block);
      return exactly(binCount(block));
    }
    const count = Math.round(cardinalityOf(block));
    const [low, high] = [Math.floor(count / (1 + MARGIN)), Math.ceil(count / (1 - MARGIN))];
    return widened(exactly(count), 'hyperloglog', count - low, high - count, RISK);
  }

  encode(state: Float64Array, at: number): Encoded {
    const block = this.context.blocks.get(state, at);
    if (block?.[IS_SKETCH] !== 1) return { values: this.encodeValues(listBins(block).keys) };
    return { registers: Uint8Array.from({ length: REGISTERS }, (_, index) => register(block, index)) };
  }

  mergeEncoded(state: Float64Array, at: number, { values, registers }: Encoded): boolean {
    if (
      registers instanceof Uint8Array &&
      registers.length === REGISTERS &&
      registers.every((rank) => rank <= RANK_MAX)
    ) {
      this.#mergeRegisters(state, at, (index) => registers[index]);
      return true;
    }
    const decoded = this.decodeValues(values);
    for (const value of decoded ?? []) this.addValue(state, at, value);
    return decoded !== undefined;
  }

  #mergeRegisters(state: Float64Array, at: number, rankAt: (index: number) => number): void {
    const sketch = this.#sketch(state, at);
    for (let index = 0; index < REGISTERS; index++) raise(sketch, index, rankAt(index));
  }

  /** Text is hashed by its characters, since another gateway has other handles. */
  #note(sketch: Float64Array, value: number): void {
    const hashed = this.type === 'TEXT' ? this.context.texts.text(value) : value + 0;
    raise(sketch, hashOf(hashed, 1) >>> (32 - INDEX_BITS), Math.clz32(hashOf(hashed, 2)) + 1);
  }

  #sketch(state: Float64Array, at: number): Float64Array {
    const { blocks } = this.context;
    const bins = blocks.get(state, at);
    if (bins?.[IS_SKETCH] === 1) return bins;
    blocks.release(state, at);
    const sketch = blocks.resize(state, at, SKETCH_LENGTH);
    sketch[IS_SKETCH] = 1;
    sketch[BY_RANK] = REGISTERS;
    for (let index = 0; bins !== undefined && index < binCount(bins); index++) this.#note(sketch, keyAt(bins, index));
    return sketch;
  }
}
