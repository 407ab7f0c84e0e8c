import type { Aggregate, Run } from './aggregate.js';

/** A run that can hold up to `capacity` rows, and starts out that long. */
export function createRun(stride: number, capacity: number): Run {
  return { rows: new Float64Array(), start: 0, stride, length: capacity, recordAts: new Int32Array(capacity) };
}

export interface SummaryPart {
  readonly aggregate: Aggregate;
  /** Where its operands lie in an input row. */
  readonly operandOffsets: readonly number[];
  /** Where its result goes. */
  readonly resultOffset: number;
}

/** Several aggregates, with their states side by side, handled as one. */
export class Summary {
  readonly width: number;
  readonly #parts: readonly (SummaryPart & { readonly stateOffset: number })[];
  readonly #single = createRun(0, 1);

  constructor(parts: readonly SummaryPart[]) {
    let width = 0;
    this.#parts = parts.map(({ aggregate, operandOffsets, resultOffset }) => {
      const stateOffset = width;
      width += aggregate.width;
      return { aggregate, operandOffsets, resultOffset, stateOffset };
    });
    this.width = width;
  }

  empty(state: Float64Array, at: number): void {
    for (const { aggregate, stateOffset } of this.#parts) aggregate.empty(state, at + stateOffset);
  }

  /** Adds each row of a run to the state `stateAt` into its record. */
  addRun(records: Float64Array, stateAt: number, run: Run): void {
    for (const { aggregate, stateOffset, operandOffsets } of this.#parts) {
      aggregate.add(records, stateAt + stateOffset, run, operandOffsets[0], operandOffsets[operandOffsets.length - 1]);
    }
  }

  addRow(state: Float64Array, at: number, rows: Float64Array, rowAt: number): void {
    this.#single.rows = rows;
    this.#single.start = rowAt;
    this.addRun(state, at, this.#single);
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    for (const { aggregate, stateOffset } of this.#parts) {
      aggregate.merge(earlier, earlierAt + stateOffset, later, laterAt + stateOffset);
    }
  }

  results(state: Float64Array, at: number, into: Float64Array, intoAt: number): void {
    for (const { aggregate, stateOffset, resultOffset } of this.#parts) {
      into[intoAt + resultOffset] = aggregate.result(state, at + stateOffset);
    }
  }
}
