import { type Estimate, type Method, widened } from '../estimates/estimate.js';
import type { AggregateFunction } from '../functions/aggregates.js';
import { encodeState, mergeEncodedState } from '../partials/states.js';
import type { AggregateCall } from '../planning/plan.js';
import { Quantile } from '../synopses/quantile.js';
import type { Aggregate, Encoded } from './aggregate.js';
import {
  type AggregateContext,
  aggregateOf,
  mergeableOf,
  operandOffsetsOf,
  type PlacedCall,
  takesEstimates,
} from './calls.js';
import { extent, extentAt, SamplingEvidence } from './evidence.js';
import { type MarginRules, type Margins, NO_IDEA, SAMPLING_RISK } from './margins.js';
import { Summary, type SummaryPart } from './summary.js';

export interface EstimatorOptions {
  /** Whether it will be asked about windows whose oldest pane is only partly inside. */
  readonly mayBlur: boolean;
  /** Left out, its rows are never sampled. */
  readonly isSampling?: (() => boolean) | undefined;
}

/** All that stands between a state and the truth. */
export interface Doubts {
  /** The state without its oldest pane, which lies at `at`, and where that pane starts. */
  readonly blur?:
    | { readonly inner: Float64Array; readonly at: number; readonly startMs: number; readonly delayMs: number }
    | undefined;
  /** The most that a sampled row has stood for. */
  readonly weight?: number | undefined;
  /** Why rows may be missing altogether. */
  readonly gap?: Method | undefined;
}

interface Call {
  readonly aggregate: Aggregate;
  readonly rules: MarginRules;
  readonly place: number;
  /** Where its own state lies, and those of the evidence on its operand. */
  readonly offsets: { readonly own: number; readonly extent: number; readonly sampling: number };
}

/** A summary of some calls, and of the evidence that it takes to put bounds on their results. */
export class Estimator {
  readonly summary: Summary;
  readonly #calls: readonly Call[];
  /** Whether each call is the first to have its state, which some share. */
  readonly #ownsState: readonly boolean[];
  readonly #sampling: SamplingEvidence | undefined;
  /** Where the evidence of sampling lies, once for each operand. */
  readonly #noiseOffsets: readonly number[];
  readonly #context: AggregateContext;

  constructor(calls: readonly PlacedCall[], context: AggregateContext, { mayBlur, isSampling }: EstimatorOptions) {
    const sampling =
      isSampling &&
      new SamplingEvidence(
        context.account,
        new Set(calls.map(({ call }) => operandOffsetsOf(call)[0])).size,
        isSampling,
      );
    const parts: SummaryPart[] = [];
    const add = (aggregate: Aggregate | undefined, call: AggregateCall, resultOffset?: number): number =>
      aggregate === undefined
        ? -1
        : parts.push({ aggregate, operandOffsets: operandOffsetsOf(call), resultOffset }) - 1;
    const listed = calls.map(({ call, place }) => {
      const definition = mergeableOf(call, context.functions) as AggregateFunction;
      const aggregate = aggregateOf(call, definition, context);
      const hasRules = !takesEstimates(call, context) && (call.operands[0]?.type !== 'TEXT' || definition.isCount);
      const rules = (hasRules && definition.margins?.(call.constants)) || {};
      const own = add(aggregate, call, place);
      const ofExtent = add(mayBlur && rules.blurred && !definition.isCount ? extent : undefined, call);
      return { aggregate, rules, place, numbers: [own, ofExtent, add(rules.sampled && sampling, call)] };
    });
    this.summary = new Summary(parts);
    this.#calls = listed.map(({ numbers, ...call }) => {
      const [own, ofExtent, ofSampling] = numbers.map((part) => this.summary.offsetOf(part < 0 ? numbers[0] : part));
      return { ...call, offsets: { own, extent: ofExtent, sampling: ofSampling } };
    });
    const offsets = this.#calls.map(({ offsets }) => offsets.own);
    this.#ownsState = offsets.map((offset, index) => offsets.indexOf(offset) === index);
    this.#sampling = sampling;
    this.#noiseOffsets = [
      ...new Set(this.#calls.flatMap(({ rules, offsets }) => (rules.sampled ? offsets.sampling : []))),
    ];
    this.#context = context;
  }

  results(state: Float64Array, at: number, into: Float64Array, intoAt: number, doubts: Doubts | undefined): void {
    if (doubts === undefined) this.summary.results(state, at, into, intoAt);
    else
      for (const call of this.#calls)
        into[intoAt + call.place] = this.#context.estimates.wrap(this.#estimate(call, state, at, doubts));
  }

  /** The calls' own states, without the evidence. */
  encode(state: Float64Array, at: number): unknown[] {
    return this.#calls.map(({ aggregate, offsets }, index) =>
      this.#ownsState[index] ? encodeState(aggregate, state, at + offsets.own, this.#context.texts) : null,
    );
  }

  /** Folds in what `encode` gave for a later time. If it is malformed this returns false, and the state is spoilt. */
  mergeEncoded(state: Float64Array, at: number, states: unknown): boolean {
    if (!Array.isArray(states) || states.length !== this.#calls.length) return false;
    return this.#calls.every(
      ({ aggregate, offsets }, index) =>
        !this.#ownsState[index] ||
        mergeEncodedState(aggregate, state, at + offsets.own, states[index], this.#context.texts),
    );
  }

  /** What it takes to put bounds on a sampled state somewhere else. Undefined if it keeps no evidence of sampling. */
  encodeSampling(state: Float64Array, at: number, weight: number): Encoded | undefined {
    const sampling = this.#sampling;
    return sampling && { weight, noise: this.#noiseOffsets.map((offset) => sampling.list(state, at + offset)) };
  }

  /** Folds in what `encodeSampling` gave, and returns its weight; undefined if it is malformed. */
  mergeSampling(state: Float64Array, at: number, encoded: unknown): number | undefined {
    const { weight, noise } = (encoded ?? {}) as Encoded;
    const offsets = this.#noiseOffsets;
    if (!Number.isSafeInteger(weight) || (weight as number) < 1) return undefined;
    if (!Array.isArray(noise) || noise.length !== offsets.length) return undefined;
    const isSound = offsets.every((offset, index) => this.#sampling?.mergeListed(state, at + offset, noise[index]));
    return isSound ? (weight as number) : undefined;
  }

  #estimate(call: Call, state: Float64Array, at: number, { blur, weight, gap }: Doubts): Estimate {
    const { aggregate, offsets } = call;
    let estimate = this.#context.estimates.open(aggregate.result(state, at + offsets.own));
    const blurred = blur && this.#blurred(call, estimate, state, at, blur);
    const sampled = weight === undefined ? undefined : this.#sampled(call, estimate, state, at, weight);
    const inRanks = aggregate instanceof Quantile;
    if (inRanks) {
      const [below, above] = [0, 1].map((side) => (blurred?.[side] ?? 0) + (sampled?.[side] ?? 0));
      estimate = aggregate.estimate(state, at + offsets.own, below, above);
      // Values that were left out may lie beyond all that were kept.
      const [ranks, rank] = [aggregate.countOf(state, at + offsets.own) - 1, aggregate.fraction];
      if (sampled && below > rank * ranks) estimate = { ...estimate, low: -Infinity };
      if (sampled && above > (1 - rank) * ranks) estimate = { ...estimate, high: Infinity };
    }
    const widen = (method: Method, margins: Margins, risk = 0): Estimate =>
      inRanks ? widened(estimate, method, 0, 0, risk) : widened(estimate, method, ...margins, risk);
    if (blur && blurred) estimate = { ...widen('panes', blurred), startMs: blur.startMs, delayMs: blur.delayMs };
    if (sampled) estimate = widen('sampling', sampled, sampled.every(Number.isFinite) ? SAMPLING_RISK : 0);
    return gap === undefined ? estimate : widened(estimate, gap, ...NO_IDEA);
  }

  #blurred(call: Call, outer: Estimate, state: Float64Array, at: number, blur: NonNullable<Doubts['blur']>): Margins {
    const { aggregate, rules, offsets } = call;
    if (rules.blurred === undefined) return NO_IDEA;
    const own = extentAt(state, at + offsets.extent);
    const edgeCount = own.count - extentAt(blur.inner, blur.at + offsets.extent).count;
    // A sketch of the inner rows has an error of its own, which is covered by measuring from one lower bound to the other.
    const inner =
      aggregate instanceof Quantile
        ? outer
        : this.#context.estimates.open(aggregate.result(blur.inner, blur.at + offsets.own));
    return rules.blurred({ inner: inner.low, outer: outer.low, edgeCount, extent: own });
  }

  #sampled(
    { aggregate, rules, offsets }: Call,
    { value }: Estimate,
    state: Float64Array,
    at: number,
    weight: number,
  ): Margins {
    if (rules.sampled === undefined || this.#sampling === undefined) return NO_IDEA;
    const totalCount = aggregate.countOf?.(state, at + offsets.own) ?? 0;
    return rules.sampled({ ...this.#sampling.noiseAt(state, at + offsets.sampling), value, totalCount, weight });
  }
}
