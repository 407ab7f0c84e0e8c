/** Expressions of a given type. */
import { aggregate } from './aggregates.js';
import { condition } from './conditions.js';
import { duration, spelled, sql } from './fragments.js';
import { ofType, reference } from './scope.js';
import { scalarSubquery } from './subqueries.js';

/** The values that the data holds, so that equalities are often true. */
const LITERALS = {
  number: [1, 0, 2, 1, 2, 3, -1, 0.5, 1.25],
  text: ["'a'", "'b'", "'c'"],
  time: [10, 15, 20],
  boolean: ['TRUE', 'FALSE'],
  inexact: [0.1],
};

export function value(scope, type) {
  const { choose, depth, nesting } = scope;
  const inner = { ...scope, depth: depth - 1, allowsNow: false };
  const mayNest = depth > 0;
  return choose.among(
    `${type} value`,
    [ofType(scope.columns, type).length > 0 ? 8 : 0.5, () => atom(scope, type)],
    [scope.ungrouped !== undefined && type !== 'boolean' && 12, () => aggregate(scope.ungrouped, type)],
    [mayNest && type === 'number' && 3, () => arithmetic(inner)],
    [mayNest && type === 'time' && 2, () => shiftedTime(inner)],
    [mayNest && type === 'inexact' && 3, () => quotient(value(inner, 'number'), value(inner, 'number'))],
    [mayNest && type === 'boolean' && 20, () => sql`(${condition(inner)})`],
    [mayNest && 0.5, () => sql`COALESCE(${value(inner, type)}, ${value(inner, type)})`],
    [mayNest && 0.5, () => caseOf(inner, type)],
    [mayNest && nesting > 0 && 0.7, () => scalarSubquery(inner, type)],
  );
}

export function atom(scope, type) {
  const [columns, outer] = [scope.columns, scope.outer].map((list) => ofType(list, type));
  return scope.choose.among(
    `${type} atom`,
    [columns.length > 0 && 12, () => reference(scope, scope.choose.pick(columns))],
    [outer.length > 0 && 2, () => reference(scope, scope.choose.pick(outer))],
    [0.4, () => literal(scope, type)],
  );
}

export function literal({ choose }, type) {
  return sql`${choose.pick(LITERALS[type])}`;
}

/** A type that decides comparisons exactly, as likely as the scope has columns of it. */
export function comparableType({ choose, columns }) {
  const types = columns.map(({ type }) => type).filter((type) => type !== 'boolean' && type !== 'inexact');
  return choose.pick(['number', ...types]);
}

function arithmetic(scope) {
  const { choose } = scope;
  const number = () => value(scope, 'number');
  const operand = () => choose.among('operand', [1, () => literal(scope, 'number')], [1, number]);
  return choose.among(
    'arithmetic',
    [4, () => sql`(${number()} ${choose.pick(['+', '-'])} ${operand()})`],
    // One factor is kept small, so that products and their squares stay exact.
    [1, () => sql`(${number()} * ${atom(scope, 'number')})`],
    [1, () => quotient(number(), choose.pick([2, 4, -2, 0]))],
    [1, () => remainder(number(), operand())],
    [1, () => sql`${choose.pick(['ABS', '-'])}(${number()})`],
    [ofType(scope.columns, 'time').length > 0, () => sql`(${value(scope, 'time')} - ${value(scope, 'time')})`],
  );
}

function shiftedTime(scope) {
  return sql`(${value(scope, 'time')} ${scope.choose.pick(['+', '-'])} ${duration(scope.choose.pick([1, 2, 5]))})`;
}

/** SQLite divides whole numbers without a fraction. */
function quotient(dividend, divisor) {
  return spelled({ weir: sql`(${dividend} / ${divisor})`, sqlite: sql`(1.0 * ${dividend} / ${divisor})` });
}

/** SQLite's own `%` truncates its operands first. */
export function remainder(dividend, divisor) {
  const sqlite = sql`(${dividend} - ${divisor} * CAST(${quotient(dividend, divisor)} AS INTEGER))`;
  return spelled({ weir: sql`(${dividend} % ${divisor})`, sqlite });
}

function caseOf(scope, type) {
  const { choose } = scope;
  const test = choose.among(
    'case',
    [2, () => sql`WHEN ${condition(scope)}`],
    [1, () => sql`${value(scope, 'number')} WHEN ${literal(scope, 'number')}`],
  );
  return sql`CASE ${test} THEN ${value(scope, type)}${choose.maybe(0.7, () => sql` ELSE ${value(scope, type)}`)} END`;
}
