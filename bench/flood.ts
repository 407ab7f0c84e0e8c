/** How long a gateway that is sent more than it can handle keeps its timers and sockets waiting. */
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectAsync } from 'mqtt';
import type { GatewayStatus } from '../gateway/status.js';
import { inScratchFolder, type Launched, launchWeir, whenReady } from './launch.js';
import { reportCase } from './measure.js';

const FLOOD_MS = 15_000;
/** Large, since the sender waits for each to be committed. */
const BURST = 50_000;
const STALL_MS_MAX = 50;

const CONFIG = `queries: q.sql
memory: 8MB
broker: 0
http: 127.0.0.1:0
inputs: [{ stream: R, mqtt: { topic: readings } }]`;

const ALERT = `CREATE STREAM R (sensor INT, tag INT, temp REAL) KEY sensor;
  CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 100;`;

const costly = (grouping: string): string =>
  Array.from(
    { length: 300 },
    (_, index) => `CREATE STREAM q${index} AS SELECT STDDEV(SQRT(temp + ${index})) AS spread
      FROM R [RANGE 1 SECOND SLIDE 1 SECOND] ${grouping};`,
  ).join('');

const CASES = [
  ['Too little CPU', costly('')],
  ['The same, with 10 groups each', costly('GROUP BY sensor')],
  ['Too many rows', 'CREATE VIEW v AS SELECT sensor, STDDEV(temp) AS spread FROM R [RANGE 1 HOUR] GROUP BY sensor'],
  ['Too many keys', 'CREATE VIEW v AS SELECT tag, COUNT(*) AS n FROM R GROUP BY tag'],
  [
    'Too many keys at a boundary',
    'CREATE STREAM s AS SELECT tag, COUNT(*) AS n FROM R [RANGE 10 SECONDS SLIDE 10 SECONDS] GROUP BY tag',
  ],
] as const;

/** As fast as the broker takes them. The last of each burst is acknowledged, so the sender never runs far ahead. */
async function flood(url: string): Promise<void> {
  const client = await connectAsync(url, { reconnectPeriod: 0 });
  const reading = (index: number): string => JSON.stringify({ sensor: index % 10, tag: index, temp: index % 37 });
  for (let index = 1, endMs = performance.now() + FLOOD_MS; performance.now() < endMs; index++) {
    if (index % BURST > 0) client.publish('readings', reading(index));
    else await client.publishAsync('readings', reading(index), { qos: 1 });
  }
  await client.endAsync();
}

async function statusAfterFlood(gateway: Launched): Promise<GatewayStatus> {
  const { child, log } = gateway;
  await whenReady(gateway);
  const urlOf = (scheme: string): string => String(log().match(`${scheme}://\\S+`));
  child.kill('SIGUSR2');
  await flood(urlOf('mqtt'));
  return (await fetch(`${urlOf('http')}/api/status`)).json() as Promise<GatewayStatus>;
}

export function benchFlood(): Promise<void> {
  console.log(`The longest stall of the event loop in a flood of ${FLOOD_MS / 1000} seconds`);
  return inScratchFolder(async (folder) => {
    writeFileSync(join(folder, 'weir.yaml'), CONFIG);
    for (const [name, queries] of CASES) {
      writeFileSync(join(folder, 'q.sql'), ALERT + queries);
      rmSync(join(folder, 'data'), { recursive: true, force: true });
      const gateway = launchWeir(['run'], folder, () => {});
      const status = await statusAfterFlood(gateway).finally(() => gateway.child.kill());
      const { stallMs, busyStallMs } = await gateway.vitals;
      const { received, shed } = status.streams[0].counts;
      const steps = new Set(status.queries.flatMap(({ degradations }) => degradations));
      reportCase(
        name,
        `${busyStallMs.toFixed(0)} ms busy, ${stallMs.toFixed(0)} ms by the clock; ${received} readings, ${shed} shed; ${[...steps].join(', ') || 'exact'}`,
        busyStallMs <= STALL_MS_MAX,
      );
    }
  });
}
