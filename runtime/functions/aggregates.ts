import type { Aggregate } from '../aggregates/aggregate.js';
import { count } from '../aggregates/count.js';
import { Extreme } from '../aggregates/extreme.js';
import { atExtreme, end, timeWeightedMean } from '../aggregates/ordered.js';
import { standardDeviation, variance } from '../aggregates/spread.js';
import { mean, sum } from '../aggregates/sum.js';
import type { TextPool } from '../state/text-pool.js';
import type { Type } from '../values.js';

/** An aggregate as SQL sees it. */
export interface AggregateFunction {
  /** `time` is the reading's own, and is not written. `fraction` is a constant from 0 to 1. */
  readonly parameters: readonly ('number' | 'any' | 'time' | 'fraction')[];
  /** Whether it needs its readings in order. */
  readonly isOrdered?: boolean;
  resultType(operand: Type): Type;
  /** Absent for a quantile, which has no state of fixed size: it needs all the values. */
  create?(operands: readonly Type[], texts: TextPool): Aggregate;
}

const same = (operand: Type): Type => operand;
const real = (): Type => 'REAL';

function measure(aggregate: Aggregate): AggregateFunction {
  return { parameters: ['number'], resultType: real, create: () => aggregate };
}

function extreme(sign: 1 | -1): AggregateFunction {
  return {
    parameters: ['any'],
    resultType: same,
    create: ([type], texts) => new Extreme(sign, type === 'TEXT' ? texts : undefined),
  };
}

function argument(sign: 1 | -1): AggregateFunction {
  const create = ([, type]: readonly Type[], texts: TextPool): Aggregate =>
    atExtreme(sign, type === 'TEXT' ? texts : undefined);
  return { parameters: ['any', 'any'], isOrdered: true, resultType: same, create };
}

export const AGGREGATE_FUNCTIONS: Readonly<Record<string, AggregateFunction>> = {
  COUNT: { parameters: ['any'], resultType: () => 'INT', create: () => count },
  SUM: { parameters: ['number'], resultType: (operand) => (operand === 'REAL' ? 'REAL' : 'INT'), create: () => sum },
  AVG: measure(mean),
  STDDEV: measure(standardDeviation),
  VARIANCE: measure(variance),
  MIN: extreme(-1),
  MAX: extreme(1),
  FIRST: { parameters: ['any'], isOrdered: true, resultType: same, create: () => end('first') },
  LAST: { parameters: ['any'], isOrdered: true, resultType: same, create: () => end('last') },
  ARG_MIN: argument(-1),
  ARG_MAX: argument(1),
  TIME_WEIGHTED_AVG: { parameters: ['number', 'time'], isOrdered: true, resultType: real, create: timeWeightedMean },
  MEDIAN: { parameters: ['number'], resultType: real },
  PERCENTILE: { parameters: ['number', 'fraction'], resultType: real },
};
