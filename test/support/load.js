/** Runs queries under load, and sets what they say against what they say with all the memory that they want. */
import { Batch, Engine } from '../../runtime/index.ts';

export const START_MS = 1_700_000_040_000;
export const KB = 1024;

export function streamR(clauses = '') {
  return `CREATE STREAM R (sensor INT, temp REAL, site TEXT, time TIMESTAMP) TIME BY time LATENESS 0 SECONDS ${clauses};`;
}

export function startEngine(sql, options = {}) {
  const run = { results: [], events: [], stopped: [] };
  run.engine = new Engine(sql, {
    expectsQuestions: false,
    onResult: (result) => run.results.push(result),
    onStatus: ({ query, event }) => run.events.push(`${query} ${event}`),
    onStopped: (stopped) => run.stopped.push(stopped),
    ...options,
  });
  /** `make(index)` gives `[sensor, temp, site, ms from the start]`. */
  run.feed = (count, make, afterBatch) => {
    const batch = new Batch(run.engine.schema('R'), 500);
    for (let index = 0; index < count; index++) {
      const [sensor, temp, site, ms] = make(index);
      batch.append([sensor, temp, site, START_MS + ms]);
      if (!batch.isFull && index < count - 1) continue;
      run.engine.push(batch);
      batch.clear();
      afterBatch?.();
    }
    return run;
  };
  run.until = (ms) => {
    run.engine.advance(START_MS + ms);
    return run;
  };
  run.of = (query) => run.results.filter((result) => result.query === query);
  return run;
}

/** The inserts that stand at the end. */
export function standing(results) {
  const rows = new Map();
  for (const result of results) {
    const identity = JSON.stringify([result.row, result.approx, result.overflow]);
    const copies = rows.get(identity) ?? [];
    if (result.op === 'insert') copies.push(result);
    else if (copies.pop() === undefined) throw new Error(`${identity} was deleted, but is not there`);
    rows.set(identity, copies);
  }
  return [...rows.values()].flat();
}

/**
 * Sets each value of a query with one row for each `sensor` against the truth, at every instant at which either changes.
 * Gives how many were estimates, and those that were wrong: outside their bounds or, with none, not the truth.
 */
export function audit(results, truths, { isStream = false } = {}) {
  const verdict = { estimateCount: 0, wrong: [] };
  const sides = [results, truths].map((list) => ({ list, at: 0, rows: new Map() }));
  for (const time of [...new Set([...results, ...truths].map((result) => result.time))].sort((a, b) => a - b)) {
    const touched = new Set();
    for (const side of sides) {
      if (isStream) side.rows.clear();
      for (; side.list[side.at]?.time === time; side.at++) {
        const result = side.list[side.at];
        if (result.overflow) continue;
        touched.add(result.row.sensor);
        if (result.op === 'delete') side.rows.delete(result.row.sensor);
        else side.rows.set(result.row.sensor, result);
      }
    }
    for (const sensor of touched) {
      const [said, truth] = sides.map(({ rows }) => rows.get(sensor));
      for (const [column, value] of said && truth ? Object.entries(truth.row) : []) {
        const { low, high } = said.approx?.[column] ?? { low: said.row[column], high: said.row[column] };
        const slack = 1e-9 * Math.max(1, Math.abs(value));
        const isEstimate = said.approx?.[column] !== undefined;
        const isRight = isEstimate
          ? value === null || (value >= (low ?? -Infinity) - slack && value <= (high ?? Infinity) + slack)
          : value === said.row[column] || Math.abs(value - said.row[column]) <= slack;
        verdict.estimateCount += Number(isEstimate);
        if (!isRight) verdict.wrong.push({ time, column, truth: value, said });
      }
    }
  }
  return verdict;
}

/** The most misses in so many trials that are not significantly more than a confidence allows: binomial, p = 0.001. */
export function missesAllowed(trials, confidence) {
  if (confidence === 1) return 0;
  let chance = confidence ** trials;
  let misses = 0;
  for (let atMost = chance; atMost < 0.999; atMost += chance)
    chance *= ((trials - misses) / ++misses) * (1 / confidence - 1);
  return misses;
}
