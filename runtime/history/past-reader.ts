import type { Pools } from '../pools.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import { readBlock } from './block.js';
import type { FetchBlocks, Past, Period } from './keeper.js';

/** Goes through a stream's past in time order. Memory: one block. */
export class PastReader {
  /** Blocks that turned out to be damaged or gone. */
  lostCount = 0;
  /** Every reading up to this time has been read. */
  throughMs: number;
  readonly #past: Past;
  readonly #blocks: Iterator<Uint8Array | undefined>;

  constructor(past: Past, fetch: FetchBlocks) {
    this.throughMs = past.firstMs - 1;
    this.#past = past;
    this.#blocks = (function* () {
      yield* fetch(past.blocks);
      yield past.latest;
    })();
  }

  /** The rows of the next block that has any; undefined at the end. */
  next(pools: Pools): Float64Array | undefined {
    const { columns, periods } = this.#past;
    const stride = HEADER_WIDTH + columns.length;
    for (let block = this.#blocks.next(); !block.done; block = this.#blocks.next()) {
      if (block.value === undefined) {
        this.lostCount++;
        continue;
      }
      const rows = rowsWithin(readBlock(block.value, pools, columns).rows, stride, periods);
      if (rows.length === 0) continue;
      this.throughMs = rows[rows.length - stride + TIME] - 1;
      return rows;
    }
    this.throughMs = Infinity;
    return undefined;
  }
}

/** Moves the rows that lie in some periods to the front of their array, and returns that part of it. */
export function rowsWithin(rows: Float64Array, stride: number, periods: readonly Period[]): Float64Array {
  let [at, end] = [0, 0];
  for (const { fromMs, throughMs } of periods) {
    while (at < rows.length && rows[at + TIME] < fromMs) at += stride;
    const start = at;
    while (at < rows.length && rows[at + TIME] <= throughMs) at += stride;
    if (start > end) rows.copyWithin(end, start, at);
    end += at - start;
  }
  return rows.subarray(0, end);
}
