/**
 * Programs: a few standing queries, of which the later read the earlier. Each is also a source, and is described by
 * `{ name, kind, columns, statement, text, operator, slidesMs }`, where `operator` is the one in force, named or not.
 */
import { STREAMS, TABLE } from '../data.js';
import { condition } from './conditions.js';
import { joined, spelled, sql } from './fragments.js';
import { aliased, windowed } from './from.js';
import { combined, query } from './queries.js';
import { reference, topScope } from './scope.js';
import { NO_WINDOW, slideWindow } from './windows.js';

export function program(choose) {
  const counts = {};
  const newName = (prefix) => {
    counts[prefix] = (counts[prefix] ?? 0) + 1;
    return `${prefix}${counts[prefix]}`;
  };
  const declared = [...STREAMS, TABLE];
  const scope = topScope(choose, declared, newName);
  const over = (source) => ({ ...scope, sources: [{ ...source, weight: 20 }, ...declared] });

  return choose.among(
    'program',
    [11, () => [standing(scope, query(scope, {}))]],
    // One body under two names, for the planner to share.
    [2, () => twice(scope, query(scope, {}))],
    [4, () => chain(standing(scope, query(scope, {})), (first) => standing(scope, query(over(first), {})))],
    [2.5, () => rollUp(scope, over)],
    [0.5, () => chain(shortMerge(scope, STREAMS), (merged) => standing(scope, query(over(merged), {})))],
  );
}

function twice(scope, body) {
  return [standing(scope, body), standing(scope, body)];
}

function chain(first, next) {
  return [first, next(first)];
}

function standing(scope, body) {
  const { inputs } = body.text;
  const reads = (kind) => inputs.some(({ source }) => source.kind === kind);
  const hasBeat = slidesOf(body).length > 0 || (reads('stream') && !reads('view'));
  return scope.choose.among(
    'standing',
    [5, () => view(scope, body)],
    [2, () => stream(scope, body)],
    [1, () => stream(scope, body, 'ISTREAM')],
    [1, () => stream(scope, body, 'DSTREAM')],
    [hasBeat && 1.5, () => stream(scope, body, 'RSTREAM')],
  );
}

function view({ newName }, { text, columns }) {
  const name = newName('q');
  const isSlid = text.inputs.some(followsSlide);
  return { name, kind: 'view', columns, text, isSlid, statement: `CREATE VIEW ${name} AS ${text.weir}` };
}

function stream({ newName }, body, named) {
  const { text, columns } = body;
  const name = newName('q');
  const slidesMs = slidesOf(body);
  const operator = named ?? (slidesMs.length > 0 ? 'RSTREAM' : 'ISTREAM');
  const statement = `CREATE STREAM ${name} AS ${named === undefined ? text.weir : `${named} (${text.weir})`}`;

  // A later SLIDE must know whether a row was made by a SLIDE. Where other things move the query too, that is undefined.
  const isSlid = text.inputs.some(followsSlide);
  const isStepped = ({ source, window }) => source.kind === 'table' || (window?.slideMs && !window.delayMs);
  const isBackdated = slidesMs.length > 0 && (operator === 'RSTREAM' || text.inputs.every(isStepped));
  const allowsSlide = isBackdated || !isSlid;
  return { name, kind: 'stream', columns, text, statement, operator, slidesMs, isSlid, isBackdated, allowsSlide };
}

function slidesOf({ text }) {
  return text.inputs.flatMap(({ window }) => window?.slideMs ?? []);
}

function followsSlide({ source, window }) {
  return source.isSlid || window?.slideMs !== undefined;
}

/** Stepped results, passed on by streams that only filter, project or merge, and then read again. */
function rollUp(scope, over) {
  const { choose } = scope;
  const queries = [stepped(scope)];
  const relayed = () => {
    const last = queries.at(-1);
    const other = () =>
      choose.among('other', [1, () => STREAMS[1]], [1, () => queries[queries.push(stepped(scope)) - 1]]);
    const relay = choose.among(
      'relay',
      [3, () => stream(scope, filtered(scope, last))],
      [2, () => stream(scope, combined([filtered(scope, last), filtered(scope, other())], 'UNION ALL'))],
      [1, () => shortMerge(scope, [last, other()])],
    );
    const allowsSlide = relay.text.inputs.every(({ source }) => source.allowsSlide);
    return queries.push({ ...relay, isRelay: true, isBackdated: true, allowsSlide });
  };
  choose.several(0, 2, relayed);
  return [...queries, standing(scope, query(over(queries.at(-1)), {}))];
}

/** A stream of stepped results that has the columns of a declared stream, so that the two can be merged. */
function stepped(scope) {
  const { choose } = scope;
  const source = choose.pick(STREAMS);
  const { text } = windowed(scope, source, slideWindow(choose));
  const body = choose.pick([
    sql`SELECT * FROM ${text}`,
    sql`SELECT k, SUM(x) AS x, MIN(s) AS s, MAX(time) AS time FROM ${text} GROUP BY k`,
    sql`SELECT COUNT(*) AS k, MAX(x) AS x, MAX(s) AS s, MIN(time) AS time FROM ${text}`,
  ]);
  const operator = choose.pick([undefined, undefined, 'RSTREAM', 'ISTREAM', 'DSTREAM']);
  return stream(scope, { text: body, columns: source.columns }, operator);
}

function filtered(outerScope, source) {
  const { text, columns } = aliased(outerScope, windowed(outerScope, source, NO_WINDOW));
  const scope = { ...outerScope, columns, levels: [columns], depth: 1, nesting: 0 };
  const list = scope.choose.maybe(0.5, () => joined(columns.map((column) => reference(scope, column)))) ?? '*';
  const where = scope.choose.maybe(0.6, () => sql` WHERE ${condition(scope)}`);
  return { text: sql`SELECT ${list} FROM ${text}${where}`, columns: source.columns, width: 1, isBare: true };
}

/** Unlike SQL's UNION, this one keeps duplicates. */
function shortMerge(scope, sources) {
  const [left, right] = sources.map((source) => windowed(scope, source, NO_WINDOW).text);
  const text = spelled({
    weir: sql`SELECT * FROM ${left} UNION ${right}`,
    sqlite: sql`SELECT * FROM ${left} UNION ALL SELECT * FROM ${right}`,
  });
  return stream(scope, { text, columns: sources[0].columns });
}
