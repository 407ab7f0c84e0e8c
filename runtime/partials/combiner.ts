import { aggregateContext, placed } from '../aggregates/calls.js';
import { Estimator } from '../aggregates/estimator.js';
import { METHODS, OVERFLOW, widened } from '../estimates/estimate.js';
import { compileExpression, type Evaluate } from '../expressions/evaluate.js';
import type { Functions } from '../functions/registry.js';
import { mayEstimate } from '../planning/origins.js';
import type { Plan } from '../planning/plan.js';
import type { Query } from '../planning/query.js';
import { Pools } from '../pools.js';
import { Publisher, type Result } from '../results.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { Account } from '../state/memory.js';
import type { Pane } from './pane.js';
import type { SteppedShape } from './shape.js';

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
  readonly #pools: Pools;
  readonly #estimator: Estimator;
  readonly #whole: Float64Array;
  readonly #fresh: Float64Array;
  readonly #projections: readonly (readonly Evaluate[])[];
  readonly #publisher: Publisher;

  constructor(
    query: Query,
    readonly shape: SteppedShape,
    functions: Functions,
  ) {
    const account = new Account();
    const pools = new Pools(account.budget);
    const contextOf = ({ inputs: [input] }: Plan) => ({
      account,
      functions,
      texts: pools.texts,
      estimates: pools.estimates,
      mayEstimate: input.names.map((_, column) => mayEstimate(input, column)),
    });
    const context = { ...aggregateContext(contextOf(shape.panes)), precision: PRECISION };
    this.#pools = pools;
    this.#estimator = new Estimator(placed(shape.panes.calls), context, { mayBlur: false });
    [this.#whole, this.#fresh] = [0, 1].map(() => new Float64Array(this.#estimator.summary.width));
    this.#projections = shape.projections.map((step) =>
      step.expressions.map((expression) => compileExpression(expression, contextOf(step))),
    );
    const onResult = (result: Result): void => {
      this.#result = result;
    };
    this.#publisher = new Publisher(query, { pools, functions, engineName: '', onResult });
  }

  /** Takes one group's panes in order of time. Each reading counts once, though windows overlap. Undefined if any is malformed. */
  merge(panes: readonly Pane[]): Merged | undefined {
    const { rangeMs, slideMs } = this.shape.panes.steps;
    const estimator = this.#estimator;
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
  resultOf({ key, start, end, states, overflow, doubts = 0 }: Pane): Result {
    const { texts, estimates } = this.#pools;
    const aggregatesAt = HEADER_WIDTH + key.length;
    let row = new Float64Array(aggregatesAt + states.length);
    [row[TIME], row[COUNT]] = [end, 1];
    for (const [index, value] of key.entries()) row[HEADER_WIDTH + index] = overflow ? OVERFLOW : texts.encode(value);
    this.#empty();
    this.#estimator.mergeEncoded(this.#whole, 0, states);
    this.#estimator.results(this.#whole, 0, row, aggregatesAt, undefined);
    // What it would take to work out the bounds again is not in a pane.
    for (const method of METHODS.filter((_, bit) => doubts & (1 << bit)))
      for (let at = aggregatesAt; at < row.length; at++)
        row[at] = estimates.wrap(widened(estimates.open(row[at]), method, Infinity, Infinity));
    for (const columns of this.#projections)
      row = Float64Array.of(...row.subarray(0, HEADER_WIDTH), ...columns.map((evaluate) => evaluate(row, 0)));
    this.#publisher.push(row, 0, row.length);
    return { ...(this.#result as Result), window: { start, end } };
  }

  #empty(): void {
    for (const state of [this.#whole, this.#fresh]) {
      this.#estimator.summary.release(state, 0);
      this.#estimator.summary.empty(state, 0);
    }
  }
}
