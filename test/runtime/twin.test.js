/** The engine against a slow twin that cuts each window afresh at every millisecond. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Batch, Engine } from '../../runtime/index.ts';
import { asBag } from '../support/engine.js';

const LATENESS_MS = 3;
const END_MS = 70;
const STREAM = `CREATE STREAM R (k TEXT, x REAL, time TIMESTAMP) TIME BY time LATENESS ${LATENESS_MS} MS;`;

const reading = fc.record({
  k: fc.constantFrom('a', 'b', null),
  x: fc.option(fc.integer({ min: -4, max: 12 }).map((quarters) => quarters / 4)),
  gap: fc.constantFrom(0, 0, 1, 1, 2, 9),
  back: fc.constantFrom(0, 0, 0, 1, 3, 5),
});

const readings = fc.array(reading, { minLength: 1, maxLength: 25, size: 'max' }).map((list) => {
  let nowMs = 10;
  return list
    .map(({ k, x, gap, back }) => {
      nowMs += gap;
      return { k, x, time: nowMs - back };
    })
    .filter(({ time }) => time <= END_MS);
});

const query = fc.record({
  range: fc.option(fc.integer({ min: 1, max: 12 }), { freq: 6 }),
  slide: fc.option(fc.integer({ min: 1, max: 7 }), { freq: 2 }),
  shape: fc.constantFrom('rows', 'grouped', 'whole'),
  isFiltered: fc.boolean(),
});

function selectOf({ range, slide, shape, isFiltered }) {
  const window = range === null ? '' : `[RANGE ${range} MS${slide === null ? '' : ` SLIDE ${slide} MS`}]`;
  const aggregates = 'COUNT(*) AS n, MAX(x) AS x, MIN(x) AS low, SUM(x) AS total, AVG(x) AS mean, STDDEV(x) AS spread';
  const list = { rows: 'k, x', grouped: `k, ${aggregates}`, whole: `'a' AS k, ${aggregates}` }[shape];
  return `SELECT ${list} FROM R ${window} ${isFiltered ? 'WHERE x <> 1' : ''} ${shape === 'grouped' ? 'GROUP BY k' : ''}`;
}

function summarise(k, rows) {
  const values = rows.map(({ x }) => x).filter((x) => x !== null);
  const [count, total] = [values.length, values.reduce((sum, x) => sum + x, 0)];
  const scatter = count * values.reduce((sum, x) => sum + x * x, 0) - total * total;
  const orNull = (value) => (count === 0 ? null : value);
  const [x, low, mean] = [Math.max(...values), Math.min(...values), total / count].map(orNull);
  const spread = count < 2 ? null : Math.sqrt(scatter / (count * (count - 1)));
  return { k, n: rows.length, x, low, total: orNull(total), mean, spread };
}

function relationAt(nowMs, accepted, { range, slide, shape, isFiltered }) {
  const boundaryMs = nowMs - (nowMs % slide);
  const rows = accepted
    .filter(({ time }) => {
      if (range === null) return time <= nowMs;
      return slide === null ? nowMs - range < time && time <= nowMs : boundaryMs - range <= time && time < boundaryMs;
    })
    .filter(({ x }) => !isFiltered || (x !== null && x !== 1));
  if (shape === 'rows') return rows.map(({ k, x }) => ({ k, x }));
  if (shape === 'whole') return [summarise('a', rows)];
  return [...new Set(rows.map(({ k }) => k))].map((key) =>
    summarise(
      key,
      rows.filter(({ k }) => k === key),
    ),
  );
}

function without(rows, others) {
  const left = others.map((row) => JSON.stringify(row));
  return rows.filter((row) => {
    const index = left.indexOf(JSON.stringify(row));
    return index < 0 || !left.splice(index, 1);
  });
}

/** The relation at each instant from the first accepted reading on. */
function history(sent, shape) {
  let newestMs = -Infinity;
  const accepted = sent.filter(({ time }) => {
    newestMs = Math.max(newestMs, time);
    return time >= newestMs - LATENESS_MS;
  });
  const startMs = Math.min(...accepted.map(({ time }) => time));
  return Array.from({ length: END_MS + 1 - startMs }, (_, index) => [
    startMs + index,
    relationAt(startMs + index, accepted, shape),
  ]);
}

function run(sql, sent, batchLength) {
  const results = [];
  const engine = new Engine(STREAM + sql, { onResult: (result) => results.push(result) });
  for (let index = 0; index < sent.length; index += batchLength) {
    const batch = new Batch(engine.schema('R'), batchLength);
    for (const { k, x, time } of sent.slice(index, index + batchLength)) batch.append([k, x, time]);
    engine.push(batch);
  }
  engine.advance(END_MS);
  return results;
}

const batchLength = fc.constantFrom(1, 3, 100);

test('views and streams', () => {
  const agrees = (sent, shape, length) => {
    const expected = [];
    let before = [];
    for (const [time, rows] of history(sent, shape)) {
      const say = (name, op, list) => expected.push(...list.map((row) => ({ query: name, time, op, row })));
      say('v', 'delete', without(before, rows));
      say('v', 'insert', without(rows, before));
      if (shape.range === null || shape.slide === null) say('s', 'insert', without(rows, before));
      else if (time % shape.slide === 0) say('s', 'insert', rows);
      before = rows;
    }
    const sql = `CREATE VIEW v AS ${selectOf(shape)}; CREATE STREAM s AS ${selectOf(shape)}`;
    expect(asBag(run(sql, sent, length))).toEqual(asBag(expected));
  };
  fc.assert(fc.property(readings, query, batchLength, agrees), { seed: 3, numRuns: 1500 });
});

/** One key's step under `FIRE WHEN x > 1.5 FOR hold CLEAR WHEN x < 1`. */
function judge(state, values, time, holdMs) {
  const all = (holds) => values.length > 0 && values.every((x) => x !== null && holds(x));
  const ops = [];
  if (state.isRaised && all((x) => x < 1)) {
    Object.assign(state, { isRaised: false, isStale: false });
    return ['clear'];
  }
  if (state.isStale && values.length > 0) ops.push('fire');
  if (!state.isRaised) {
    if (all((x) => x <= 1.5)) state.dueMs = undefined;
    else if (values.some((x) => x > 1.5)) state.dueMs ??= time + holdMs;
    if (state.dueMs === time) Object.assign(state, { isRaised: ops.push('fire') > 0, dueMs: undefined });
  }
  if (state.isRaised && values.length === 0 && !state.isStale) ops.push('stale');
  state.isStale = state.isRaised && values.length === 0;
  return ops;
}

test('alerts over relations', () => {
  const windowed = query.filter(({ range, shape }) => range !== null || shape !== 'rows');
  const agrees = (sent, shape, holdMs, length) => {
    const expected = { a: [], b: [], null: [] };
    const states = { a: {}, b: {}, null: {} };
    for (const [time, rows] of history(sent, shape)) {
      for (const key of Object.keys(states)) {
        const values = rows.filter(({ k }) => String(k) === key).map(({ x }) => x);
        expected[key].push(...judge(states[key], values, time, holdMs).map((op) => `${time} ${op}`));
      }
    }
    const actual = { a: [], b: [], null: [] };
    const sql = `CREATE ALERT a BY k AS ${selectOf(shape)} FIRE WHEN x > 1.5 FOR ${holdMs} MS CLEAR WHEN x < 1`;
    for (const { time, op, row } of run(sql, sent, length)) actual[row.k].push(`${time} ${op}`);
    expect(actual).toEqual(expected);
  };
  fc.assert(fc.property(readings, windowed, fc.nat(6), batchLength, agrees), { seed: 4, numRuns: 1500 });
});

test('alerts on single readings do not depend on how the readings are batched', () => {
  const agrees = (sent, holdMs) => {
    const sql = `CREATE ALERT a BY k AS SELECT k, x FROM R FIRE WHEN x > 1.5 FOR ${holdMs} MS CLEAR WHEN x < 1`;
    const [single, whole] = [1, 100].map((length) => run(sql, sent, length).map((result) => JSON.stringify(result)));
    expect(whole.sort()).toEqual(single.sort());
  };
  fc.assert(fc.property(readings, fc.nat(6), agrees), { seed: 5, numRuns: 1000 });
});
