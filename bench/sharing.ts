/** The state of many queries on one window, against that of one. */
import { Engine } from '../runtime/index.js';
import { report } from './measure.js';
import { makeReadings, STREAM, toBatches } from './workload.js';

/** At the workload's rate this window holds 100,000 rows. */
const FROM = 'FROM Readings [RANGE 5 SECONDS]';
const READINGS = 110_000;

const CASES: readonly (readonly [string, (index: number) => string])[] = [
  ['filter and projection', (index) => `SELECT sensor, temp * ${index + 1} AS scaled ${FROM} WHERE sensor = ${index}`],
  [
    'filter, under COUNT, AVG and MAX',
    (index) => `SELECT COUNT(*), AVG(temp), MAX(temp) ${FROM} WHERE temp > ${15 + index / 10}`,
  ],
  ['filter, under STDDEV', (index) => `SELECT STDDEV(temp) ${FROM} WHERE temp > ${15 + index / 10}`],
];

export function benchSharing(): void {
  const readings = makeReadings(READINGS);
  for (const [title, select] of CASES) {
    const kibibytes = (count: number): number => {
      const views = Array.from({ length: count }, (_, index) => `CREATE VIEW v${index} AS ${select(index)};`);
      const engine = new Engine(STREAM + views.join(''), { onResult() {}, memoryBytes: Infinity });
      for (const batch of toBatches(readings, engine.schema('Readings'))) engine.push(batch);
      engine.finish();
      return engine.stateBytes / 1024;
    };
    const figures = new Map(
      [1, 100].map((count) => [`${count} ${count === 1 ? 'query' : 'queries'}`, kibibytes(count)]),
    );
    report(`Queries on one window that differ in ${title}`, figures, 'KiB of state');
  }
}
