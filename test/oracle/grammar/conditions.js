/** Conditions. Each binds at least as tightly as AND, so they can be strung together as they are. */
import { duration, joined, NOW, spelled, sql } from './fragments.js';
import { ofType, reference } from './scope.js';
import { existence, membership, noGreaterRow, scalarSubquery } from './subqueries.js';
import { atom, comparableType, literal, value } from './values.js';

export const ORDERINGS = ['>', '<', '>=', '<='];
const COMPARISONS = [...ORDERINGS, '=', '<>'];

/** No mean, spread or quotient of the data comes within rounding error of a binary fraction plus this. */
const OFF_GRID = 0.00123457;

export function condition(scope) {
  const { choose, columns, depth, nesting } = scope;
  const inner = { ...scope, depth: depth - 1 };
  const plain = { ...scope, allowsNow: false };
  const has = (type) => ofType(columns, type).length > 0;
  const isGrouped = scope.ungrouped !== undefined;
  const hasTime = has('time') || (isGrouped && ofType(scope.ungrouped.columns, 'time').length > 0);
  const mayQuery = nesting > 0 && depth >= 0;
  return choose.among(
    'condition',
    [7, () => comparison(plain, comparableType(scope))],
    [1.5, () => sql`${value(plain, comparableType(scope))} IS ${negation(scope, 0.7)}NULL`],
    [1, () => between(plain, comparableType(scope))],
    [1, () => inList(plain, comparableType(scope))],
    [has('boolean') && 3, () => atom(plain, 'boolean')],
    [(has('inexact') || isGrouped) && 2, () => inexactComparison(plain, value(plain, 'inexact'))],
    [scope.allowsNow && hasTime && 3, () => conditionOnNow(scope)],
    [depth > 0 && 2.5, () => sql`(${condition(inner)} OR ${condition(inner)})`],
    [depth > 0 && 0.7, () => sql`(${condition(inner)} AND ${condition(inner)})`],
    [depth > 0 && 1.2, () => sql`NOT (${condition(inner)})`],
    [mayQuery && 2, () => existence(plain)],
    [mayQuery && 2, () => membership(plain)],
    [mayQuery && 1.5, () => scalarComparison(plain, comparableType(scope))],
    [mayQuery && 0.5, () => inexactComparison(plain, scalarSubquery(plain, 'inexact'))],
    [mayQuery && scope.relations.length > 0 && 2, () => noGreaterRow(plain)],
  );
}

export function negation({ choose }, probability = 0.5) {
  return choose.maybe(probability, () => 'NOT ');
}

/** Ties one of the `near` columns to one of the `far`, as a join or a correlation does. Most are plain equalities. */
export function link(scope, near, far) {
  const { choose } = scope;
  const pairs = near
    .filter(({ type }) => type !== 'inexact')
    .flatMap((left) => ofType(far, left.type).map((right) => [left, right]));
  if (pairs.length === 0) return sql`TRUE`;
  const single = () => {
    const pair = choose.pick(pairs);
    const [left, right] = pair.map((column) => reference(scope, column));
    const { type } = pair[0];
    return choose.among(
      'link',
      [type === 'time' ? 2 : 8, () => sql`${left} = ${right}`],
      [2, () => sql`${right} ${choose.pick(COMPARISONS)} ${left}`],
      [type === 'number', () => sql`${left} + ${literal(scope, type)} = ${right}`],
      [type === 'number', () => sql`ABS(${right}) = COALESCE(${left}, 0)`],
      [type === 'time' && 4, () => sql`${left} - ${right} ${choose.pick(ORDERINGS)} ${someDuration(scope)}`],
      [type === 'time' && 2, () => sql`${left} BETWEEN ${right} AND ${right} + ${someDuration(scope)}`],
    );
  };
  return choose.among(
    'links',
    [8, single],
    [0.7, () => sql`${single()} AND ${single()}`],
    [1, () => sql`(${single()} OR ${single()})`],
  );
}

export function conditionOnNow(scope) {
  const { choose } = scope;
  const time = value({ ...scope, nesting: 0, allowsNow: false }, 'time');
  const comparison = choose.pick([...ORDERINGS, ...COMPARISONS]);
  const ago = () => {
    const moment = sql`${NOW} - ${someDuration(scope)}`;
    return choose.maybe(0.3) ? spelled({ weir: sql`[${moment}]`, sqlite: moment }) : moment;
  };
  return choose.among(
    'now',
    [4, () => sql`${time} ${comparison} ${ago()}`],
    [1, () => sql`${ago()} ${comparison} ${time}`],
    [2, () => sql`${NOW} - ${time} ${comparison} ${choose.pick([3, 0, 1, 7, 2.5])}`],
    [1, () => sql`${time} + ${someDuration(scope)} ${comparison} ${NOW}`],
    [1, () => sql`${time} ${negation(scope)}BETWEEN ${ago()} AND ${ago()}`],
  );
}

function someDuration({ choose }) {
  return duration(choose.pick([5, 1, 2, 3, 8, 15]));
}

function comparison(scope, type) {
  const { choose } = scope;
  const left = value(scope, type);
  const right = comparand(scope, type);
  // A column compared with itself would only empty the result, or let all of it through.
  return sql`${left} ${choose.pick(COMPARISONS)} ${right.sqlite === left.sqlite ? literal(scope, type) : right}`;
}

export function comparand(scope, type) {
  return scope.choose.among('comparand', [3, () => literal(scope, type)], [2, () => value(scope, type)]);
}

function scalarComparison(scope, type) {
  return sql`${atom(scope, type)} ${scope.choose.pick(COMPARISONS)} ${scalarSubquery(scope, type)}`;
}

function inexactComparison(scope, inexact) {
  return sql`${atom(scope, 'number')} + ${OFF_GRID} ${scope.choose.pick(ORDERINGS)} ${inexact}`;
}

function between(scope, type) {
  return sql`${value(scope, type)} ${negation(scope)}BETWEEN ${literal(scope, type)} AND ${value(scope, type)}`;
}

function inList(scope, type) {
  const { choose } = scope;
  const item = () =>
    choose.among('item', [6, () => literal(scope, type)], [1, () => atom(scope, type)], [1, () => sql`NULL`]);
  return sql`${value(scope, type)} ${negation(scope)}IN (${joined(choose.several(1, 4, item))})`;
}
