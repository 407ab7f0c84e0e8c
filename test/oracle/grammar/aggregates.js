/** Aggregate calls. Those that SQLite lacks are written out from their definitions. */
import { comparand, condition } from './conditions.js';
import { spelled, sql } from './fragments.js';
import { ofType, reference } from './scope.js';
import { literal, value } from './values.js';

/**
 * An aggregate over the rows of `rowScope`. Its argument and its filter each use a column of those rows: one that used
 * only outer columns would, in SQL, belong to the outer query.
 */
export function aggregate(rowScope, type) {
  const scope = { ...rowScope, depth: 1, nesting: 0, allowsNow: false };
  const { choose, columns } = scope;
  const filter = choose.maybe(0.2, () => rowFilter(scope));
  const call = (name, argument) => sql`${name}(${argument})${filter && sql` FILTER (WHERE ${filter})`}`;
  const distinct = choose.maybe(0.2, () => 'DISTINCT ');
  const over = (names, argument) => call(choose.pick(names), sql`${distinct}${argument}`);

  const statistic = (name, definition, parameter) => {
    const x = ownValue(scope, 'number');
    const kept = sql`${x} IS NOT NULL${filter && sql` AND ${filter}`}`;
    const sorted = sql`json_each(json_group_array(${distinct}${x} ORDER BY ${x}) FILTER (WHERE ${kept}))`;
    const weir = call(name, sql`${distinct}${x}${parameter}`);
    return spelled({ weir, sqlite: sql`(SELECT ${definition} FROM ${sorted})` });
  };
  const percentile = (fraction) => statistic('PERCENTILE', interpolated(fraction), `, ${fraction}`);

  const isNumber = type === 'number';
  const isInexact = type === 'inexact';
  const hasNumbers = ofType(columns, 'number').length > 0;
  const countable = columns.filter((column) => column.type !== 'inexact');
  return choose.among(
    `${type} aggregate`,
    [isNumber && 3, () => call('COUNT', '*')],
    [isNumber && countable.length > 0 && 2, () => over(['COUNT'], reference(scope, choose.pick(countable)))],
    [isNumber && hasNumbers && 3, () => over(['SUM'], ownValue(scope, type))],
    [type !== 'boolean' && ofType(columns, type).length > 0 && 4, () => over(['MAX', 'MIN'], ownValue(scope, type))],
    [isNumber && hasNumbers, () => statistic('MEDIAN', interpolated(0.5))],
    [isNumber && hasNumbers, () => percentile(choose.pick([0.25, 0, 0.5, 0.75, 0.875, 1]))],
    [isInexact && hasNumbers && 2, () => over(['AVG'], ownValue(scope, 'number'))],
    [isInexact && hasNumbers, () => statistic('VARIANCE', VARIANCE)],
    [isInexact && hasNumbers, () => statistic('STDDEV', `sqrt(${VARIANCE})`)],
    // Whatever the columns and the type, there is some aggregate to be had.
    [0.01, () => sql`CASE WHEN ${call('COUNT', '*')} > 1 THEN ${literal(scope, type)} END`],
  );
}

/** The one division comes last, so equal variances are equal to the bit and a view of one changes only when it should. */
const VARIANCE = '1.0 * (COUNT(*) * SUM(value * value) - SUM(value) * SUM(value)) / (COUNT(*) * (COUNT(*) - 1))';

/** The two values on either side of rank `fraction * (n - 1)`, each weighted by how near it is. */
function interpolated(fraction) {
  return `SUM(value * MAX(0, 1 - ABS(key - ${fraction} * (json_array_length(json) - 1))))`;
}

function ownValue(scope, type) {
  const { choose } = scope;
  const column = reference(scope, choose.pick(ofType(scope.columns, type)));
  return choose.among(
    'argument',
    [8, () => column],
    [type === 'number' && 2, () => sql`(${column} ${choose.pick(['+', '-'])} ${value(scope, type)})`],
    [0.5, () => sql`CASE WHEN ${condition(scope)} THEN ${column} END`],
  );
}

function rowFilter(scope) {
  const { choose } = scope;
  const column = choose.pick(scope.columns);
  const own = reference(scope, column);
  return choose.among(
    'filter',
    [
      column.type !== 'inexact' && 3,
      () => sql`${own} ${choose.pick(['>', '=', '<>'])} ${comparand(scope, column.type)}`,
    ],
    [1, () => sql`${own} IS NOT NULL AND ${condition(scope)}`],
  );
}
