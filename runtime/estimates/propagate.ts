/** The slow way to compute an expression, for a row that has an estimate in it. */
import { columnsIn, type Expression } from '../expressions/expression.js';
import type { Functions } from '../functions/registry.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import { isNull, NULL } from '../values.js';
import { type Estimate, exactly, isOnlyIncomplete, OVERFLOW } from './estimate.js';
import { intervalOf, UNKNOWN_TRUTH } from './intervals.js';
import type { EstimatePool } from './pool.js';

type Evaluate = (rows: Float64Array, at: number) => number;

export interface PropagationContext {
  readonly estimates: EstimatePool;
  readonly functions: Functions;
  /** For rows with no estimates. */
  compile(expression: Expression): Evaluate;
}

/** The result is an estimate too, unless the expression asks for one end of it or its bounds meet. */
export function propagating(expression: Expression, { estimates, functions, compile }: PropagationContext): Evaluate {
  const operator = expression.kind === 'operation' ? expression.operator : undefined;
  const isJudged = operator === 'POSSIBLY' || operator === 'CERTAINLY';
  const subject = isJudged && 'operands' in expression ? expression.operands[0] : expression;
  const columns = [...new Set(columnsIn(expression))];
  const points = new Float64Array(HEADER_WIDTH + Math.max(...columns) + 1);
  const compiled = new Map<Expression, Evaluate>();
  const opened = new Map<number, Estimate>();
  const knowledge = {
    functions,
    estimateOf: (column: number) => opened.get(column),
    valueOf(part: Expression): number {
      if (!compiled.has(part)) compiled.set(part, compile(part));
      return (compiled.get(part) as Evaluate)(points, 0);
    },
  };

  return (rows, at) => {
    opened.clear();
    points[TIME] = rows[at + TIME];
    for (const column of columns) {
      const estimate = estimates.open(rows[at + HEADER_WIDTH + column]);
      points[HEADER_WIDTH + column] = estimate.value;
      if (estimate.methods !== 0 && !(isJudged && isOnlyIncomplete(estimate))) opened.set(column, estimate);
    }
    const value = knowledge.valueOf(subject);
    if (operator === 'POINT') return value;
    if (opened.size === 0) {
      const isOverflow = (column: number): boolean => rows[at + HEADER_WIDTH + column] === OVERFLOW;
      // A name given to the NULL key, by COALESCE or CASE, must not make the overflow pass for that key.
      const isKey = expression.type !== 'BOOLEAN' && columns.every(isOverflow);
      return isKey || (isNull(value) && !isJudged && columns.some(isOverflow)) ? OVERFLOW : value;
    }
    const [low, high] = intervalOf(subject, knowledge);
    if (!isJudged) return estimates.wrap(combined(value, low, high, [...opened.values()]));
    const truth = operator === 'POSSIBLY' ? high : low;
    return truth === UNKNOWN_TRUTH ? NULL : truth;
  };
}

/** The bounds hold whenever all of the parts' do, so their risks add up. */
function combined(value: number, low: number, high: number, parts: readonly Estimate[]): Estimate {
  const risk = parts.reduce((total, part) => total + part.risk, 0);
  if (low === high && risk === 0) return exactly(value);
  const { startMs, delayMs } = parts.find((part) => !isNull(part.startMs)) ?? parts[0];
  return {
    value,
    low: isNull(low) ? -Infinity : low,
    high: isNull(high) ? Infinity : high,
    risk,
    methods: parts.reduce((methods, part) => methods | part.methods, 0),
    startMs,
    delayMs,
  };
}
