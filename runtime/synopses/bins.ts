/**
 * A count for each of some keys, in a block. Most of it is in order of key, and new keys wait at the end until it is full,
 * so that adding one is amortised O(log n) however large it grows.
 */
import type { Blocks } from '../state/blocks.js';

// The header. The last three fields are the owner's. Each key and its count follow.
const LENGTH = 0;
const SORTED = 1;
export const TOTAL = 2;
export const FIRST_OWN_FIELD = 3;
export const HEADER_WIDTH = 6;

const FIRST_BLOCK_LENGTH = 16;
/** Up to this many keys, moving the later ones along is quicker than sorting. */
const KEPT_SORTED_MAX = 4096;

export function openBins(blocks: Blocks, state: Float64Array, at: number): Float64Array {
  return blocks.get(state, at) ?? blocks.resize(state, at, FIRST_BLOCK_LENGTH);
}

/** At least the number of distinct keys, and just that after `sortBins`. */
export function binCount(bins: Float64Array): number {
  return bins[LENGTH];
}

export function keyAt(bins: Float64Array, index: number): number {
  return bins[HEADER_WIDTH + 2 * index];
}

export function countAt(bins: Float64Array, index: number): number {
  return bins[HEADER_WIDTH + 2 * index + 1];
}

/** Returns the block, which may be a new one. */
export function addToBin(blocks: Blocks, state: Float64Array, at: number, key: number, count: number): Float64Array {
  let bins = openBins(blocks, state, at);
  if (HEADER_WIDTH + 2 * bins[LENGTH] === bins.length) {
    sortBins(bins);
    if (HEADER_WIDTH + 2 * bins[LENGTH] > 0.875 * bins.length) bins = blocks.grow(state, at, 2);
  }
  bins[TOTAL] += count;
  let index = search(bins, key);
  if (index < bins[SORTED] && keyAt(bins, index) === key) {
    bins[HEADER_WIDTH + 2 * index + 1] += count;
    return bins;
  }
  if (bins[SORTED] === bins[LENGTH] && bins[LENGTH] < KEPT_SORTED_MAX) {
    bins.copyWithin(HEADER_WIDTH + 2 * index + 2, HEADER_WIDTH + 2 * index, HEADER_WIDTH + 2 * bins[SORTED]++);
  } else {
    index = bins[LENGTH];
  }
  bins[LENGTH]++;
  put(bins, index, key, count);
  return bins;
}

/** Brings the waiting keys into order. */
export function sortBins(bins: Float64Array): void {
  const waiting = bins.slice(HEADER_WIDTH + 2 * bins[SORTED], HEADER_WIDTH + 2 * bins[LENGTH]);
  if (waiting.length === 0) return;
  const keys = new Float64Array(waiting.length / 2).map((_, index) => waiting[2 * index]).sort();
  const fresh = keys.filter((key, index) => key !== keys[index - 1]);
  let old = bins[SORTED] - 1;
  bins[LENGTH] = bins[SORTED] += fresh.length;
  for (let next = fresh.length - 1; next >= 0; next--) {
    for (; old >= 0 && keyAt(bins, old) > fresh[next]; old--)
      put(bins, old + next + 1, keyAt(bins, old), countAt(bins, old));
    put(bins, old + next + 1, fresh[next], 0);
  }
  for (let at = 0; at < waiting.length; at += 2)
    bins[HEADER_WIDTH + 2 * search(bins, waiting[at]) + 1] += waiting[at + 1];
}

/** Changes each key by a function that keeps their order, and lowers each count. Bins that meet merge, and empty ones go. */
export function rebin(
  blocks: Blocks,
  state: Float64Array,
  at: number,
  keyOf: (key: number) => number,
  cut = 0,
): Float64Array {
  const bins = openBins(blocks, state, at);
  sortBins(bins);
  let length = 0;
  for (let index = 0; index < bins[LENGTH]; index++) {
    const [key, count] = [keyOf(keyAt(bins, index)), countAt(bins, index) - cut];
    if (count <= 0) continue;
    if (length > 0 && keyAt(bins, length - 1) === key) put(bins, length - 1, key, countAt(bins, length - 1) + count);
    else put(bins, length++, key, count);
  }
  bins[LENGTH] = bins[SORTED] = length;
  bins.fill(0, HEADER_WIDTH + 2 * length);
  const enough = FIRST_BLOCK_LENGTH + 2 * length;
  return bins.length > 2 * enough ? blocks.resize(state, at, enough) : bins;
}

/** In order of key. */
export function listBins(bins: Float64Array | undefined): { keys: number[]; counts: number[] } {
  if (bins === undefined) return { keys: [], counts: [] };
  sortBins(bins);
  const list = (read: typeof keyAt): number[] => Array.from({ length: bins[LENGTH] }, (_, index) => read(bins, index));
  return { keys: list(keyAt), counts: list(countAt) };
}

function put(bins: Float64Array, index: number, key: number, count: number): void {
  bins[HEADER_WIDTH + 2 * index] = key;
  bins[HEADER_WIDTH + 2 * index + 1] = count;
}

/** The first of the sorted keys that is not below this one. */
function search(bins: Float64Array, key: number): number {
  let [low, high] = [0, bins[SORTED] | 0];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyAt(bins, middle) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}
