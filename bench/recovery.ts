/** How long a gateway with a full budget takes to be ready again after kill -9. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GatewayStatus } from '../gateway/status.js';
import { Random } from '../sim/random.js';
import { inScratchFolder, type Launched, launchWeir, whenReady } from './launch.js';
import { MEBIBYTE, reportCase } from './measure.js';

const CRASHES = 5;
const POSTED_ROWS = 2000;
const RECOVERY_MS_MAX = 2000;

const CONFIG = `queries: q.sql
http: 127.0.0.1:0
inputs: [{ stream: R, http: true }]
outputs: [{ from: [hot], file: alerts.ndjson }]`;

const ALERT = `CREATE STREAM R (sensor INT, tag TEXT, temp REAL);
  CREATE ALERT hot BY sensor AS SELECT sensor, temp FROM R FIRE WHEN temp > 100;`;

/** Each with the readings that fill the default budget. */
const CASES = [
  ['Rows of a sliding window', 'SELECT sensor, AVG(temp) FROM R [RANGE 1 HOUR] GROUP BY sensor', 560_000],
  ['Groups by text', 'SELECT tag, COUNT(*), MAX(temp) FROM R GROUP BY tag', 200_000],
] as const;

interface Life {
  readonly gateway: Launched;
  readonly readyMs: number;
  readonly url: string;
}

async function start(folder: string): Promise<Life> {
  const startMs = performance.now();
  const gateway = launchWeir(['run'], folder, () => {});
  await whenReady(gateway);
  return { gateway, readyMs: performance.now() - startMs, url: String(gateway.log().match(/http:\/\/\S+/)) };
}

async function kill({ gateway }: Life): Promise<void> {
  gateway.child.kill('SIGKILL');
  await gateway.vitals.catch(() => {});
}

async function post({ url }: Life, count: number, tagOf: () => string, random: Random): Promise<void> {
  for (let sent = 0; sent < count; sent += POSTED_ROWS) {
    const readings = Array.from({ length: POSTED_ROWS }, (_, index) => ({
      sensor: index % 100,
      tag: tagOf(),
      temp: Number(random.normal(21, 3).toFixed(2)),
    }));
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/inputs/R`, { method: 'POST', headers, body: JSON.stringify(readings) });
    if (!response.ok) throw new Error(await response.text());
  }
}

export async function benchRecovery(): Promise<void> {
  console.log(`From starting the process to "ready", after each of ${CRASHES} crashes with the default budget full`);
  for (const [name, select, fillCount] of CASES) {
    await inScratchFolder(async (folder) => {
      writeFileSync(join(folder, 'weir.yaml'), CONFIG);
      writeFileSync(join(folder, 'q.sql'), `${ALERT} CREATE VIEW v AS ${select}`);
      const random = new Random(1);
      const tagOf = (): string => (select.includes('tag') ? `tag-${Math.floor(random.uniform() * fillCount)}` : 'one');
      let life = await start(folder);
      const [emptyMs, times] = [life.readyMs, [] as number[]];
      await post(life, fillCount, tagOf, random);
      while (times.length < CRASHES) {
        await post(life, (random.uniform() * fillCount) / 40, tagOf, random);
        await kill(life);
        life = await start(folder);
        times.push(life.readyMs);
      }
      const { memory } = (await (await fetch(`${life.url}/api/status`)).json()) as GatewayStatus;
      await kill(life);
      const [worstMs, heldMb] = [Math.max(...times), (memory.bytes / MEBIBYTE).toFixed(0)];
      const figures = `${heldMb} MB: at worst ${worstMs.toFixed(0)} ms, ${(worstMs / emptyMs).toFixed(1)}× the ${emptyMs.toFixed(0)} ms of an empty start`;
      reportCase(name, figures, worstMs < RECOVERY_MS_MAX);
    });
  }
}
