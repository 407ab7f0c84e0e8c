import { copyValues } from '../state/memory.js';
import type { Aggregate, Run } from './aggregate.js';

/** A run that can hold up to `capacity` rows, and starts out that long. */
export function createRun(stride: number, capacity: number): Run {
  return { rows: new Float64Array(), start: 0, stride, length: capacity, recordAts: new Int32Array(capacity) };
}

export interface SummaryPart {
  readonly aggregate: Aggregate;
  /** Where its operands lie in an input row. */
  readonly operandOffsets: readonly number[];
  /** Where its result goes, if it is wanted. */
  readonly resultOffset?: number | undefined;
}

type PlacedPart = SummaryPart & { readonly stateOffset: number };

/**
 * Several aggregates, with their states side by side, handled as one. The fixed states come first, and can be copied.
 * The growing ones own memory elsewhere, and so can only be moved, merged and released.
 */
export class Summary {
  readonly width: number;
  readonly fixedWidth: number;
  readonly #parts: readonly PlacedPart[];
  /** One part for each state, since some share theirs. */
  readonly #states: PlacedPart[] = [];
  readonly #fixed: readonly PlacedPart[];
  readonly #growing: readonly PlacedPart[];
  readonly #single = createRun(0, 1);

  constructor(parts: readonly SummaryPart[]) {
    const isGrowing = ({ aggregate }: SummaryPart): boolean => aggregate.release !== undefined;
    const offsets = new Map<SummaryPart, number>();
    let width = 0;
    for (const part of parts.toSorted((left, right) => Number(isGrowing(left)) - Number(isGrowing(right)))) {
      const shared = this.#states.find((other) => sharesState(part, other));
      offsets.set(part, shared?.stateOffset ?? width);
      if (shared !== undefined) continue;
      this.#states.push(placed(part, width));
      width += part.aggregate.width;
    }
    this.#parts = parts.map((part) => placed(part, offsets.get(part) as number));
    this.#fixed = this.#states.filter((part) => !isGrowing(part));
    this.#growing = this.#states.filter(isGrowing);
    this.width = width;
    this.fixedWidth = this.#growing[0]?.stateOffset ?? width;
  }

  /** Whether any growing state may hold something. */
  get hasGrown(): boolean {
    return this.#growing.some(({ aggregate }) => !aggregate.isUnused);
  }

  /** Where the state of the part at this place in the list lies. */
  offsetOf(part: number): number {
    return this.#parts[part].stateOffset;
  }

  /** For fields that hold no state yet, or whose state has been moved. */
  empty(state: Float64Array, at: number): void {
    for (const { aggregate, stateOffset } of this.#states) aggregate.empty(state, at + stateOffset);
  }

  emptyFixed(state: Float64Array, at: number): void {
    for (const { aggregate, stateOffset } of this.#fixed) aggregate.empty(state, at + stateOffset);
  }

  /** Leaves the growing states empty. */
  release(state: Float64Array, at: number): void {
    for (const { aggregate, stateOffset } of this.#growing) {
      aggregate.release?.(state, at + stateOffset);
      aggregate.empty(state, at + stateOffset);
    }
  }

  condense(state: Float64Array, at: number): void {
    for (const { aggregate, stateOffset } of this.#growing) aggregate.condense?.(state, at + stateOffset);
  }

  /** Adds each row of a run to the state `stateAt` into its record. */
  addRun(records: Float64Array, stateAt: number, run: Run): void {
    for (const { aggregate, stateOffset, operandOffsets } of this.#states) {
      aggregate.add(records, stateAt + stateOffset, run, operandOffsets[0], operandOffsets[operandOffsets.length - 1]);
    }
  }

  addRow(state: Float64Array, at: number, rows: Float64Array, rowAt: number): void {
    this.#single.rows = rows;
    this.#single.start = rowAt;
    this.addRun(state, at, this.#single);
  }

  merge(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    mergeParts(this.#states, earlier, earlierAt, later, laterAt);
  }

  mergeFixed(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    mergeParts(this.#fixed, earlier, earlierAt, later, laterAt);
  }

  mergeGrowing(earlier: Float64Array, earlierAt: number, later: Float64Array, laterAt: number): void {
    mergeParts(this.#growing, earlier, earlierAt, later, laterAt);
  }

  copyFixed(into: Float64Array, intoAt: number, from: Float64Array, fromAt: number): void {
    copyValues(into, intoAt, from, fromAt, this.fixedWidth);
  }

  results(state: Float64Array, at: number, into: Float64Array, intoAt: number): void {
    for (const { aggregate, stateOffset, resultOffset } of this.#parts) {
      if (resultOffset !== undefined) into[intoAt + resultOffset] = aggregate.result(state, at + stateOffset);
    }
  }
}

/** Spelt out, since a spread would give the parts many hidden classes and slow every loop over them. */
function placed({ aggregate, operandOffsets, resultOffset }: SummaryPart, stateOffset: number): PlacedPart {
  return { aggregate, operandOffsets, resultOffset, stateOffset };
}

function sharesState({ aggregate: { sharesAs }, operandOffsets }: SummaryPart, other: SummaryPart): boolean {
  return (
    sharesAs !== undefined && sharesAs === other.aggregate.sharesAs && `${operandOffsets}` === `${other.operandOffsets}`
  );
}

function mergeParts(
  parts: readonly PlacedPart[],
  earlier: Float64Array,
  earlierAt: number,
  later: Float64Array,
  laterAt: number,
): void {
  for (const { aggregate, stateOffset } of parts)
    aggregate.merge(earlier, earlierAt + stateOffset, later, laterAt + stateOffset);
}
