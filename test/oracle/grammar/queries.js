/**
 * Queries, as `{ text, columns, width, isBare }`. A bare query can stand in a set operation without parentheses.
 *
 * The caller may ask for columns of given `types`, for no inexact ones (`isExact`), or say that it `prefersOneRow`.
 */
import { aggregate } from './aggregates.js';
import { condition, link } from './conditions.js';
import { joined, spelled, sql } from './fragments.js';
import { from } from './from.js';
import { reference } from './scope.js';
import { comparableType, literal, remainder, value } from './values.js';

export function query(scope, wanted) {
  const mayBeExact = !wanted.types?.includes('inexact');
  const exact = { ...wanted, isExact: true };
  return scope.choose.among(
    'query',
    [15, () => select(scope, wanted)],
    [mayBeExact && 2, () => setOperation(scope, exact)],
    [mayBeExact && (wanted.prefersOneRow ? 4 : 2), () => limited(scope, exact)],
  );
}

function setOperation(scope, wanted) {
  const { choose } = scope;
  const shallow = { ...scope, depth: 1, nesting: Math.min(scope.nesting, 1) };
  const arm = (shape) => choose.among('query', [10, () => select(shallow, shape)], [1, () => limited(shallow, shape)]);
  const operator = () => choose.pick(['UNION ALL', 'UNION', 'EXCEPT', 'INTERSECT']);
  const first = arm({ ...wanted, columnsMax: 2 });
  const alike = { ...wanted, types: first.columns.map(({ type }) => type) };
  return choose.among(
    'set operation',
    [5, () => combined([first, arm(alike)], operator())],
    [1, () => combined([first, arm(alike), arm(alike)], operator())],
    [1, () => combined([combined([first, arm(alike)], operator()), arm(alike)], operator())],
    [1, () => combined([first, combined([arm(alike), arm(alike)], operator())], operator())],
  );
}

export function combined(arms, operator) {
  // SQLite takes no parentheses around an arm.
  const texts = arms.map(({ text, isBare }) =>
    isBare ? text : spelled({ weir: sql`(${text})`, sqlite: sql`SELECT * FROM (${text})` }),
  );
  const width = Math.max(...arms.map((arm) => arm.width));
  return { text: joined(texts, ` ${operator} `), columns: arms[0].columns, width, isBare: false };
}

/** Orders by every column, so that rows which tie are equal and it does not matter which are kept. */
function limited(scope, wanted) {
  const { choose } = scope;
  const body = choose.among(
    'limited',
    [8, () => select(scope, { ...wanted, prefersOneRow: false })],
    [scope.depth > 1, () => setOperation(scope, wanted)],
  );
  const unordered = [...body.columns];
  const keys = body.columns.map(() => {
    const [column] = unordered.splice(choose.pick([...unordered.keys()]), 1);
    const position = body.columns.indexOf(column) + 1;
    const key = spelled({ weir: choose.maybe(0.15) ? position : column.name, sqlite: position });
    return sql`${key}${choose.pick(['', ' DESC', ' ASC', ' DESC'])}`;
  });
  const limit = choose.pick(wanted.prefersOneRow ? [1, 1, 1, 2] : [1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 0]);
  const offset = choose.maybe(0.25, () => ` OFFSET ${choose.pick([1, 1, 2, 3])}`);
  return { ...body, text: sql`${body.text} ORDER BY ${joined(keys)} LIMIT ${limit}${offset}`, isBare: false };
}

function select(outerScope, wanted) {
  const { text: source, scope, links, width } = from(outerScope);
  const { choose, columns, outer } = scope;
  const conditions = [
    ...links,
    choose.maybe(outer.length > 0 ? 0.7 : 0, () => link(scope, columns, outer)),
    choose.maybe(scope.nesting === 2 ? 0.55 : 0.3, () => condition({ ...scope, allowsNow: true })),
    choose.maybe(0.05, () => condition({ ...scope, allowsNow: true })),
  ].filter(Boolean);
  const where = conditions.length > 0 ? sql` WHERE ${joined(conditions, ' AND ')}` : undefined;

  const mayStar =
    wanted.types === undefined && scope.relations.length === 1 && !(wanted.isExact && hasInexact(columns));
  const result = choose.among(
    'select',
    [6, () => selectList(scope, wanted)],
    [mayStar && 1.5, () => ({ list: '*', columns: columns.map(({ name, type }) => ({ name, type })) })],
    [wanted.prefersOneRow ? 25 : 2, () => summary(scope, wanted)],
    [4, () => groups(scope, wanted)],
  );
  const distinct = choose.maybe(hasInexact(result.columns) ? 0 : 0.15, () => 'DISTINCT ');
  const text = sql`SELECT ${distinct}${result.list} FROM ${source}${where}${result.grouping}`;
  return { text, columns: result.columns, width, isBare: true };
}

function hasInexact(columns) {
  return columns.some(({ type }) => type === 'inexact');
}

/** Aggregates with no GROUP BY. The first column is sure to hold one, since nothing else makes the query a summary. */
function summary(rowScope, wanted) {
  const scope = groupScope(rowScope, []);
  return { ...selectList(scope, wanted, (type) => aggregate(rowScope, type)), grouping: having(scope, 0.15) };
}

function groups(rowScope, wanted) {
  const usable = rowScope.columns.filter(({ type }) => type !== 'inexact');
  if (usable.length === 0) return summary(rowScope, wanted);
  const keys = [...new Set(rowScope.choose.several(1, 2, () => groupKey(rowScope, rowScope.choose.pick(usable))))];
  const scope = groupScope(rowScope, keys);
  const by = joined(keys.map((key) => reference(scope, key)));
  return { ...selectList(scope, wanted), grouping: sql` GROUP BY ${by}${having(scope, 0.4)}` };
}

function groupKey(scope, column) {
  const { type } = column;
  const own = () => reference(scope, column);
  return scope.choose.among(
    'key',
    [10, () => column],
    [type === 'number', () => ({ type, expression: remainder(own(), 2) })],
    [1, () => ({ type, expression: sql`COALESCE(${own()}, ${literal(scope, type)})` })],
    [1, () => ({ type: 'boolean', expression: sql`(${own()} > ${literal(scope, type)})` })],
  );
}

function groupScope(rowScope, keys) {
  return { ...rowScope, columns: keys, relations: [], ungrouped: rowScope };
}

function having(scope, probability) {
  return scope.choose.maybe(probability, () => sql` HAVING ${condition({ ...scope, allowsNow: true })}`);
}

function selectList(scope, { types, isExact, columnsMax = 4 }, firstValue) {
  const { choose } = scope;
  const isGrouped = scope.ungrouped !== undefined;
  const anyType = () =>
    choose.among(
      'type',
      [8, () => comparableType(scope.ungrouped ?? scope)],
      [1, () => 'boolean'],
      [!isExact && (isGrouped ? 3 : 0.3), () => 'inexact'],
    );
  const item = (earlier, type) => {
    const passable = scope.columns.filter(
      (column) =>
        (type === undefined ? !(isExact && column.type === 'inexact') : column.type === type) &&
        !earlier.some(({ name }) => name === column.name),
    );
    const build = (earlier.length === 0 && firstValue) || ((type) => value(scope, type));
    return choose.among(
      'output',
      [passable.length > 0 && (isGrouped ? 1 : 2), () => passed(scope, choose.pick(passable))],
      [1, () => computed(scope, type ?? anyType(), build)],
    );
  };
  const items = types === undefined ? choose.several(1, columnsMax, item) : [];
  for (const type of types ?? []) items.push(item(items, type));
  return { list: joined(items.map(({ text }) => text)), columns: items.map(({ name, type }) => ({ name, type })) };
}

/** A column keeps its name when it has no alias. */
function passed(scope, column) {
  const { name, type } = column;
  const text = reference(scope, column);
  if (name === undefined) return computed(scope, type, () => text);
  return { name, type, text: spelled({ weir: text, sqlite: sql`${text} AS ${name}` }) };
}

function computed(scope, type, build) {
  const name = scope.newName('c');
  return { name, type, text: sql`${build(type)} AS ${name}` };
}
