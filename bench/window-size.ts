/** Whether the cost of a reading depends on how many rows the window holds. */
import { Batch, Engine } from '../runtime/index.js';
import { Random } from '../sim/random.js';
import { measure, report } from './measure.js';

const SENSORS = 10;
const READINGS = 30_000;
const STREAM = 'CREATE STREAM R (sensor INT, tag INT, temp REAL, time TIMESTAMP) TIME BY time LATENESS 0 SECONDS;';

const noise = (random: Random): number => random.normal(21, 3);
const ramp = (_: Random, index: number): number => index;

const HIGHEST = `SELECT r.sensor, r.temp, r.time FROM R $WINDOW r WHERE NOT EXISTS (
  SELECT * FROM R $WINDOW WHERE sensor = r.sensor AND (temp > r.temp OR (temp = r.temp AND time > r.time)))`;

const CASES = [
  ['Sliding MAX', 'SELECT sensor, MAX(temp) FROM R $WINDOW GROUP BY sensor', noise],
  [
    'Equi-join, two rows for each key',
    'SELECT a.temp, b.temp FROM R $WINDOW a JOIN R $WINDOW b ON a.tag = b.tag',
    noise,
  ],
  ["Each sensor's highest reading, by NOT EXISTS", HIGHEST, noise],
  ['The same, with every reading a new record', HIGHEST, ramp],
] as const;

/** An engine whose window is full, and a task that sends it more readings, one each millisecond. */
function steadyState(select: string, rows: number, temperature: (random: Random, index: number) => number): () => void {
  let results = 0;
  const view = `CREATE VIEW v AS ${select.replaceAll('$WINDOW', `[RANGE ${rows} MILLISECONDS]`)}`;
  const engine = new Engine(STREAM + view, { onResult: () => results++ });
  const batch = new Batch(engine.schema('R'));
  const random = new Random(1);
  let index = 0;
  const send = (count: number): void => {
    for (const end = index + count; index < end; index++) {
      batch.append([index % SENSORS, index >> 1, temperature(random, index), index]);
      if (!batch.isFull) continue;
      engine.push(batch);
      batch.clear();
    }
  };
  send(rows + READINGS);
  if (results === 0) throw new Error(`no results from ${select}`);
  return () => send(READINGS);
}

export function benchWindowSize(): void {
  for (const [title, select, temperature] of CASES) {
    const tasks = [1000, 100_000].map((rows) => [
      `${rows.toLocaleString('en')} rows`,
      steadyState(select, rows, temperature),
    ]);
    report(title, measure(Object.fromEntries(tasks), READINGS), 'ns a reading');
  }
}
