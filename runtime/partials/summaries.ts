import { aggregateContext, placed } from '../aggregates/calls.js';
import { Estimator } from '../aggregates/estimator.js';
import { bitOf, METHODS, OVERFLOW, widened } from '../estimates/estimate.js';
import type { EvaluationContext } from '../expressions/evaluate.js';
import type { Functions } from '../functions/registry.js';
import { mayEstimate } from '../planning/origins.js';
import type { Plan, PlanOf } from '../planning/plan.js';
import { Pools } from '../pools.js';
import { Account } from '../state/memory.js';
import type { SynopsisContext } from '../synopses/synopsis.js';
import type { Pane } from './pane.js';

export type Precision = SynopsisContext['precision'];

export const WHOLE: Precision = { exactMax: Infinity };

type Encoded = Pick<Pane, 'states' | 'doubts'>;

/** Works on the encoded states of a pane aggregate, outside any operator. With no `pools` it has its own. */
export class Summaries {
  readonly account = new Account();
  readonly pools: Pools;
  readonly estimator: Estimator;
  /** It may be lowered. */
  readonly precision: Precision;
  readonly #scratch: Float64Array;
  readonly #callCount: number;
  readonly #functions: Functions;

  constructor(panes: PlanOf<'panes'>, functions: Functions, precision: Precision, pools?: Pools) {
    this.pools = pools ?? new Pools(this.account.budget);
    this.precision = { ...precision };
    this.#functions = functions;
    this.#callCount = panes.calls.length;
    const context = { ...aggregateContext(this.contextOf(panes)), precision: this.precision };
    this.estimator = new Estimator(placed(panes.calls), context, { mayBlur: false, isSampling: () => false });
    this.#scratch = this.account.floats(this.estimator.summary.width);
  }

  /** For a step that reads rows with these handles. */
  contextOf({ inputs: [input] }: Plan): EvaluationContext {
    return {
      account: this.account,
      functions: this.#functions,
      texts: this.pools.texts,
      estimates: this.pools.estimates,
      mayEstimate: input.names.map((_, column) => mayEstimate(input, column)),
    };
  }

  /**
   * Folds in a group, and returns the most that one of its readings stood for: Infinity if it was sampled and has no
   * evidence of how. If it is malformed this returns undefined, and the state is spoilt.
   */
  merge(state: Float64Array, at: number, { states, doubts = 0 }: Encoded): number | undefined {
    const isSampled = (doubts & bitOf('sampling')) !== 0;
    if (!isSampled || states.length !== this.#callCount + 1)
      return this.estimator.mergeEncoded(state, at, states) ? (isSampled ? Infinity : 1) : undefined;
    return this.estimator.mergeEncoded(state, at, states.slice(0, -1))
      ? this.estimator.mergeSampling(state, at, states.at(-1))
      : undefined;
  }

  /** Those of a group with no readings. */
  emptyStates(): unknown[] {
    this.#empty();
    return this.estimator.encode(this.#scratch, 0);
  }

  isSound(group: Encoded): boolean {
    return this.#load(group) !== undefined;
  }

  /** Writes a group's keys and results as its step would. Returns false if it is malformed. */
  writeRow(group: Encoded & Pick<Pane, 'key' | 'overflow'>, row: Float64Array, at: number): boolean {
    const { texts, estimates } = this.pools;
    const { key, overflow } = group;
    const weight = this.#load(group);
    if (weight === undefined) return false;
    for (const [index, value] of key.entries()) row[at + index] = overflow ? OVERFLOW : texts.encode(value);
    const resultsAt = at + key.length;
    const isBounded = group.states.length > this.#callCount;
    this.estimator.results(this.#scratch, 0, row, resultsAt, isBounded ? { weight } : undefined);
    // For any other doubt, what it would take to work out the bounds again does not travel.
    const doubts = (group.doubts ?? 0) & ~(isBounded ? bitOf('sampling') : 0);
    for (const method of doubts === 0 ? [] : METHODS.filter((each) => doubts & bitOf(each)))
      for (let place = resultsAt; place < resultsAt + this.#callCount; place++)
        row[place] = estimates.wrap(widened(estimates.open(row[place]), method, Infinity, Infinity));
    return true;
  }

  #load(group: Encoded): number | undefined {
    this.#empty();
    return this.merge(this.#scratch, 0, group);
  }

  #empty(): void {
    this.estimator.summary.release(this.#scratch, 0);
    this.estimator.summary.empty(this.#scratch, 0);
  }
}
