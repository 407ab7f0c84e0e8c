import { compile, Engine } from '../../runtime/index.ts';
import { flatLayoutOf } from '../../runtime/tree/flat-layout.ts';
import { flatRowsOf } from '../../runtime/tree/flat-rows.ts';

/** Runs readings of R from just after time 0 to `untilMs`. Gives the results, and all queries' flat rows as `marks` have them said. */
export function flatRun(sql, readings, untilMs, marks = {}) {
  const [results, rows] = [[], []];
  const reported = compile(sql).queries.map(({ name }) => name.toLowerCase());
  const engine = new Engine(compile(sql, { placement: { sent: [], gathered: [], waitMs: 0, reported } }), {
    onResult: (result) => results.push(result),
    onWindow(route, state) {
      const coverage = { heard: 1, withData: Math.min(1, state.readings) };
      rows.push(
        ...flatRowsOf(flatLayoutOf(route), { origin: 'north', epoch: 1, revision: 1, coverage, state, ...marks }),
      );
    },
  });
  engine.advance(0);
  for (const reading of readings.toSorted((one, other) => one.time - other.time)) engine.insert('R', reading);
  engine.advance(untilMs);
  return { results, rows };
}
