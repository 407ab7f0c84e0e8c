/** What reordering gains when the data shifts halfway, so that no fixed order is right throughout. */
import { Batch, compile, Engine } from '../runtime/index.js';
import { measure, report } from './measure.js';

const READINGS = 100_000;
const STREAM = 'CREATE STREAM R (a INT, b INT, c INT, d INT, time TIMESTAMP) TIME BY time LATENESS 0 SECONDS;';

const rows = (key: number): string => Array.from({ length: 50 }, (_, index) => `(${key}, ${index})`).join();

/** In each, all but one of the tests pass nearly everything, and which one does not changes halfway. */
const CASES = [
  [
    'Four filters',
    `CREATE STREAM s AS SELECT time FROM R WHERE SQRT(a) > 0 AND SQRT(b) > 0 AND SQRT(c) > 0 AND SQRT(d) > 0`,
    (isLater: boolean) => (isLater ? [1, 1, 1, 0] : [1, 1, 0, 1]),
  ],
  [
    'Two join probes',
    `CREATE TABLE A (k INT, x INT); INSERT INTO A VALUES ${rows(1)};
     CREATE TABLE B (k INT, y INT); INSERT INTO B VALUES ${rows(1)};
     CREATE VIEW v AS SELECT SUM(x + y) FROM R [NOW], A, B WHERE a = A.k AND b = B.k`,
    (isLater: boolean) => (isLater ? [1, 0, 0, 0] : [0, 1, 0, 0]),
  ],
] as const;

export function benchReordering(): void {
  for (const [title, queries, valuesOf] of CASES) {
    const program = compile(STREAM + queries);
    const batches = [new Batch(program.streams[0])];
    for (let index = 0; index < READINGS; index++) {
      if (batches[batches.length - 1].isFull) batches.push(new Batch(program.streams[0]));
      batches[batches.length - 1].append([
        ...(index % 10_007 === 0 ? [1, 1, 1, 1] : valuesOf(2 * index > READINGS)),
        index,
      ]);
    }
    const run = (isAdaptive: boolean): string => {
      const results: unknown[] = [];
      const engine = new Engine(program, { onResult: (result) => results.push(result), isAdaptive });
      for (const batch of batches) engine.push(batch);
      return JSON.stringify(results);
    };
    if (run(true) !== run(false) || run(true) === '[]') throw new Error('reordering changed the results');
    report(
      `${title}, with a shift in selectivity`,
      measure({ reordered: () => run(true), 'as written': () => run(false) }, READINGS),
      'ns a reading',
    );
  }
}
