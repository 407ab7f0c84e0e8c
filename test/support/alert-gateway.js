import { cpSync } from 'node:fs';
import { basename } from 'node:path';
import { onTestFinished } from 'vitest';
import { folderWith } from './process.js';
import { VirtualClock } from './virtual-clock.js';
import { startVirtualGateway } from './virtual-gateway.js';

export const ALERT_QUERIES = `CREATE STREAM R (sensor INT, temp REAL);
  CREATE ALERT warm BY sensor AS SELECT * FROM R FIRE WHEN temp > 30;
  CREATE ALERT frozen BY sensor AS SELECT * FROM R FIRE WHEN temp < -30 CLEAR ON ACK`;

/**
 * A gateway on a virtual clock with a store on disk, whose outputs are `file: NAME` and keep their notices in `heard.NAME`.
 * `crash` goes on from a copy of the store as it is at that moment.
 */
export async function startAlertGateway({
  outputs = '[{ file: log }]',
  queries = ALERT_QUERIES,
  more = '',
  transports,
} = {}) {
  const files = {
    'weir.yaml': `queries: q.sql\ninputs: [{ stream: R, stdin: true }]\noutputs: ${outputs}\n${more}`,
    'q.sql': queries,
  };
  const site = { heard: {}, files };
  const close = async () => {};
  const overrides = {
    async startApi(_, desk) {
      site.desk = desk;
      return { url: 'here', close };
    },
    async openOutput({ transport }) {
      site.heard[basename(transport.path)] ??= [];
      const heard = site.heard[basename(transport.path)];
      return { write: (notice) => heard.push(notice), flush() {}, close };
    },
    ...transports,
  };
  const start = async (folder, wallMs) =>
    Object.assign(
      site,
      { folder },
      await startVirtualGateway(files, overrides, { folder, clock: new VirtualClock(wallMs) }),
    );

  site.pass = (durationMs) => site.clock.pass(durationMs);
  /** Lets a long time pass with no turn in it, as on a machine that was suspended. */
  site.leap = async (durationMs) => {
    site.clock.leap(durationMs);
    await site.pass(1000);
  };
  site.send = async (temp, ...sensors) => {
    for (const sensor of sensors) site.events.onFrame(JSON.stringify({ sensor, temp }));
    await site.pass(10);
  };
  site.act = async (action, request = {}) => {
    const acting = site.desk.withAlerts((actions) => actions[action]({ by: 'ann', ...request }));
    return (await Promise.all([acting, site.pass(10)]))[0];
  };
  /** What an output has heard since it was last asked, in brief. */
  site.news = (name = 'log') =>
    site.heard[name]
      .splice(0)
      .map(({ op, row, reminder, group, reason }) =>
        [reminder && 'reminder', op, group ? `×${group.count}` : row.sensor, reason].filter(Boolean).join(' '),
      );
  site.crash = async ({ downMs = 0, damage } = {}) => {
    const [copy, heard] = [folderWith(), structuredClone(site.heard)];
    cpSync(site.folder, copy, { recursive: true });
    await site.gateway.stop();
    damage?.(copy);
    site.heard = heard;
    await start(copy, site.clock.wallMs + downMs);
    await site.pass(10);
  };
  const folder = folderWith();
  await start(folder);
  onTestFinished(() => site.gateway.stop());
  return site;
}
