import type { TextPool } from '../state/text-pool.js';
import type { Type } from '../values.js';
import type { Aggregate } from './aggregate.js';
import { count } from './count.js';
import { Extreme } from './extreme.js';
import { standardDeviation } from './spread.js';
import { mean, sum } from './sum.js';

/** An aggregate as SQL sees it. */
export interface AggregateFunction {
  readonly takesText: boolean;
  resultType(operand: Type): Type;
  create(operand: Type, texts: TextPool): Aggregate;
}

function extremeFunction(sign: 1 | -1): AggregateFunction {
  return {
    takesText: true,
    resultType: (operand) => operand,
    create: (operand, texts) => new Extreme(sign, operand === 'TEXT' ? texts : undefined),
  };
}

export const AGGREGATE_FUNCTIONS = {
  COUNT: { takesText: true, resultType: () => 'INT', create: () => count },
  SUM: { takesText: false, resultType: (operand) => (operand === 'REAL' ? 'REAL' : 'INT'), create: () => sum },
  AVG: { takesText: false, resultType: () => 'REAL', create: () => mean },
  MIN: extremeFunction(-1),
  MAX: extremeFunction(1),
  STDDEV: { takesText: false, resultType: () => 'REAL', create: () => standardDeviation },
} as const satisfies Record<string, AggregateFunction>;

export type AggregateName = keyof typeof AGGREGATE_FUNCTIONS;

export function isAggregateName(name: string): name is AggregateName {
  return Object.hasOwn(AGGREGATE_FUNCTIONS, name);
}
