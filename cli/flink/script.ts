/** The statements that merge one query's flat partials on Flink. They run unchanged in batch and in streaming mode. */
import { refuse, type Span } from '../../runtime/errors.js';
import type { Functions } from '../../runtime/functions/registry.js';
import type { Query } from '../../runtime/planning/query.js';
import { type FlatLayout, OWN_COLUMNS } from '../../runtime/tree/flat-layout.js';
import { finishingOf } from './finishing.js';
import { type Merging, mergingOf } from './merging.js';
import { quoteName, quoteText, TYPES } from './spelling.js';

const WINDOW = ['weir_start', 'weir_end'];
const GROUP = [...WINDOW, 'weir_key'];
/** A window's place among all that its origin has said. */
const VERSION = ['weir_origin', ...WINDOW, 'weir_epoch', 'weir_revision'];
const FULLNESS = ['weir_heard', 'weir_with_data', 'weir_readings', 'weir_partial'];

export const PREAMBLE = `-- Written by weir export flink. Run it, and then select from the view that has the query's name.
-- In streaming mode, set table.exec.state.ttl to more than the longest that a partial may come late. Without that,
-- state grows for ever; with less, a late partial is merged alone, and its row replaces the fuller one.
`;

const list = (items: readonly string[]): string => items.map((item) => `\n  ${item}`).join(',');
const of = (table: string, columns: readonly string[]): string[] => columns.map((column) => `${table}.${column}`);
const join = (table: string, other: string, columns: readonly string[]): string =>
  `JOIN ${table} AS ${other} ON ${columns.map((column) => `p.${column} = ${other}.${column}`).join(' AND ')}`;

/** Throws a `WeirError` for what does not translate. */
export class Script {
  readonly #query: Query;
  readonly #layout: FlatLayout;
  readonly #merging: Merging;
  readonly #span: Span;

  constructor(query: Query, layout: FlatLayout, functions: Functions, span: Span) {
    [this.#query, this.#layout, this.#merging, this.#span] = [query, layout, mergingOf(layout, functions), span];
  }

  /** `options` are the connector's. A blank line comes before each statement, and nowhere else. */
  write(options: ReadonlyMap<string, string>): string {
    const statements = [this.#source(options), ...this.#latest(), ...this.#merged(), this.#results()];
    return statements.map((statement) => `\n${statement};\n`).join('');
  }

  /** No query's name starts so. */
  #name(role: string): string {
    return quoteName(`weir_${role}_${this.#query.name}`);
  }

  #view(role: string, purpose: string, select: string): string {
    return `-- ${purpose}\nCREATE TEMPORARY VIEW ${this.#name(role)} AS\n${select}`;
  }

  #source(options: ReadonlyMap<string, string>): string {
    const { keys, states } = this.#layout;
    const columns = [
      ...Object.entries(OWN_COLUMNS).map(([name, type]) => `${name} ${TYPES[type]}`),
      ...[...keys, ...states].map(({ name, type }) => `${quoteName(name)} ${TYPES[type]}`),
    ];
    const pairs = [...options].map((pair) => pair.map(quoteText).join(' = '));
    return `CREATE TEMPORARY TABLE ${this.#name('source')} (${list(columns)}\n) WITH (${list(pairs)}\n)`;
  }

  #latest(): string[] {
    const first = (from: string, partition: readonly string[], order: readonly string[], rank: string): string =>
      `SELECT * FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY ${partition.join(', ')}
    ORDER BY ${order.map((column) => `${column} DESC`).join(', ')}) AS weir_${rank}_rank
  FROM ${from})
WHERE weir_${rank}_rank = 1`;
    const whole = ['weir_id', ...VERSION, ...FULLNESS].join(', ');
    const own = `${this.#name('source')}\n  WHERE weir_plan = ${quoteText(this.#layout.plan)}`;
    const fullest = ['weir_heard', 'weir_readings'];
    return [
      this.#view(
        'rows',
        'Each row once, however often it came.',
        first(own, ['weir_id', 'weir_key'], ['weir_revision'], 'copy'),
      ),
      this.#view(
        'whole',
        'The partials whose rows have all come.',
        `SELECT ${whole},
  COUNT(*) FILTER (WHERE weir_overflow) AS weir_overflows
FROM ${this.#name('rows')}
GROUP BY ${whole}
HAVING COUNT(*) = MAX(weir_rows)`,
      ),
      this.#view(
        'latest',
        "The latest revision in each of an origin's epochs.",
        first(this.#name('whole'), VERSION.slice(0, -1), ['weir_revision', ...fullest, 'weir_id'], 'revision'),
      ),
      this.#view(
        'chosen',
        'The fullest of those, so that a wiped card never displaces what it has forgotten.',
        first(this.#name('latest'), ['weir_origin', ...WINDOW], [...fullest, 'weir_epoch'], 'epoch'),
      ),
      this.#view(
        'groups',
        'Its groups, and none that only another revision had.',
        `SELECT p.*\nFROM ${this.#name('rows')} AS p ${join(this.#name('chosen'), 'c', ['weir_id'])}\nWHERE p.weir_key IS NOT NULL`,
      ),
    ];
  }

  #merged(): string[] {
    const { pivots, totals, quantiles } = this.#merging;
    const grouped = (keys: readonly string[], values: readonly string[], from: string): string =>
      `SELECT ${keys.join(', ')},${list(values)}\nFROM ${from}\nGROUP BY ${keys.join(', ')}`;
    const groups = `${this.#name('groups')} AS p`;
    const keys = [...GROUP, 'weir_overflow', ...this.#layout.keys.map(({ name }) => quoteName(name))];
    const coverage = [
      'SUM(weir_heard) AS weir_heard',
      'SUM(weir_with_data) AS weir_with_data',
      'MAX(weir_partial) AS weir_partial',
      'SUM(weir_overflows) AS weir_overflows',
    ];
    const views = [
      this.#view('coverage', 'The gateways in each window.', grouped(WINDOW, coverage, this.#name('chosen'))),
    ];
    if (pivots.length > 0)
      views.push(
        this.#view('pivots', 'A value of each group, to measure its spread from.', grouped(GROUP, pivots, groups)),
      );
    const from = pivots.length > 0 ? `${groups}\n${join(this.#name('pivots'), 'c', GROUP)}` : groups;
    const merged = grouped(of('p', keys), ['MIN(p.weir_exact) AS weir_exact', ...totals], from);
    views.push(this.#view('totals', 'The states of each group, merged.', merged));
    for (const [index, [bins, values]] of [...quantiles].entries()) {
      const pairs = `${groups} CROSS JOIN UNNEST(p.${bins}) AS b (weir_pair)`;
      views.push(this.#view(`quantiles${index}`, 'Quantiles, from the bins.', grouped(GROUP, values, pairs)));
    }
    return views;
  }

  #results(): string {
    const { name, columns } = this.#query;
    const finishing = finishingOf(this.#query, this.#merging.terms, this.#span);
    const shown = columns.map((column, index) => {
      if (column.name.startsWith('weir_'))
        refuse(
          'not-for-flink',
          this.#span,
          `${name} cannot be exported: names like ${column.name} are kept for its own columns`,
          'give it another with AS',
        );
      const { sql } = finishing.columns[index];
      return `${TYPES[column.type] === 'BIGINT' ? `CAST(${sql} AS BIGINT)` : sql} AS ${quoteName(column.name)}`;
    });
    const errors = this.#layout.states.filter(({ role }) => role === 'error');
    const unblurred = errors.map((column) => `COALESCE(${quoteName(column.name)}, 0) = 0`);
    // Any key may have readings in some origin's overflow group.
    const exact = ['weir_exact', 'weir_overflows = 0', ...unblurred].join(' AND ');
    const own = ['weir_heard', 'weir_with_data', 'weir_partial', 'weir_overflow', `${exact} AS weir_exact`];
    const joins = [...this.#merging.quantiles.keys()].map(
      (_, index) => `\nLEFT JOIN ${this.#name(`quantiles${index}`)} USING (${GROUP.join(', ')})`,
    );
    const where = finishing.conditions.length > 0 ? `\nWHERE ${finishing.conditions.join(' AND ')}` : '';
    return `CREATE TEMPORARY VIEW ${quoteName(name)} AS
SELECT ${GROUP.join(', ')},${list([...shown, ...own])}
FROM ${this.#name('totals')}
JOIN ${this.#name('coverage')} USING (${WINDOW.join(', ')})${joins.join('')}${where}`;
  }
}
