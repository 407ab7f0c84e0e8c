/**
 * The commonest values, by the method of Misra and Gries (1982) in its mergeable form (Agarwal and others, 2012): when there
 * are too many counts, all are cut by the same amount. Each is then low by at most the sum of the cuts, which is at most the
 * total divided by the counts kept. Memory: 16 bytes for each of twice that many.
 */
import type { Encoded } from '../aggregates/aggregate.js';
import { type Estimate, exactly, widened } from '../estimates/estimate.js';
import { NULL, type Type } from '../values.js';
import { addToBin, binCount, FIRST_OWN_FIELD, listBins, openBins, rebin } from './bins.js';
import { areCounts, Synopsis, type SynopsisContext } from './synopsis.js';

const CUT = FIRST_OWN_FIELD;
export const COUNTS_KEPT = 256;

export class HeavyHitters extends Synopsis {
  constructor(
    context: SynopsisContext,
    type: Type,
    readonly shown: number,
  ) {
    super(context, type);
  }

  addValue(state: Float64Array, at: number, value: number, copies: number): void {
    const { blocks } = this.context;
    const bins = addToBin(blocks, state, at, value + 0, copies);
    if (binCount(bins) <= 2 * COUNTS_KEPT) return;
    const cut = listBins(bins).counts.sort((left, right) => right - left)[COUNTS_KEPT];
    rebin(blocks, state, at, (key) => key, cut)[CUT] += cut;
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    const other = this.context.blocks.get(later, laterAt);
    const { keys, counts } = listBins(other);
    this.#mergeCounts(earlier, earlierAt, keys, counts, other?.[CUT] ?? 0);
  }

  /** A list of `{value, count}`. Where a count may be low, `high` is the most that it can be. */
  estimate(state: Float64Array, at: number): Estimate {
    const { blocks, texts } = this.context;
    const bins = blocks.get(state, at);
    if (bins === undefined) return exactly(NULL);
    const { keys, counts } = listBins(bins);
    const cut = bins[CUT];
    // With no window this runs at every reading, so the few that are shown are picked without sorting them all.
    const top: { value: number | string; count: number }[] = [];
    for (let index = 0; index < keys.length; index++) {
      const [value, count] = [texts.decode(keys[index], this.type) as number | string, counts[index]];
      let place = top.length;
      while (place > 0 && (count - top[place - 1].count || (value < top[place - 1].value ? 1 : -1)) > 0) place--;
      if (place === this.shown) continue;
      top.splice(place, 0, { value, count });
      if (top.length > this.shown) top.pop();
    }
    const items = cut === 0 ? top : top.map((item) => ({ ...item, high: item.count + cut }));
    const list = exactly(texts.intern(JSON.stringify(items)));
    return cut === 0 ? list : widened(list, 'misra-gries', Infinity, Infinity);
  }

  encode(state: Float64Array, at: number): Encoded {
    const bins = this.context.blocks.get(state, at);
    const { keys, counts } = listBins(bins);
    return { values: this.encodeValues(keys), counts, cut: bins?.[CUT] ?? 0 };
  }

  mergeEncoded(state: Float64Array, at: number, { values, counts, cut }: Encoded): boolean {
    const keys = this.decodeValues(values);
    if (keys === undefined || !areCounts(counts, keys.length) || !(cut === 0 || areCounts([cut], 1))) return false;
    this.#mergeCounts(state, at, keys, counts, cut as number);
    return true;
  }

  #mergeCounts(state: Float64Array, at: number, keys: readonly number[], counts: readonly number[], cut: number): void {
    for (const [index, key] of keys.entries()) this.addValue(state, at, key, counts[index]);
    if (cut > 0) openBins(this.context.blocks, state, at)[CUT] += cut;
  }
}
