/** What a mean loses when there is time for only one reading in ten. */
import { compile, Engine, type Result } from '../runtime/index.js';
import { Random } from '../sim/random.js';
import { reportCase } from './measure.js';
import { makeReadings, STREAM, toBatches } from './workload.js';

const READINGS = 500_000;
const RUNS = 200;
/** The pacer goes by powers of two, so at ten times overload it settles on 16. */
const WEIGHTS = [10, 16];
const ERROR_MAX = 0.01;
const QUERY = 'CREATE STREAM mean AS SELECT AVG(temp) AS mean FROM Readings [RANGE 1 HOUR SLIDE 1 HOUR]';

const SHAPES: readonly (readonly [string, (random: Random) => number])[] = [
  ['Normal about 21', (random) => random.normal(21, 3)],
  ['Normal about 0', (random) => random.normal(0, 3)],
  ['Log-normal', (random) => Math.exp(random.normal(0, 1))],
];

export function benchSampling(): void {
  console.log(`The error of a sampled mean of 500,000 readings, against its size or their spread, over ${RUNS} seeds`);
  const program = compile(STREAM + QUERY);
  for (const [title, draw] of SHAPES) {
    const random = new Random(1);
    const temps = Float64Array.from({ length: READINGS }, () => draw(random));
    const batches = toBatches({ ...makeReadings(READINGS), temps }, program.streams[0]);
    const truth = temps.reduce((sum, temp) => sum + temp) / READINGS;
    const spread = Math.sqrt(temps.reduce((sum, temp) => sum + (temp - truth) ** 2, 0) / READINGS);
    for (const keepOneIn of WEIGHTS) {
      const results: Result[] = [];
      for (let seed = 1; seed <= RUNS; seed++) {
        const engine = new Engine(program, { onResult: (result) => results.push(result) });
        engine.pace({ keepOneIn, seed });
        for (const batch of batches) engine.push(batch);
        engine.finish();
      }
      const errors = results.map(({ row }) => Math.abs(Number(row.mean) - truth) / Math.max(Math.abs(truth), spread));
      const typical = Math.hypot(...errors) / Math.sqrt(RUNS);
      const within = errors.filter((error) => error <= ERROR_MAX).length;
      const covered = results.filter(
        ({ approx }) => Number(approx?.mean.low) <= truth && truth <= Number(approx?.mean.high),
      ).length;
      const show = (error: number): string => `${(100 * error).toFixed(2)}%`;
      reportCase(
        `${title}, one in ${keepOneIn}`,
        `typical ${show(typical)}, worst ${show(Math.max(...errors))}, ${within} within 1%, ${covered} within their bounds`,
        results.length === RUNS && typical <= ERROR_MAX,
      );
    }
  }
}
