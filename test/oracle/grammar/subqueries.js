/** Subqueries in expressions. */
import { condition, negation, ORDERINGS } from './conditions.js';
import { joined, spelled, sql } from './fragments.js';
import { aliased, windowed } from './from.js';
import { query } from './queries.js';
import { correlatedScope, reference } from './scope.js';
import { comparableType, value } from './values.js';

/** Of several rows SQLite takes the first, where Weir says NULL. */
export function scalarSubquery(scope, type) {
  const { text, columns } = query(correlatedScope(scope), { types: [type], prefersOneRow: true });
  const sqlite = sql`(SELECT CASE COUNT(*) WHEN 1 THEN MAX(${columns[0].name}) END FROM (${text}))`;
  return spelled({ weir: sql`(${text})`, sqlite });
}

export function membership(scope) {
  const type = comparableType(scope);
  const { text } = query(correlatedScope(scope), { types: [type] });
  return sql`${value({ ...scope, depth: scope.depth - 1 }, type)} ${negation(scope)}IN (${text})`;
}

/** SQLite drops a DISTINCT that stands directly under EXISTS, even where an OFFSET depends on it. */
export function existence(scope) {
  const { text } = query(correlatedScope(scope), {});
  return sql`${negation(scope)}EXISTS (${spelled({ weir: text, sqlite: sql`SELECT 1 FROM (${text})` })})`;
}

/** "No row of the same key beats this one", which invites a plan of its own, and near misses of that shape. */
export function noGreaterRow(outerScope) {
  const { choose } = outerScope;
  const own = choose.pick(outerScope.relations);
  const rival = aliased(
    outerScope,
    choose.among(
      'rival',
      [5, () => own.relation],
      [own.relation.source !== undefined, () => windowed(outerScope, own.relation.source)],
    ),
  );
  const scope = {
    ...correlatedScope(outerScope),
    columns: rival.columns,
    levels: [rival.columns, ...outerScope.levels],
  };
  const positions = [...own.columns.keys()].filter((position) => own.columns[position].type !== 'inexact');
  if (positions.length === 0) return sql`NOT EXISTS (SELECT * FROM ${rival.text})`;

  const compare = (position, operator) => {
    const [theirs, ours] = [rival, own].map(({ columns }) => reference(scope, columns[position]));
    return choose.maybe(0.2) ? sql`${ours} ${operator} ${theirs}` : sql`${theirs} ${operator} ${ours}`;
  };
  const beats = ([position, ...tieBreakers]) => {
    const outright = compare(position, choose.pick(ORDERINGS));
    if (tieBreakers.length === 0) return outright;
    return sql`(${outright} OR (${compare(position, '=')} AND ${beats(tieBreakers)}))`;
  };
  const unused = (used) => {
    const left = positions.filter((position) => !used.includes(position));
    return choose.pick(left.length > 0 ? left : positions);
  };
  const keys = choose.several(0, 2, unused);
  const order = choose.several(1, 3, (used) => unused([...keys, ...used]));
  const conditions = [
    ...keys.map((position) => compare(position, '=')),
    beats(order),
    choose.maybe(0.2, () => condition(scope)),
  ];
  const where = joined(conditions.filter(Boolean), ' AND ');
  return sql`${choose.maybe(0.1) ? '' : 'NOT '}EXISTS (SELECT * FROM ${rival.text} WHERE ${where})`;
}
