/** A virtual gateway with a real store, which can be stopped, cut off and started again. */
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { folderWith } from './process.js';
import { VirtualClock } from './virtual-clock.js';
import { startVirtualGateway } from './virtual-gateway.js';

const CONFIG = 'queries: queries.sql\ninputs: [{ stream: R, stdin: true }]\n';

/** It has one input, for a stream R. `lines` are the results of all its lives, timed in seconds from the first start. */
export class Site {
  startMs = 1_700_000_040_000;
  folder = join(folderWith(), 'data');
  clock = new VirtualClock(this.startMs);
  results = [];
  logs = [];
  #rig;

  constructor(sql, config = '') {
    Object.assign(this, { sql, config });
  }

  get lines() {
    return this.results.map(({ query, time, op, row, partial, reason }) =>
      [(time - this.startMs) / 1000, query, op, ...Object.values(row).map(String), partial && 'partial', reason]
        .filter((part) => part !== undefined)
        .join(' '),
    );
  }

  async start() {
    const close = async () => {};
    const transports = {
      startApi: async (_, desk) => Object.assign(this, { desk }) && { url: 'here', close },
      openOutput: async ({ transport }) =>
        transport.kind === 'mqtt' ? this.uplink : { write: (result) => this.results.push(result), flush() {}, close },
      openBeacon: async () => ({ refresh() {}, close }),
    };
    const files = { 'weir.yaml': CONFIG + this.config, 'queries.sql': this.sql };
    this.#rig = await startVirtualGateway(files, transports, this);
    this.logs = this.#rig.logs;
    onTestFinished(() => this.stop());
    return this;
  }

  /** Each reading is timed now, unless it says otherwise. */
  async send(...readings) {
    for (const reading of readings) this.#rig.events.onFrame(JSON.stringify({ time: this.clock.wallMs, ...reading }));
    await this.clock.pass(0);
  }

  pass(seconds) {
    return this.clock.pass(seconds * 1000);
  }

  async stop(downSeconds = 0) {
    const [rig, { wallMs }] = [this.#rig, this.clock];
    this.#rig = undefined;
    const stopping = rig?.gateway.stop();
    // An outbox waits a while for its link.
    if (this.uplink !== undefined) await this.pass(10);
    await stopping;
    this.clock = new VirtualClock(wallMs + downSeconds * 1000);
  }

  /** What is on the disk at this moment is all that the next start will have. */
  async cutPower(downSeconds = 0) {
    const [folder, count] = [join(folderWith(), 'data'), this.results.length];
    cpSync(this.folder, folder, { recursive: true, filter: (path) => !/lock|draft/.test(path.slice(-5)) });
    await this.stop(downSeconds);
    this.results.length = count;
    this.folder = folder;
  }
}
