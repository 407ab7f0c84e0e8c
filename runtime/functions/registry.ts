import type { Aggregate } from '../aggregates/aggregate.js';
import { assert, refuse } from '../errors.js';
import { COUNT } from '../rows.js';
import { type ColumnType, finiteOrNull, isNull, NULL, type Value } from '../values.js';
import { AGGREGATE_FUNCTIONS, type AggregateFunction } from './aggregates.js';
import { BOUNDS } from './bounds.js';
import { EPC_FUNCTIONS } from './epc.js';
import { MATHS_FUNCTIONS } from './maths.js';
import { POISSON_FUNCTIONS } from './poisson.js';
import type { Parameter, ScalarFunction } from './scalar.js';
import { TEXT_FUNCTIONS } from './text.js';
import { CASTS, TIME_FUNCTIONS } from './times.js';

/** A function for queries to call. It is not called with NULL, and must give the same result for the same values. */
export interface UserFunction {
  readonly parameters: readonly ColumnType[];
  readonly returns: ColumnType;
  evaluate(...values: never[]): Value;
}

/** An aggregate of one number, whose state is a fixed list of numbers. It works in every kind of window. */
export interface UserAggregate {
  /** The state of no values. */
  readonly empty: readonly number[];
  /** NULL is never added. */
  add(state: Float64Array, value: number): void;
  /** Folds a later state into an earlier one. It must be associative. */
  merge(earlier: Float64Array, later: Float64Array): void;
  result(state: Float64Array): number | null;
  /** False if the order of the readings matters. */
  readonly commutes?: boolean;
}

export interface Extensions {
  readonly functions?: Readonly<Record<string, UserFunction>> | undefined;
  readonly aggregates?: Readonly<Record<string, UserAggregate>> | undefined;
}

/** Those that the binder deals with itself. */
const SPECIAL_FORMS = ['COALESCE', 'LAG', 'INCREASE', 'NOW', 'WINDOW_START', 'WINDOW_END', 'CAST', 'EXTRACT'];

const SYNONYMS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    CEILING: 'CEIL',
    POW: 'POWER',
    SUBSTRING: 'SUBSTR',
    IFNULL: 'COALESCE',
    STDDEV_SAMP: 'STDDEV',
    VAR_SAMP: 'VARIANCE',
    TIME_WEIGHTED_MEAN: 'TIME_WEIGHTED_AVG',
  }),
);

const PARAMETERS: Record<ColumnType, Parameter> = {
  INT: 'number',
  REAL: 'number',
  BOOLEAN: 'number',
  TIMESTAMP: 'time',
  TEXT: 'text',
};

/** The functions that a program can call, by name in upper case. Plans hold only the names. */
export class Functions {
  readonly scalars = new Map(
    Object.entries({
      ...MATHS_FUNCTIONS,
      ...POISSON_FUNCTIONS,
      ...TEXT_FUNCTIONS,
      ...TIME_FUNCTIONS,
      ...EPC_FUNCTIONS,
      ...CASTS,
      ...BOUNDS,
    }),
  );
  readonly aggregates = new Map(Object.entries(AGGREGATE_FUNCTIONS));

  constructor({ functions = {}, aggregates = {} }: Extensions = {}) {
    for (const [name, user] of Object.entries(functions))
      this.scalars.set(this.#claim(name), adaptFunction(name, user));
    for (const [name, user] of Object.entries(aggregates)) this.aggregates.set(this.#claim(name), adaptAggregate(user));
  }

  get names(): string[] {
    return [...this.aggregates.keys(), ...this.scalars.keys(), ...SPECIAL_FORMS].filter((name) => /^\S+$/.test(name));
  }

  canonicalName(written: string): string {
    const name = written.toUpperCase();
    return SYNONYMS.get(name) ?? name;
  }

  scalar(name: string): ScalarFunction {
    const found = this.scalars.get(name);
    assert(found !== undefined, `${name} is a function`);
    return found;
  }

  aggregate(name: string): AggregateFunction {
    const found = this.aggregates.get(name);
    assert(found !== undefined, `${name} is an aggregate`);
    return found;
  }

  #claim(written: string): string {
    const name = this.canonicalName(written);
    if (this.names.includes(name))
      refuse('duplicate-name', undefined, `there is a function ${name}`, 'choose another name');
    return name;
  }
}

function adaptFunction(name: string, user: UserFunction): ScalarFunction {
  const evaluate = (...values: never[]): Value => {
    const result = user.evaluate(...values) ?? null;
    // A number in a TEXT column would be taken for the handle of some other text.
    if (result === null || (typeof result === 'string') === (user.returns === 'TEXT')) return result;
    throw new Error(`${name} returned ${typeof result}, but is declared ${user.returns}`);
  };
  return { parameters: user.parameters.map((type) => PARAMETERS[type]), returns: user.returns, evaluate };
}

function adaptAggregate(user: UserAggregate): AggregateFunction {
  const width = user.empty.length;
  const view = (state: Float64Array, at: number): Float64Array => state.subarray(at, at + width);
  const aggregate: Aggregate = {
    width,
    commutes: user.commutes ?? true,
    empty: (state, at) => state.set(user.empty, at),
    add(records, stateOffset, { rows, start, stride, length, recordAts }, valueOffset) {
      for (let index = 0, row = start; index < length; index++, row += stride) {
        const copies = isNull(rows[row + valueOffset]) ? 0 : rows[row + COUNT];
        for (let copy = 0; copy < copies; copy++)
          user.add(view(records, recordAts[index] + stateOffset), rows[row + valueOffset]);
      }
    },
    merge: (earlier, earlierAt, later, laterAt) => user.merge(view(earlier, earlierAt), view(later, laterAt)),
    result: (state, at) => finiteOrNull(user.result(view(state, at)) ?? NULL),
  };
  return { parameters: ['number'], isOrdered: !aggregate.commutes, resultType: () => 'REAL', create: () => aggregate };
}
