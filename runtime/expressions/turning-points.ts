/** When an expression that uses NOW can change for a row that stays the same. */
import type { Functions } from '../functions/registry.js';
import { type Expression, has, operation } from './expression.js';

export interface TurningPoints {
  /** Each is a straight line in NOW, and the expression may change where one passes zero. */
  readonly crossings: readonly Expression[];
  /** It may also change at the instants that these give, each from the one before. */
  readonly steps: readonly ((timeMs: number) => number)[];
}

const COMPARING = ['=', '<>', '<', '<=', '>', '>=', 'BETWEEN', 'IN', 'IS NULL'];

/** Undefined for an expression that changes all the time, or at times that cannot be worked out. */
export function turningPointsOf(expression: Expression, functions: Functions): TurningPoints | undefined {
  if (expression.kind === 'now') return undefined;
  if (!('operands' in expression) || !has('now', expression)) return { crossings: [], steps: [] };
  const { operands } = expression;
  if (expression.kind === 'operation' && COMPARING.includes(expression.operator) && operands.every(isLinear)) {
    return {
      crossings: operands.slice(1).map((other) => operation('-', [operands[0], other], 'REAL')),
      steps: [],
    };
  }
  const nextChangeMs = expression.kind === 'function' ? functions.scalar(expression.name).nextChangeMs : undefined;
  const constants = operands.map((operand) => (operand.kind === 'constant' ? operand.value : null));
  const own = nextChangeMs && { crossings: [], steps: [(timeMs: number) => nextChangeMs(timeMs, constants)] };
  const parts = operands.map((operand) => (operand.kind === 'now' ? own : turningPointsOf(operand, functions)));
  if (!parts.every((part) => part !== undefined)) return undefined;
  return { crossings: parts.flatMap((part) => part.crossings), steps: parts.flatMap((part) => part.steps) };
}

function isLinear(expression: Expression): boolean {
  if (expression.kind === 'now' || !has('now', expression)) return true;
  if (expression.kind !== 'operation' || !expression.operands.every(isLinear)) return false;
  const [left, right] = expression.operands.map((operand) => has('now', operand));
  if (expression.operator === '*') return !(left && right);
  return expression.operator === '/' ? !right : ['+', '-', 'NEGATE'].includes(expression.operator);
}
