/**
 * Turns expressions into closures. No code is generated, so no user's text is ever run.
 * A condition is 1 for true, 0 for false and NULL for unknown: test it with `=== 1` or `=== 0`.
 */
import { assert } from '../errors.js';
import { OVERFLOW } from '../estimates/estimate.js';
import type { EstimatePool } from '../estimates/pool.js';
import { propagating } from '../estimates/propagate.js';
import type { Functions } from '../functions/registry.js';
import type { Arithmetic, Comparison } from '../language/syntax.js';
import { HEADER_WIDTH, offsetOfColumn, TIME } from '../rows.js';
import type { Account } from '../state/memory.js';
import type { TextPool } from '../state/text-pool.js';
import { finiteOrNull, isNull, isSame, NULL, type Value } from '../values.js';
import { columnsIn, type Expression, type ExpressionOf, operation } from './expression.js';

/** Computes a value from the row that starts at `at`. */
export type Evaluate = (rows: Float64Array, at: number) => number;

export interface EvaluationContext {
  readonly account: Account;
  readonly texts: TextPool;
  readonly estimates: EstimatePool;
  readonly functions: Functions;
  /** For each column of the rows, whether it may hold an estimate. Left out, none does. */
  readonly mayEstimate?: readonly boolean[] | undefined;
  /** If given, counts the work that evaluation does. That slows it, so it is for samples. */
  readonly gauge?: { work: number };
}

/** A function call costs about as much as this many operators. */
const FUNCTION_WORK = 8;
/** Longer text is NULL, or a few nested calls of REPLACE could fill memory. */
const TEXT_RESULT_MAX = 4096;

/** How two values stand: negative, zero or positive, and NULL if either is. */
type Order = (left: number, right: number) => number;

const ARITHMETIC: Record<Arithmetic, (left: Evaluate, right: Evaluate) => Evaluate> = {
  '+': (left, right) => (rows, at) => finiteOrNull(left(rows, at) + right(rows, at)),
  '-': (left, right) => (rows, at) => finiteOrNull(left(rows, at) - right(rows, at)),
  '*': (left, right) => (rows, at) => finiteOrNull(left(rows, at) * right(rows, at)),
  '/': (left, right) => (rows, at) => finiteOrNull(left(rows, at) / right(rows, at)),
  '%': (left, right) => (rows, at) => left(rows, at) % right(rows, at),
};

/** The outcome of each comparison when the left side is less, equal and greater. */
const OUTCOMES: Record<Comparison, readonly [number, number, number]> = {
  '=': [0, 1, 0],
  '<>': [1, 0, 1],
  '<': [1, 0, 0],
  '<=': [1, 1, 0],
  '>': [0, 0, 1],
  '>=': [0, 1, 1],
};

export function compileExpression(expression: Expression, context: EvaluationContext): Evaluate {
  const exact = compileExact(expression, context);
  const doubted = [...new Set(columnsIn(expression))]
    .filter((column) => context.mayEstimate?.[column])
    .map(offsetOfColumn);
  if (doubted.length === 0 || expression.kind === 'column') return exact;
  const inexact = propagating(expression, { ...context, compile: (part) => compileExact(part, context) });
  return (rows, at) => {
    for (const offset of doubted) if (rows[at + offset] >= OVERFLOW) return inexact(rows, at);
    return exact(rows, at);
  };
}

/** For a result that has to be a plain value, as that of a condition does. */
export function compilePoint(expression: Expression, context: EvaluationContext): Evaluate {
  const isJudged = expression.kind === 'operation' && ['POSSIBLY', 'CERTAINLY'].includes(expression.operator);
  return compileExpression(isJudged ? expression : operation('POINT', [expression], expression.type), context);
}

function compileExact(expression: Expression, context: EvaluationContext): Evaluate {
  const evaluate = compilePart(expression, context);
  const { gauge } = context;
  if (gauge === undefined) return evaluate;
  const work = expression.kind === 'function' ? FUNCTION_WORK : 1;
  return (rows, at) => {
    gauge.work += work;
    return evaluate(rows, at);
  };
}

/** True where all the conditions are. */
export function compileConditions(
  conditions: readonly Expression[],
  context: EvaluationContext,
): (rows: Float64Array, at: number) => boolean {
  const tests = conditions.map((condition) => compilePoint(condition, context));
  return (rows, at) => {
    for (const test of tests) if (test(rows, at) !== 1) return false;
    return true;
  };
}

function compilePart(expression: Expression, context: EvaluationContext): Evaluate {
  assert(
    expression.kind !== 'aggregate' && expression.kind !== 'subquery',
    'the planner has turned these into columns',
  );
  switch (expression.kind) {
    case 'now':
      return (rows, at) => rows[at + TIME];
    case 'function':
      return compileCall(expression, context);
    case 'column': {
      const offset = HEADER_WIDTH + expression.index;
      return (rows, at) => rows[at + offset];
    }
    case 'constant': {
      const value = context.texts.encode(expression.value);
      // A handle that no account holds would be swept.
      if (expression.type === 'TEXT') context.account.floats(1)[0] = value;
      return () => value;
    }
    case 'operation':
      return compileOperation(expression, context);
  }
}

/** Functions work on values as programs see them. NULL in gives NULL out, unless a function asks to see it. */
function compileCall({ name, operands }: ExpressionOf<'function'>, context: EvaluationContext): Evaluate {
  const { texts } = context;
  const { evaluate, takesNull } = context.functions.scalar(name);
  const parts = operands.map((operand) => compileExact(operand, context));
  const values: Value[] = [];
  return (rows, at) => {
    for (let index = 0; index < parts.length; index++) {
      values[index] = texts.decode(parts[index](rows, at), operands[index].type);
      if (values[index] === null && !takesNull) return NULL;
    }
    const result = evaluate(...(values as never[])) ?? null;
    return typeof result === 'string' && result.length > TEXT_RESULT_MAX ? NULL : finiteOrNull(texts.encode(result));
  };
}

function compileOperation(expression: ExpressionOf<'operation'>, context: EvaluationContext): Evaluate {
  const { operator } = expression;
  const operands = expression.operands.map((operand) => compileExact(operand, context));
  const [first, second, third] = operands;
  const isText = expression.operands.some((operand) => operand.type === 'TEXT');
  switch (operator) {
    case '+':
    case '-':
    case '*':
    case '/':
    case '%':
      return ARITHMETIC[operator](first, second);
    case 'POINT':
    case 'POSSIBLY':
    case 'CERTAINLY':
      return first;
    case 'NEGATE':
      return (rows, at) => -first(rows, at);
    case '=':
    case '<>':
      return comparison(operator, first, second, byNumber);
    case '<':
    case '<=':
    case '>':
    case '>=':
      return comparison(operator, first, second, isText ? byText(context.texts) : byNumber);
    case 'BETWEEN':
      return between(first, second, third, isText ? byText(context.texts) : byNumber);
    case 'IN':
      return among(first, operands.slice(1));
    case 'AND':
      return connective(first, second, 0);
    case 'OR':
      return connective(first, second, 1);
    case 'NOT':
      return (rows, at) => 1 - first(rows, at);
    case 'IS NULL':
      return (rows, at) => (isNull(first(rows, at)) ? 1 : 0);
    case 'SAME':
      return (rows, at) => (isSame(first(rows, at), second(rows, at)) ? 1 : 0);
    case 'COALESCE':
      return (rows, at) => {
        let value = NULL;
        for (let index = 0; index < operands.length && isNull(value); index++) value = operands[index](rows, at);
        return value;
      };
    case 'CASE':
      return choice(() => 1, operands);
    case 'CASE OF':
      return choice(first, operands.slice(1));
  }
}

const byNumber: Order = (left, right) => left - right;

function byText(texts: TextPool): Order {
  return (left, right) => texts.compare(left, right);
}

function comparison(operator: Comparison, left: Evaluate, right: Evaluate, order: Order): Evaluate {
  const [ifLess, ifEqual, ifGreater] = OUTCOMES[operator];
  return (rows, at) => {
    const standing = order(left(rows, at), right(rows, at));
    if (standing < 0) return ifLess;
    if (standing > 0) return ifGreater;
    return standing === 0 ? ifEqual : NULL;
  };
}

function between(subject: Evaluate, low: Evaluate, high: Evaluate, order: Order): Evaluate {
  return (rows, at) => {
    const value = subject(rows, at);
    const aboveLow = order(value, low(rows, at));
    const belowHigh = order(high(rows, at), value);
    if (aboveLow < 0 || belowHigh < 0) return 0;
    return isNull(aboveLow) || isNull(belowHigh) ? NULL : 1;
  };
}

function among(subject: Evaluate, choices: readonly Evaluate[]): Evaluate {
  return (rows, at) => {
    const value = subject(rows, at);
    if (isNull(value)) return NULL;
    let outcome = 0;
    for (const evaluate of choices) {
      const candidate = evaluate(rows, at);
      if (candidate === value) return 1;
      if (isNull(candidate)) outcome = NULL;
    }
    return outcome;
  };
}

/** AND where `decisive` is 0, OR where it is 1: that value on either side settles it, even against NULL. */
function connective(left: Evaluate, right: Evaluate, decisive: 0 | 1): Evaluate {
  return (rows, at) => {
    const first = left(rows, at);
    if (first === decisive) return decisive;
    const second = right(rows, at);
    return second === decisive || !isNull(first) ? second : NULL;
  };
}

function choice(subject: Evaluate, branches: readonly Evaluate[]): Evaluate {
  const otherwise = branches.length - 1;
  return (rows, at) => {
    const wanted = subject(rows, at);
    for (let branch = 0; branch < otherwise; branch += 2) {
      if (branches[branch](rows, at) === wanted) return branches[branch + 1](rows, at);
    }
    return branches[otherwise](rows, at);
  };
}
