/**
 * What a program should say, by the definition of the language: at every millisecond, cut each window afresh, have
 * SQLite run the query over the cuts, and compare the answer with the one before. Nothing here is incremental.
 */
import fc from 'fast-check';
import Database from 'libsql';
import { without } from './bags.js';
import { cut } from './cut.js';
import { END_MS, STREAMS, startMsOf, TABLE, timeOf, valuesOf } from './data.js';

/** A case is passed over if a query would read more rows than this from another: a join of those could take minutes. */
const INPUT_ROWS_MAX = 60;

const database = new Database(':memory:');

export function expectedResults(queries, data) {
  const startMs = startMsOf(data);
  const instants = Array.from({ length: END_MS + 1 - startMs }, (_, index) => startMs + index);

  // A stream's past is its readings. That of a table or a view is its rows at each instant.
  const pasts = new Map([[TABLE.name, new Map(instants.map((nowMs) => [nowMs, data[TABLE.name]]))]]);
  for (const { name } of STREAMS) {
    const readings = data[name].map((row) => ({ row, timeMs: timeOf(row), isBackdated: false }));
    pasts.set(name, readings.sort(byTime));
  }

  return queries.flatMap((query) => {
    if (query.kind === 'view') {
      const relations = evaluate(query, pasts, instants);
      pasts.set(query.name, relations);
      return changesOf(relations).flatMap(({ nowMs, lost, gained }) => [
        ...lost.map((row) => resultOf(query, nowMs, 'delete', row)),
        ...gained.map((row) => resultOf(query, nowMs, 'insert', row)),
      ]);
    }
    const readings = (query.isRelay ? relayed : streamed)(query, pasts, instants);
    pasts.set(query.name, readings);
    return readings.map(({ timeMs, row }) => resultOf(query, timeMs, 'insert', row));
  });
}

function streamed(query, pasts, instants) {
  const { operator, slidesMs, text } = query;
  const isBoundary = (nowMs) => slidesMs.some((slideMs) => nowMs % slideMs === 0);
  const hasArrival = (nowMs) =>
    text.inputs.some(
      ({ source }) => source.kind === 'stream' && pasts.get(source.name).some(({ timeMs }) => timeMs === nowMs),
    );
  const isBeat = slidesMs.length > 0 ? isBoundary : hasArrival;
  return changesOf(evaluate(query, pasts, instants)).flatMap(({ nowMs, rows, lost, gained }) => {
    const emitted = { ISTREAM: gained, DSTREAM: lost, RSTREAM: isBeat(nowMs) ? rows : [] }[operator];
    return emitted.map((row) => ({ row, timeMs: nowMs, isBackdated: isBoundary(nowMs) }));
  });
}

/** A stream that only filters, projects or merges keeps each reading's backdating, so each kind goes through alone. */
function relayed(query, pasts, instants) {
  return [false, true].flatMap((isBackdated) => {
    const ofKind = (name) => pasts.get(name).filter((reading) => reading.isBackdated === isBackdated);
    const parts = new Map(query.text.inputs.map(({ source }) => [source.name, ofKind(source.name)]));
    return streamed(query, parts, instants).map((reading) => ({ ...reading, isBackdated }));
  });
}

/** The query's rows at each instant. */
function evaluate({ text }, pasts, instants) {
  database.exec('BEGIN');
  try {
    for (const { table, source } of text.inputs) {
      database.exec(`CREATE TABLE ${table} (${source.columns.map(({ name }) => name)})`);
    }
    const statement = database.prepare(text.sqlite).raw();
    const loaded = new Map();
    let rows;
    return new Map(
      instants.map((nowMs) => {
        for (const input of text.inputs) {
          const values = valuesOf(contentsOf(input, pasts, nowMs));
          if (values === loaded.get(input)) continue;
          database.exec(`DELETE FROM ${input.table}; ${values && `INSERT INTO ${input.table} VALUES ${values}`}`);
          loaded.set(input, values);
          rows = undefined;
        }
        rows ??= statement.all();
        return [nowMs, rows];
      }),
    );
  } finally {
    database.exec('ROLLBACK');
  }
}

function contentsOf({ source, window }, pasts, nowMs) {
  if (source.kind === 'clock') return [[nowMs]];
  const past = pasts.get(source.name);
  const rows = source.kind === 'stream' ? cut(past, window, nowMs) : past.get(nowMs);
  fc.pre(rows.length <= INPUT_ROWS_MAX);
  return rows;
}

function changesOf(relations) {
  return [...relations].map(([nowMs, rows]) => {
    const before = relations.get(nowMs - 1) ?? [];
    if (rows === before) return { nowMs, rows, lost: [], gained: [] };
    return { nowMs, rows, lost: without(before, rows), gained: without(rows, before) };
  });
}

function resultOf({ name, columns }, time, op, values) {
  const fields = columns.map(({ name, type }, position) => {
    const value = values[position];
    return [name, type === 'boolean' && value !== null ? value === 1 : value];
  });
  return { query: name, time, op, row: Object.fromEntries(fields) };
}

function byTime(left, right) {
  return left.timeMs - right.timeMs;
}
