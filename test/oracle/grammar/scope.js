/**
 * What the grammar may use at one point of a query. A scope holds:
 *
 * - `choose`, `sources` and `newName`, which are the same throughout a query;
 * - `columns`, those of this SELECT, and `outer`, those of the SELECTs around it;
 * - `levels`, every column of each FROM from the innermost out, usable or not, which decides what a bare name means;
 * - `relations`, the items of this FROM, and `ungrouped`, the scope of an aggregate's argument, where there is one;
 * - `depth` and `nesting`, how many more levels of expression and of query may open;
 * - `allowsNow`.
 *
 * A column's type is `number`, `text`, `time`, `boolean` or `inexact`. A `number` is a small binary fraction, so sums and
 * products of them come out the same in any order. An `inexact` one has been rounded, and must never decide anything.
 */
import { spelled, sql } from './fragments.js';

export function topScope(choose, sources, newName) {
  return { choose, sources, newName, columns: [], outer: [], levels: [], relations: [], depth: 2, nesting: 2 };
}

/** The scope in which a subquery of an expression starts. */
export function correlatedScope(scope) {
  const outer = [...scope.columns.filter(({ expression }) => expression === undefined), ...scope.outer];
  return { ...isolatedScope(scope), outer, levels: scope.levels };
}

/** The scope in which a subquery in FROM starts: it sees nothing of the queries around it. */
export function isolatedScope({ choose, sources, newName, nesting }) {
  return { ...topScope(choose, sources, newName), depth: 1, nesting: nesting - 1 };
}

export function ofType(columns, type) {
  return columns.filter((column) => column.type === type);
}

/** SQLite is always given the qualified name, so that Weir's rules for bare names are tested and not assumed. */
export function reference({ choose, levels }, column) {
  if (column.expression !== undefined) return column.expression;
  const qualified = sql`${column.alias}.${column.name}`;
  const namesakes = levels
    .map((level) => level.filter(({ name }) => name === column.name))
    .find((found) => found.length > 0);
  const isUnambiguous = namesakes.length === 1 && namesakes[0] === column;
  return choose.maybe(isUnambiguous ? 0.5 : 0) ? spelled({ weir: column.name, sqlite: qualified }) : qualified;
}
