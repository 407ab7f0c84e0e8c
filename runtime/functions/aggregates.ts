import type { Aggregate } from '../aggregates/aggregate.js';
import { count } from '../aggregates/count.js';
import { Extreme } from '../aggregates/extreme.js';
import {
  COUNT_MARGINS,
  DISTINCT_MARGINS,
  extremeMargins,
  type MarginRules,
  MEAN_MARGINS,
  quantileMargins,
  SUM_MARGINS,
  spreadMargins,
} from '../aggregates/margins.js';
import type { Response } from '../aggregates/of-estimates.js';
import { atExtreme, end, timeWeightedMean } from '../aggregates/ordered.js';
import { standardDeviation, variance } from '../aggregates/spread.js';
import { mean, sum } from '../aggregates/sum.js';
import { timedAtExtreme, timedEnd } from '../aggregates/timed.js';
import { Distinct, SKETCH_LENGTH } from '../synopses/distinct.js';
import { COUNTS_KEPT, HeavyHitters } from '../synopses/heavy-hitters.js';
import { histogram } from '../synopses/histogram.js';
import { BINS_MAX, Quantile } from '../synopses/quantile.js';
import { Reservoir } from '../synopses/reservoir.js';
import type { SynopsisContext } from '../synopses/synopsis.js';
import type { Type } from '../values.js';

/** A constant after an aggregate's operands. */
export interface Setting {
  readonly least: number;
  readonly most: number;
  readonly isWhole: boolean;
  /** Says what it must be. */
  readonly rule: string;
}

/** An aggregate as SQL sees it. */
export interface AggregateFunction {
  /** `time` is the reading's own, and is not written. */
  readonly parameters: readonly ('number' | 'any' | 'time')[];
  readonly settings?: readonly Setting[];
  /** A call as it might be written, where that is not plain. */
  readonly example?: string;
  /** Whether it needs its readings in order. */
  readonly isOrdered?: boolean;
  /** Whether its result is a count, which says nothing of the values' sizes. */
  readonly isCount?: boolean;
  /** For one whose result is a list or an object, which is JSON text inside the engine: the most characters in that. */
  readonly jsonLength?: (constants: readonly number[], valueLength: number) => number;
  readonly response?: Response;
  /** For a synopsis: what it tells, and the most pairs of numbers in its block. Infinity is one for each distinct value. */
  readonly synopsis?: {
    readonly tells: 'quantile' | 'distinct' | 'values';
    pairsMax(constants: readonly number[]): number;
  };
  /** What stands in for it under DISTINCT, where states have to be merged. */
  readonly distinct?: AggregateFunction;
  /** For one that needs order: the name of its stand-in, whose state has the time, and so merges in any order. */
  readonly timed?: string;
  resultType(operand: Type): Type;
  create(operands: readonly Type[], constants: readonly number[], context: SynopsisContext): Aggregate;
  margins?(constants: readonly number[]): MarginRules;
}

/** An APPROX_PERCENTILE of up to this many distinct values is exact. A sketch of them would seldom be smaller. */
const APPROXIMATE_EXACT_MAX = 512;

const FRACTION: Setting = { least: 0, most: 1, isWhole: false, rule: 'a percentile is a constant from 0 to 1' };
const EDGE: Setting = {
  least: -Infinity,
  most: Infinity,
  isWhole: false,
  rule: 'the edges are constants, the lower first',
};

function howMany(what: string, most: number): Setting {
  return { least: 1, most, isWhole: true, rule: `the number of ${what} is a constant from 1 to ${most}` };
}

const same = (operand: Type): Type => operand;
const real = (): Type => 'REAL';
const text = (): Type => 'TEXT';

function measure(aggregate: Aggregate, rules: MarginRules): AggregateFunction {
  return { parameters: ['number'], resultType: real, create: () => aggregate, margins: () => rules };
}

function extreme(sign: 1 | -1): AggregateFunction {
  return {
    parameters: ['any'],
    response: 'monotone',
    resultType: same,
    create: ([type], _, { texts }) => new Extreme(sign, type === 'TEXT' ? texts : undefined),
    margins: () => extremeMargins(sign),
  };
}

function argument(sign: 1 | -1): AggregateFunction {
  return {
    parameters: ['any', 'any'],
    isOrdered: true,
    resultType: same,
    create: ([shown, measured], _, { texts }) => ({
      ...atExtreme(sign, measured === 'TEXT' ? texts : undefined),
      holdsText: [measured === 'TEXT', shown === 'TEXT'],
    }),
  };
}

function either(which: 'first' | 'last'): AggregateFunction {
  return {
    parameters: ['any'],
    isOrdered: true,
    response: 'monotone',
    resultType: same,
    create: ([type]) => ({ ...end(which), holdsText: [type === 'TEXT'] }),
  };
}

/** No query can call the stand-in, since its name has spaces. */
function withTimed(
  name: string,
  ordered: AggregateFunction,
  create: AggregateFunction['create'],
): Record<string, AggregateFunction> {
  const timed = `${name} BY TIME`;
  return { [name]: { ...ordered, timed }, [timed]: { ...ordered, isOrdered: false, create } };
}

function quantile(exactMax: number, settings: readonly Setting[]): AggregateFunction {
  return {
    parameters: ['number'],
    settings,
    example: `column${settings.length > 0 ? ', 0.95' : ''}`,
    synopsis: { tells: 'quantile', pairsMax: () => Math.max(exactMax, BINS_MAX) },
    resultType: real,
    create: ([type], [fraction = 0.5], context) => new Quantile(context, type, fraction, exactMax),
    margins: ([fraction = 0.5]) => quantileMargins(fraction),
  };
}

function distinctCount(exactMax: number): AggregateFunction {
  return {
    parameters: ['any'],
    isCount: true,
    synopsis: { tells: 'distinct', pairsMax: () => Math.max(exactMax, SKETCH_LENGTH / 2) },
    resultType: () => 'INT',
    create: ([type], _, context) => new Distinct(context, type, exactMax),
    margins: () => DISTINCT_MARGINS,
  };
}

export const AGGREGATE_FUNCTIONS: Readonly<Record<string, AggregateFunction>> = {
  COUNT: {
    parameters: ['any'],
    isCount: true,
    response: 'indifferent',
    distinct: distinctCount(Infinity),
    resultType: () => 'INT',
    create: () => count,
    margins: () => COUNT_MARGINS,
  },
  SUM: {
    ...measure(sum, SUM_MARGINS),
    response: 'monotone',
    resultType: (operand) => (operand === 'REAL' ? 'REAL' : 'INT'),
  },
  AVG: { ...measure(mean, MEAN_MARGINS), response: 'monotone' },
  STDDEV: measure(standardDeviation, spreadMargins(0.5)),
  VARIANCE: measure(variance, spreadMargins(1)),
  MIN: extreme(-1),
  MAX: extreme(1),
  ...withTimed('FIRST', either('first'), ([type]) => timedEnd('first', type === 'TEXT')),
  ...withTimed('LAST', either('last'), ([type]) => timedEnd('last', type === 'TEXT')),
  ...withTimed('ARG_MIN', argument(-1), (types, _, { texts }) => timedAtExtreme(-1, types, texts)),
  ...withTimed('ARG_MAX', argument(1), (types, _, { texts }) => timedAtExtreme(1, types, texts)),
  TIME_WEIGHTED_AVG: { parameters: ['number', 'time'], isOrdered: true, resultType: real, create: timeWeightedMean },
  MEDIAN: quantile(Infinity, []),
  PERCENTILE: quantile(Infinity, [FRACTION]),
  APPROX_PERCENTILE: quantile(APPROXIMATE_EXACT_MAX, [FRACTION]),
  APPROX_COUNT_DISTINCT: distinctCount(0),
  APPROX_TOP_K: {
    parameters: ['any'],
    settings: [howMany('values', 100)],
    example: 'column, 5',
    jsonLength: ([shown], valueLength) => shown * (valueLength + 64),
    synopsis: { tells: 'values', pairsMax: () => 2 * COUNTS_KEPT },
    resultType: text,
    create: ([type], [shown], context) => new HeavyHitters(context, type, shown),
  },
  SAMPLE: {
    parameters: ['any'],
    settings: [howMany('values', 1000)],
    example: 'column, 20',
    jsonLength: ([size], valueLength) => size * (valueLength + 4),
    synopsis: { tells: 'values', pairsMax: ([size]) => size },
    resultType: text,
    create: ([type], [size], context) => new Reservoir(context, type, size),
  },
  HISTOGRAM: {
    parameters: ['number'],
    settings: [EDGE, EDGE, howMany('bins', 200)],
    example: 'column, 0, 100, 10',
    jsonLength: ([, , bins]) => 128 + 16 * bins,
    resultType: text,
    create: (_, [low, high, bins], { texts }) => histogram(low, high, bins, texts),
  },
};
