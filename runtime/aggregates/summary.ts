import type { Aggregate } from './aggregate.js';

export interface SummaryPart {
  readonly aggregate: Aggregate;
  /** Where its operand lies in an input row. */
  readonly operandOffset: number;
}

/** All the aggregates of one query, with their states side by side, handled as one. */
export class Summary {
  readonly width: number;
  readonly resultCount: number;
  readonly #parts: readonly (SummaryPart & { readonly stateOffset: number })[];

  constructor(parts: readonly SummaryPart[]) {
    let width = 0;
    this.#parts = parts.map(({ aggregate, operandOffset }) => {
      const stateOffset = width;
      width += aggregate.width;
      return { aggregate, operandOffset, stateOffset };
    });
    this.width = width;
    this.resultCount = parts.length;
  }

  empty(state: Float64Array, at: number): void {
    for (const { aggregate, stateOffset } of this.#parts) aggregate.empty(state, at + stateOffset);
  }

  add(state: Float64Array, at: number, rows: Float64Array, rowAt: number, copies: number): void {
    for (let copy = 0; copy < copies; copy++) {
      for (const { aggregate, stateOffset, operandOffset } of this.#parts) {
        aggregate.add(state, at + stateOffset, rows, rowAt + operandOffset);
      }
    }
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    for (const { aggregate, stateOffset } of this.#parts) {
      aggregate.merge(earlier, earlierAt + stateOffset, later, laterAt + stateOffset);
    }
  }

  /** Writes `resultCount` values. */
  results(state: Float64Array, at: number, into: Float64Array, intoAt: number): void {
    for (let index = 0; index < this.#parts.length; index++) {
      const { aggregate, stateOffset } = this.#parts[index];
      into[intoAt + index] = aggregate.result(state, at + stateOffset);
    }
  }
}
