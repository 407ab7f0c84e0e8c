import { loadSetup } from '../../gateway/config/load.ts';
import { Gateway } from '../../gateway/gateway.ts';
import { VirtualClock } from './virtual-clock.js';

/**
 * A whole gateway on a virtual clock, with the test standing in for its transports. `events` are those of its last
 * input, and `lines` its results, timed in seconds from the start. Its store is in memory, unless it is given a folder.
 */
export async function startVirtualGateway(files, overrides = {}, { folder, clock = new VirtualClock() } = {}) {
  const startMs = clock.wallMs;
  const rig = { clock, logs: [], lines: [] };
  const close = async () => {};
  const transports = {
    startApi: async () => ({ url: 'here', close }),
    openInput: async (_, events) => Object.assign(rig, { events }) && { close },
    openOutput: async () => ({
      write: ({ time, op, row }) => rig.lines.push([(time - startMs) / 1000, op, ...Object.values(row)].join(' ')),
      flush() {},
      close,
    }),
    openBeacon: async (_, __, events) => events.onStatus({ isUp: true }) ?? { refresh() {}, close },
    ...overrides,
  };
  const log = (_, message) => rig.logs.push(message);
  rig.setup = loadSetup('weir.yaml', { readFile: (path) => files[path] });
  const store = { ...rig.setup.store, folder };
  rig.gateway = await Gateway.start({ ...rig.setup, store }, { clock, log, transports });
  return rig;
}
