/** FROM clauses. A relation is `{ text, columns, width }`, where `width` counts the windows multiplied together in it. */
import { condition, conditionOnNow, link } from './conditions.js';
import { joined, sql } from './fragments.js';
import { query } from './queries.js';
import { isolatedScope, ofType } from './scope.js';
import { windowOver } from './windows.js';

/** Both sides of the test enumerate products, so their size has to be kept down. */
const WIDTH_MAX = 3;

/** Returns the clause, the scope that it opens, and the conditions by which WHERE should tie its comma joins. */
export function from(outerScope) {
  const { choose, nesting } = outerScope;
  const items = [aliased(outerScope, relation(outerScope))];
  const width = () => items.reduce((total, item) => total + item.relation.width, 0);
  for (const probability of nesting === 2 ? [0.4, 0.12] : [0.12, 0.02]) {
    choose.maybe(width() < WIDTH_MAX ? probability : 0, () => {
      const next = choose.among('joined', [5, () => relation(outerScope)], [1, () => items[0].relation]);
      items.push(aliased(outerScope, next));
    });
  }
  const columns = items.flatMap((item) => item.columns);
  const scope = { ...outerScope, columns, levels: [columns, ...outerScope.levels], relations: items };

  const parts = [items[0].text];
  const links = [];
  // A comma binds more loosely than JOIN, so ON sees only the items since the last one.
  let visible = items[0].columns;
  for (const item of items.slice(1)) {
    const joinWith = (keyword, on) => {
      parts.push(sql` ${keyword} ${item.text} ON ${on({ ...scope, relations: [] }, visible, item.columns)}`);
      visible = [...visible, ...item.columns];
    };
    const joinWithComma = () => {
      parts.push(sql`, ${item.text}`);
      choose.maybe(0.85, () => links.push(link(scope, item.columns, visible)));
      visible = item.columns;
    };
    choose.among(
      'join',
      [3, joinWithComma],
      [3, () => joinWith(choose.pick(['JOIN', 'INNER JOIN']), innerOn)],
      [4, () => joinWith(choose.pick(['LEFT JOIN', 'LEFT OUTER JOIN']), leftOn)],
    );
  }
  return { text: joined(parts, ''), scope, links, width: width() };
}

function innerOn(scope, left, right) {
  const both = { ...scope, columns: [...left, ...right], allowsNow: true };
  return sql`${link(both, right, left)}${scope.choose.maybe(0.3, () => sql` AND ${condition(both)}`)}`;
}

/** Weir takes no subquery here, and NOW only beside the right side's columns. */
function leftOn(scope, left, right) {
  const { choose } = scope;
  const both = { ...scope, columns: [...left, ...right], nesting: 0 };
  const conditions = [
    link(both, right, left),
    choose.maybe(0.3, () => condition(both)),
    choose.maybe(ofType(right, 'time').length > 0 ? 0.15 : 0, () =>
      conditionOnNow({ ...both, columns: right, outer: [] }),
    ),
  ];
  return joined(conditions.filter(Boolean), ' AND ');
}

function relation(scope) {
  const { choose, sources } = scope;
  return choose.among(
    'relation',
    [7, () => windowed(scope, choose.among('source', ...sources.map((source) => [source.weight, () => source])))],
    [scope.nesting > 0, () => derivedTable(scope)],
  );
}

function derivedTable(scope) {
  const { text, columns, width } = query(isolatedScope(scope), {});
  return { text: sql`(${text})`, columns, width };
}

/** A source as one input of a query. Only streams take a window. */
export function windowed(scope, source, window = source.kind === 'stream' && windowOver(scope.choose, source)) {
  const input = { table: scope.newName('input'), source, window };
  const text = {
    weir: window?.text ? `${source.name} ${window.text}` : source.name,
    sqlite: input.table,
    inputs: [input],
  };
  return { text, source, columns: source.columns, width: 1 };
}

export function aliased(scope, relation) {
  const alias = scope.newName('r');
  return {
    relation,
    text: sql`${relation.text} ${scope.choose.maybe(0.3, () => 'AS ')}${alias}`,
    columns: relation.columns.map(({ name, type }) => ({ alias, name, type })),
  };
}
