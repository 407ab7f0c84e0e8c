import { cpSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { folderWith } from '../../support/process.js';
import { VirtualClock } from '../../support/virtual-clock.js';
import { startVirtualGateway } from '../../support/virtual-gateway.js';

const BROKER = 'url: "mqtt://127.0.0.1"';

export const subscription = (stream, topic, keys = '') =>
  `{ stream: ${stream}, mqtt: { ${BROKER}, topic: "${topic}" }, ${keys} }`;

/**
 * A gateway on a virtual clock with a store on disk. `inputs` has each input's events, and `sent` each output's results.
 * `crash` starts another on what the disk holds at that moment.
 */
export async function startSite(queries, config, { folder = folderWith(), clock = new VirtualClock() } = {}) {
  const [inputs, sent] = [[], []];
  const close = async () => {};
  const transports = {
    openInput: async (_, events) => inputs.push(events) && { close },
    async openOutput() {
      const results = sent[sent.push([]) - 1];
      return { write: (result) => results.push(result), flush() {}, close };
    },
  };
  const files = { 'q.sql': queries, 'weir.yaml': `queries: q.sql\nhttp: false\n${config}` };
  const rig = await startVirtualGateway(files, transports, { folder, clock });
  onTestFinished(() => rig.gateway.stop());
  return Object.assign(rig, {
    inputs,
    sent,
    publish: (topic, payload, input = 0) =>
      inputs[input].onFrame(typeof payload === 'string' ? payload : JSON.stringify(payload), topic),
    crash(downMs = 0, nextConfig = config) {
      const copy = folderWith();
      cpSync(folder, copy, { recursive: true, filter: (path) => !path.endsWith('.draft') });
      return startSite(queries, nextConfig, { folder: copy, clock: new VirtualClock(clock.wallMs + downMs) });
    },
    async restart(downMs = 0) {
      await rig.gateway.stop();
      return rig.crash(downMs);
    },
  });
}
