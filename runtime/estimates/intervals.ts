/** How far an expression can range while each estimate in it ranges between its bounds. */
import { columnsIn, type Expression, type ExpressionOf } from '../expressions/expression.js';
import type { Functions } from '../functions/registry.js';
import { isNull } from '../values.js';
import type { Estimate } from './estimate.js';

/** For a condition, 0 is false and 1 is true, and NULL lies between them. Then AND is a minimum, and OR a maximum. */
export type Interval = readonly [low: number, high: number];
export const UNKNOWN_TRUTH = 0.5;

/** What is known of the row at hand. */
export interface Knowledge {
  readonly functions: Functions;
  /** Undefined for a column that is exact. */
  estimateOf(column: number): Estimate | undefined;
  /** With each estimate taken at its value. */
  valueOf(expression: Expression): number;
}

const ANYTHING: Interval = [-Infinity, Infinity];
const EITHER: Interval = [0, 1];

export function intervalOf(expression: Expression, known: Knowledge): Interval {
  const isCondition = expression.type === 'BOOLEAN';
  if (columnsIn(expression).every((column) => known.estimateOf(column) === undefined)) {
    const value = known.valueOf(expression);
    return isCondition && isNull(value) ? [UNKNOWN_TRUTH, UNKNOWN_TRUTH] : [value, value];
  }
  const [low, high] = expression.type === 'TEXT' ? ANYTHING : rangeOf(expression, known);
  return isCondition ? [Math.max(0, low), Math.min(1, high)] : [low, high];
}

function rangeOf(expression: Expression, known: Knowledge): Interval {
  if (expression.kind === 'operation') return ofOperation(expression, known);
  if (expression.kind === 'function') return ofCall(expression, known);
  const { low, high } = known.estimateOf(columnsIn(expression)[0]) as Estimate;
  return [low, high];
}

function hull(values: readonly number[]): Interval {
  return values.length === 0 || values.some(isNull) ? ANYTHING : [Math.min(...values), Math.max(...values)];
}

/** Right for a function that only rises, or only falls, along each operand while the others stand still. */
function overCorners(operands: readonly Interval[], evaluate: (...values: number[]) => number): Interval {
  const corners = operands.reduce<number[][]>(
    (sofar, ends) => sofar.flatMap((corner) => [...new Set(ends)].map((end) => [...corner, end])),
    [[]],
  );
  return hull(corners.map((corner) => evaluate(...corner)));
}

function ofCall(call: ExpressionOf<'function'>, known: Knowledge): Interval {
  const { evaluate, isMonotone } = known.functions.scalar(call.name);
  const operands = call.operands.map((operand) => intervalOf(operand, known));
  if (call.name === 'ABS') {
    const [[low, high]] = operands;
    return [Math.max(0, low, -high), Math.max(-low, high)];
  }
  if (!isMonotone || operands.length > 4 || call.operands.some(({ type }) => type === 'TEXT')) return ANYTHING;
  return overCorners(operands, (...values) =>
    values.every(Number.isFinite) ? Number(evaluate(...(values as never[])) ?? Number.NaN) : Number.NaN,
  );
}

function ofOperation(operation: ExpressionOf<'operation'>, known: Knowledge): Interval {
  const { operator, operands } = operation;
  const of = (expression: Expression): Interval => intervalOf(expression, known);
  const [first, second, third] = operands;
  const both = (combine: (left: number, right: number) => number): Interval =>
    overCorners([of(first), of(second)], combine);
  switch (operator) {
    case '+':
      return [of(first)[0] + of(second)[0], of(first)[1] + of(second)[1]];
    case '-':
      return [of(first)[0] - of(second)[1], of(first)[1] - of(second)[0]];
    case '*':
      return both((left, right) => left * right);
    case '/':
      return of(second)[0] * of(second)[1] > 0 ? both((left, right) => left / right) : ANYTHING;
    case 'NEGATE':
      return overCorners([of(first)], (value) => -value);
    case 'NOT':
      return overCorners([of(first)], (truth) => 1 - truth);
    case 'AND':
      return both(Math.min);
    case 'OR':
      return both(Math.max);
    case '<':
    case '<=':
    case '>':
    case '>=':
    case '=':
    case '<>':
      return isNull(known.valueOf(operation))
        ? [UNKNOWN_TRUTH, UNKNOWN_TRUTH]
        : ofComparison(operator, of(first), of(second));
    case 'BETWEEN':
      return overCorners(
        [ofComparison('>=', of(first), of(second)), ofComparison('<=', of(first), of(third))],
        Math.min,
      );
    case 'COALESCE':
      return of(operands.find((operand) => !isNull(known.valueOf(operand))) ?? first);
    case 'CASE':
      return ofChoice(operands, of);
    case 'IS NULL':
    case 'POINT':
    case 'POSSIBLY':
    case 'CERTAINLY':
      return hull([known.valueOf(operation)]);
    default:
      return ANYTHING;
  }
}

function ofComparison(operator: string, left: Interval, right: Interval): Interval {
  const [least, most] = [left[0] - right[1], left[1] - right[0]];
  if (isNull(least) || isNull(most)) return EITHER;
  const outcomes = [
    ...(least < 0 ? [operator.includes('<')] : []),
    ...(least <= 0 && most >= 0 ? [operator.includes('=')] : []),
    ...(most > 0 ? [operator.includes('>')] : []),
  ];
  return hull(outcomes.map(Number));
}

/** Every branch that may be taken, up to the first that must be. */
function ofChoice(operands: readonly Expression[], of: (expression: Expression) => Interval): Interval {
  const ends: number[] = [];
  for (let branch = 0; branch < operands.length - 1; branch += 2) {
    const [must, may] = of(operands[branch]);
    if (may === 1) ends.push(...of(operands[branch + 1]));
    if (must === 1) return hull(ends);
  }
  return hull([...ends, ...of(operands[operands.length - 1])]);
}
