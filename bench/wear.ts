/** How much a gateway writes to its disk in a day, from half an hour of virtual time with a real store. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { InputEvents } from '../drivers/transport.js';
import { loadSetup } from '../gateway/config/load.js';
import { Gateway } from '../gateway/gateway.js';
import { systemTransports, type Transports } from '../gateway/transports.js';
import { DAY_MS, HOUR_MS, SECOND_MS } from '../runtime/time.js';
import { Random } from '../sim/random.js';
import { VirtualClock } from '../sim/virtual-clock.js';
import { inScratchFolder } from './launch.js';
import { MEBIBYTE, reportCase } from './measure.js';

const SENSORS = 100;
const DAILY_BYTES_MAX = 500 * MEBIBYTE;
/** Long enough to hold several snapshots and checkpoints. */
const MEASURED_MS = HOUR_MS / 2;
const COUNTERS = '/proc/self/io';

const CONFIG = `queries: q.sql
http: false
inputs: [{ stream: R, stdin: true }]
outputs: [{ from: [minutes, warm], file: results.ndjson }]`;

const queries = (clause: string, window: string): string => `
  CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time KEY sensor ${clause};
  CREATE STREAM minutes AS SELECT sensor, COUNT(*) AS n, AVG(temp) AS mean, MAX(temp) AS high
    FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] GROUP BY sensor;
  CREATE ALERT warm BY sensor AS SELECT sensor, AVG(temp) AS mean FROM R [RANGE ${window}] GROUP BY sensor
    FIRE WHEN mean > 30;`;

const CASES = [
  ['Minutes, and a 5-minute alert', queries('', '5 MINUTES')],
  ['The same, with RETAIN', queries('RETAIN 24 HOURS', '5 MINUTES')],
  ['With an hour in the alert’s window', queries('', '1 HOUR')],
] as const;

function writtenBytes(): number {
  return Number(/wchar: (\d+)/.exec(readFileSync(COUNTERS, 'utf8'))?.[1]);
}

async function bytesOnceFull(folder: string): Promise<number> {
  const [clock, random] = [new VirtualClock(), new Random(1)];
  let input: InputEvents | undefined;
  const transports: Transports = {
    ...systemTransports(clock),
    async openInput(_, events) {
      input = events;
      return { async close() {} };
    },
  };
  const gateway = await Gateway.start(loadSetup(join(folder, 'weir.yaml')), { clock, log() {}, transports });
  const report = async (durationMs: number, atOnce: number): Promise<void> => {
    for (let count = 1; count <= (SENSORS * durationMs) / SECOND_MS; count++) {
      const temp = Number(random.normal(21, 3).toFixed(2));
      // Real sensors neither take turns nor keep exact time, and a compressor would make much of it if these did.
      const [sensor, delayMs] = [SENSORS, 50].map((limit) => Math.floor(random.uniform() * limit));
      input?.onFrame(JSON.stringify({ sensor, temp, time: clock.wallMs - delayMs }));
      if (count % atOnce === 0)
        await clock.pass((atOnce * SECOND_MS) / SENSORS + Math.floor(random.uniform() * 11) - 5);
    }
  };
  await report(HOUR_MS, 10 * SENSORS);
  const before = writtenBytes();
  await report(MEASURED_MS, 1);
  const bytes = writtenBytes() - before;
  await gateway.stop();
  return bytes;
}

export async function benchWear(): Promise<void> {
  if (!existsSync(COUNTERS)) throw new Error(`this benchmark needs Linux, for ${COUNTERS}`);
  console.log(`Bytes written a day for ${SENSORS} sensors at 1 Hz, with the file of results`);
  for (const [name, sql] of CASES) {
    await inScratchFolder(async (folder) => {
      writeFileSync(join(folder, 'weir.yaml'), CONFIG);
      writeFileSync(join(folder, 'q.sql'), sql);
      const dailyBytes = ((await bytesOnceFull(folder)) * DAY_MS) / MEASURED_MS;
      reportCase(name, `${(dailyBytes / MEBIBYTE).toFixed(0).padStart(5)} MB`, dailyBytes < DAILY_BYTES_MAX);
    });
  }
}
