/**
 * Quantiles: exact at first, and then a DDSketch (Masson, Rim and Lee, 2019), which counts values in bins whose edges grow by
 * a fixed factor. Past `BINS_MAX` every two bins become one (Epicoco and others, 2020), so that the guarantee loosens
 * evenly and still holds at every rank. Memory: 16 bytes a bin.
 */
import type { Encoded } from '../aggregates/aggregate.js';
import { type Estimate, exactly, widened } from '../estimates/estimate.js';
import { finiteOrNull, NULL, type Type } from '../values.js';
import {
  addToBin,
  binCount,
  countAt,
  FIRST_OWN_FIELD,
  keyAt,
  listBins,
  openBins,
  rebin,
  sortBins,
  TOTAL,
} from './bins.js';
import { areCounts, Synopsis, type SynopsisContext } from './synopsis.js';

/** 0 while the keys are the values themselves. Each level after 1 has half as many bins. */
const LEVEL = FIRST_OWN_FIELD;
const LEAST = FIRST_OWN_FIELD + 1;
const GREATEST = FIRST_OWN_FIELD + 2;

/** A bin at level 1 spans 1%, so its middle is within 0.5% of all that it holds. */
export const LOG_GROWTH: number = Math.log(1.01);
export const BINS_MAX = 4096;
const LEVEL_MAX = 8;
/** Lifts the number of every bin above 0, so that a key's sign can be its values'. */
const BIAS = 2 ** 17;

function widthOf(level: number): number {
  return LOG_GROWTH * 2 ** (level - 1);
}

/** A key of one level as that of a later one. */
function rekey(key: number, from: number, to: number): number {
  if (from === to || key === 0) return key;
  const finest = from === 0 ? Math.ceil(Math.log(Math.abs(key)) / LOG_GROWTH) : Math.abs(key) - BIAS;
  return Math.sign(key) * (BIAS + Math.ceil(finest / 2 ** (to - Math.max(1, from))));
}

export class Quantile extends Synopsis {
  readonly sharesAs: string;

  /** It is exact up to `exactMax` distinct values, if memory allows. */
  constructor(
    context: SynopsisContext,
    type: Type,
    readonly fraction: number,
    readonly exactMax: number,
  ) {
    super(context, type);
    this.sharesAs = `quantile ${exactMax}`;
  }

  addValue(state: Float64Array, at: number, value: number, copies: number): void {
    const bins = this.#stretch(state, at, value, value);
    addToBin(this.context.blocks, state, at, rekey(value + 0, 0, bins[LEVEL]), copies);
    this.condense(state, at);
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    const other = this.context.blocks.get(later, laterAt);
    if (other === undefined) return;
    const level = this.#admit(earlier, earlierAt, other[LEVEL], other[LEAST], other[GREATEST]);
    for (let index = 0; index < binCount(other); index++)
      addToBin(
        this.context.blocks,
        earlier,
        earlierAt,
        rekey(keyAt(other, index), other[LEVEL], level),
        countAt(other, index),
      );
    this.condense(earlier, earlierAt);
  }

  condense(state: Float64Array, at: number): void {
    const exactMax = Math.min(this.exactMax, this.context.precision.exactMax);
    const { binsMax = BINS_MAX } = this.context.precision;
    let bins = this.context.blocks.get(state, at);
    while (bins !== undefined && bins[LEVEL] < LEVEL_MAX && binCount(bins) > (bins[LEVEL] === 0 ? exactMax : binsMax))
      bins = this.#raise(state, at, bins[LEVEL] + 1);
  }

  countOf(state: Float64Array, at: number): number {
    return this.context.blocks.get(state, at)?.[TOTAL] ?? 0;
  }

  /** The bounds also allow for the wanted rank lying so far below or above where it seems to. */
  estimate(state: Float64Array, at: number, ranksBelow = 0, ranksAbove = 0): Estimate {
    const bins = this.context.blocks.get(state, at);
    if (bins === undefined) return exactly(NULL);
    sortBins(bins);
    const rank = this.fraction * (bins[TOTAL] - 1);
    const value = finiteOrNull(interpolate(bins, rank, 0));
    if (bins[LEVEL] === 0 && ranksBelow + ranksAbove === 0) return exactly(value);
    const [low, high] = [interpolate(bins, rank - ranksBelow, -1), interpolate(bins, rank + ranksAbove, 1)];
    const estimate = { ...exactly(value), low, high };
    return bins[LEVEL] === 0 ? estimate : widened(estimate, 'ddsketch', 0, 0);
  }

  encode(state: Float64Array, at: number): Encoded {
    const bins = this.context.blocks.get(state, at);
    const [level = 0, least = 0, greatest = 0] = bins?.subarray(LEVEL, GREATEST + 1) ?? [];
    return { level, least, greatest, ...listBins(bins) };
  }

  mergeEncoded(state: Float64Array, at: number, { level, least, greatest, keys, counts }: Encoded): boolean {
    const [from, ...extent] = this.decodeValues([level, least, greatest]) ?? [];
    const values = this.decodeValues(keys);
    if (!Number.isInteger(from) || from < 0 || from > LEVEL_MAX || !values || !areCounts(counts, values.length))
      return false;
    if (from > 0 && !values.every((key) => Number.isInteger(key) && Math.abs(key) < 2 * BIAS)) return false;
    if (extent[0] > extent[1]) return false;
    if (values.length === 0) return true;
    const to = this.#admit(state, at, from, extent[0], extent[1]);
    for (const [index, key] of values.entries())
      addToBin(this.context.blocks, state, at, rekey(key, from, to), counts[index]);
    this.condense(state, at);
    return true;
  }

  /** Gets a state ready for the bins of another, and returns the level that they then have in common. */
  #admit(state: Float64Array, at: number, level: number, least: number, greatest: number): number {
    const own = this.#stretch(state, at, least, greatest)[LEVEL];
    return own < level ? this.#raise(state, at, level)[LEVEL] : own;
  }

  #stretch(state: Float64Array, at: number, least: number, greatest: number): Float64Array {
    const bins = openBins(this.context.blocks, state, at);
    if (bins[TOTAL] === 0 || least < bins[LEAST]) bins[LEAST] = least;
    if (bins[TOTAL] === 0 || greatest > bins[GREATEST]) bins[GREATEST] = greatest;
    return bins;
  }

  #raise(state: Float64Array, at: number, level: number): Float64Array {
    const from = openBins(this.context.blocks, state, at)[LEVEL];
    const bins = rebin(this.context.blocks, state, at, (key) => rekey(key, from, level));
    bins[LEVEL] = level;
    return bins;
  }
}

/** Between the values at the ranks on either side, each taken at the low end of its bin (-1), its middle (0) or its high end (1). */
function interpolate(bins: Float64Array, wanted: number, end: -1 | 0 | 1): number {
  const rank = Math.max(0, Math.min(bins[TOTAL] - 1, wanted));
  let index = 0;
  let through = countAt(bins, 0);
  while (through <= Math.floor(rank)) through += countAt(bins, ++index);
  const below = valueIn(bins, keyAt(bins, index), end);
  const above = through > Math.ceil(rank) ? below : valueIn(bins, keyAt(bins, index + 1), end);
  return below + (above - below) * (rank - Math.floor(rank));
}

function valueIn(bins: Float64Array, key: number, end: -1 | 0 | 1): number {
  if (bins[LEVEL] === 0 || key === 0) return key;
  const width = widthOf(bins[LEVEL]);
  // The ends lie a hair outside the bin, since a logarithm may have rounded a value into it.
  const size = Math.exp(width * (Math.abs(key) - BIAS - 0.5 + 0.500001 * end * Math.sign(key)));
  return Math.max(bins[LEAST], Math.min(bins[GREATEST], Math.sign(key) * size));
}

/** For a reader with no sketch of its own: each bin of an encoded state as the value that stands for it, and its count. */
export function weightedValuesOf(encoded: Encoded): [value: number, count: number][] {
  const { level, least, greatest, keys, counts } = encoded as Record<'level' | 'least' | 'greatest', number> &
    Record<'keys' | 'counts', number[]>;
  const header = new Float64Array(GREATEST + 1);
  header.set([level, least, greatest], LEVEL);
  return keys.map((key, index) => [valueIn(header, key, 0), counts[index]]);
}

/** The most by which such a value differs from one that it stands for, as a share of that. */
export function relativeErrorOf({ level }: Encoded): number {
  return level === 0 ? 0 : Math.expm1(widthOf(level as number) / 2);
}
