import { compileExpression, type Evaluate } from '../expressions/evaluate.js';
import type { Functions } from '../functions/registry.js';
import type { Query } from '../planning/query.js';
import { Publisher, type Result } from '../results.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Pane } from './pane.js';
import type { SteppedShape } from './shape.js';
import { Summaries } from './summaries.js';

/** A merged pane keeps so many values exactly, and past that a synopsis of at most so many bins. */
const PRECISION = { exactMax: 128, binsMax: 1024 };

export interface Merged {
  readonly pane: Pane;
  /** Its time has stretches whose readings are in none of the panes. */
  readonly hasHoles: boolean;
}

/**
 * Merges a query's panes and makes results of them, with no engine. It never lets go of a text that it has seen, so it
 * is for one job of work and not to keep.
 */
export class Combiner {
  #result: Result | undefined;
  readonly #summaries: Summaries;
  readonly #whole: Float64Array;
  readonly #fresh: Float64Array;
  readonly #projections: readonly (readonly Evaluate[])[];
  readonly #publisher: Publisher;

  constructor(
    query: Query,
    readonly shape: SteppedShape,
    functions: Functions,
  ) {
    const summaries = new Summaries(shape.panes, functions, PRECISION);
    const { pools, estimator } = summaries;
    this.#summaries = summaries;
    [this.#whole, this.#fresh] = [0, 1].map(() => new Float64Array(estimator.summary.width));
    this.#projections = shape.projections.map((step) =>
      step.expressions.map((expression) => compileExpression(expression, summaries.contextOf(step))),
    );
    const onResult = (result: Result): void => {
      this.#result = result;
    };
    this.#publisher = new Publisher(query, { pools, functions, engineName: '', onResult });
  }

  /** Takes one group's panes in order of time. Each reading counts once, though windows overlap. Undefined if any is malformed. */
  merge(panes: readonly Pane[]): Merged | undefined {
    const { rangeMs, slideMs } = this.shape.panes.steps;
    const { estimator } = this.#summaries;
    let [endMs, doubts, hasHoles] = [-Infinity, 0, rangeMs < slideMs && panes.length > 1];
    this.#empty();
    for (const { plan, start, end, states, fresh, doubts: own = 0 } of panes) {
      if (plan !== this.shape.panes.fingerprint || !(end > endMs)) return undefined;
      if (!estimator.mergeEncoded(this.#whole, 0, start < endMs ? fresh : states)) return undefined;
      if (rangeMs > slideMs && !estimator.mergeEncoded(this.#fresh, 0, fresh)) return undefined;
      // Without a filter, a window that is missing had no readings.
      hasHoles ||= this.shape.isFiltered && endMs > -Infinity && start + Math.max(0, rangeMs - slideMs) > endMs;
      [endMs, doubts] = [end, doubts | own];
    }
    const states = estimator.encode(this.#whole, 0);
    const fresh = rangeMs > slideMs ? estimator.encode(this.#fresh, 0) : undefined;
    return { pane: { ...panes[0], end: endMs, states, fresh, doubts: doubts || undefined }, hasHoles };
  }

  /** What the query would have said of so wide a window, but for any filter. The pane must be one that `merge` gave. */
  resultOf(pane: Pane): Result {
    const { start, end } = pane;
    let row = new Float64Array(HEADER_WIDTH + this.shape.panes.names.length);
    [row[TIME], row[COUNT]] = [end, 1];
    this.#summaries.writeRow(pane, row, HEADER_WIDTH);
    for (const columns of this.#projections)
      row = Float64Array.of(...row.subarray(0, HEADER_WIDTH), ...columns.map((evaluate) => evaluate(row, 0)));
    this.#publisher.push(row, 0, row.length);
    return { ...(this.#result as Result), window: { start, end } };
  }

  #empty(): void {
    const { summary } = this.#summaries.estimator;
    for (const state of [this.#whole, this.#fresh]) {
      summary.release(state, 0);
      summary.empty(state, 0);
    }
  }
}
