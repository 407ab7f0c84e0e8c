import { compile, Engine } from '../runtime/index.js';
import { measure, report } from './measure.js';
import { type Columns, makeReadings, SENSORS, STREAM, toBatches } from './workload.js';

const READINGS = 1_000_000;
const WINDOW_MS = 10_000;
const QUERY = `CREATE STREAM summary AS
  SELECT sensor, COUNT(*) AS n, AVG(temp) AS mean, MIN(temp) AS low, MAX(temp) AS high
  FROM Readings [RANGE ${WINDOW_MS} MILLISECONDS SLIDE ${WINDOW_MS} MILLISECONDS] GROUP BY sensor`;

type Summary = Record<'time' | 'sensor' | 'n' | 'mean' | 'low' | 'high', number>;

/** The least that the job can cost: it knows its keys in advance, trusts the order, and has no NULL. */
function handWritten(readings: Columns): Summary[] {
  const summaries: Summary[] = [];
  for (let start = 0; start < READINGS; ) {
    const time = readings.times[start] - (readings.times[start] % WINDOW_MS) + WINDOW_MS;
    const counts = new Int32Array(SENSORS);
    const totals = new Float64Array(SENSORS);
    const lows = new Float64Array(SENSORS).fill(Infinity);
    const highs = new Float64Array(SENSORS).fill(-Infinity);
    start = fillWindow(readings, start, time, counts, totals, lows, highs);
    counts.forEach((n, sensor) => {
      if (n > 0) summaries.push({ time, sensor, n, mean: totals[sensor] / n, low: lows[sensor], high: highs[sensor] });
    });
  }
  return summaries;
}

/** A function of its own, so that V8 optimises it whole and keeps every array in a register. */
function fillWindow(
  { sensors, temps, times }: Columns,
  start: number,
  endMs: number,
  counts: Int32Array,
  totals: Float64Array,
  lows: Float64Array,
  highs: Float64Array,
): number {
  let index = start;
  for (; index < times.length && times[index] < endMs; index++) {
    const sensor = sensors[index];
    const temp = temps[index];
    counts[sensor]++;
    totals[sensor] += temp;
    if (temp < lows[sensor]) lows[sensor] = temp;
    if (temp > highs[sensor]) highs[sensor] = temp;
  }
  return index;
}

/** A fast wrong answer is worth nothing. */
function checkAgreement(ours: readonly Summary[], theirs: readonly Summary[]): void {
  const sorted = ours.toSorted((left, right) => left.time - right.time || left.sensor - right.sensor);
  const agrees = (summary: Summary, index: number): boolean =>
    Object.entries(summary).every(([name, value]) => Math.abs(sorted[index][name as keyof Summary] - value) < 1e-9);
  if (ours.length !== theirs.length || !theirs.every(agrees)) throw new Error('the engine and the loop disagree');
}

export function benchTumbling(): void {
  const readings = makeReadings(READINGS);
  const program = compile(STREAM + QUERY);
  const batches = toBatches(readings, program.streams[0]);
  const throughEngine = (): Summary[] => {
    const summaries: Summary[] = [];
    const engine = new Engine(program, { onResult: ({ time, row }) => summaries.push({ time, ...row } as Summary) });
    for (const batch of batches) engine.push(batch);
    engine.finish();
    return summaries;
  };
  checkAgreement(throughEngine(), handWritten(readings));

  const costs = measure({ 'hand-written loop': () => handWritten(readings), engine: throughEngine }, READINGS, 20);
  report(`Tumbling count, mean, min and max for ${SENSORS} sensors`, costs, 'ns a reading');
}
