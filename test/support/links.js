/** The two ends of a tree's links with real stores and no engine, so that a test can post parcels of its own. */
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { SteadyClock } from '../../gateway/steady-clock.ts';
import { Store } from '../../gateway/store/store.ts';
import { LANES } from '../../gateway/tree/link.ts';
import { Brood } from '../../gateway/tree/links/brood.ts';
import { Identity } from '../../gateway/tree/links/identity.ts';
import { Parents } from '../../gateway/tree/links/parents.ts';
import { Turns } from '../../gateway/turns.ts';
import { Network } from '../../sim/network.ts';
import { Random } from '../../sim/random.ts';
import { folderWith } from './process.js';
import { BROKER, START_MS } from './tree.js';
import { VirtualClock } from './virtual-clock.js';

const broker = { kind: 'mqtt', url: BROKER };

/** A child `gate` and its parent `hub`, and with `fallback` a `spare`. They have met by the time that it resolves. */
export async function startLinks({ uplink = {}, fallback, weather = {}, seed = 1, commitMs = 1000 } = {}) {
  const clock = new VirtualClock(START_MS);
  const [network, random] = [Object.assign(new Network(clock, seed), { weather }), new Random(seed)];
  clock.random = () => random.uniform();
  const rig = { clock, network, commitMs, pass: (seconds) => clock.pass(seconds * 1000) };
  const children = { broker, names: ['gate'], silenceMs: 60_000 };
  rig.hub = new End('hub', { children }, rig);
  if (fallback) rig.spare = new End('spare', { children }, rig);
  const parents = { parent: { name: 'hub', broker }, fallback: fallback && { name: 'spare', broker, ...fallback } };
  rig.gate = new End('gate', { uplink: { ...parents, ...uplink } }, rig);
  for (const end of [rig.hub, rig.spare, rig.gate]) await end?.start();
  await rig.pass(0.1);
  return rig;
}

class End {
  logs = [];
  /** The bodies that its carriers were given, and those of them that a commit then made safe. */
  received = [];
  committed = [];
  /** The arguments of each call of `onNewParent`, `onRequest` and `onDropped`. */
  calls = { onNewParent: [], onRequest: [], onDropped: [] };
  /** How long it takes to pass on what it is sent. */
  lagMs = 0;

  constructor(name, setup, rig) {
    Object.assign(this, { name, setup, rig, folder: join(folderWith(), 'data') });
    onTestFinished(() => this.crash());
  }

  async start() {
    const { name, setup } = this;
    const { network, commitMs } = this.rig;
    const log = (_, message) => this.logs.push(message);
    const clock = new SteadyClock(this.rig.clock, log);
    this.turns = new Turns(clock, () => this.#turn());
    const common = { clock, log, wake: this.turns.wake };
    this.store = new Store({ folder: this.folder, quotaBytes: 2 ** 30, commitMs }, common);
    this.carriers = LANES.map((lane) => this.#carrierOf(lane));
    const host = {
      ...common,
      name,
      commitMs,
      store: this.store,
      identity: new Identity(clock, this.store),
      carriers: () => this.carriers,
      transports: { openChannel: async ({ url }, filter, events) => network.open(name, url, filter, events) },
    };
    const household = { judge() {}, onMembers() {}, passedMs: () => clock.read().wallMs - this.lagMs };
    this.uplink = setup.uplink && new Parents(setup.uplink, host);
    this.children = setup.children && new Brood(setup.children, household, host);
    this.ports = this.uplink?.lines.map(({ port }) => port) ?? [this.children.port];
    for (const port of this.ports) await port.open();
    this.turns.start();
  }

  post(body, lane = 'rows', slot = undefined) {
    this.uplink.post({ lane, slot, body });
  }

  get waitingCount() {
    return this.uplink.status().outbox.count;
  }

  /** What it had not committed is lost. */
  async crash() {
    if (!this.turns.isRunning) return;
    this.turns.stop();
    for (const port of this.ports) await port.close();
    this.store.close();
  }

  #turn() {
    const hasRoom = this.uplink?.makeRoom() ?? true;
    const nowMs = this.rig.clock.monotonicMs;
    if (this.store.dueMs <= nowMs) this.store.commit();
    this.children?.send([]);
    return hasRoom ? Math.max(1, Math.min(this.uplink?.send() ?? Infinity, this.store.dueMs - nowMs)) : 0;
  }

  #carrierOf(lane) {
    const noting = (name) => (value) => this.calls[name].push(value);
    return {
      lane,
      receive: (body) => {
        this.received.push(body);
        this.store.want('later', () => this.committed.push(body));
      },
      onRequest: noting('onRequest'),
      onDropped: noting('onDropped'),
      ...(lane === 'partials' && { onNewParent: noting('onNewParent') }),
    };
  }
}
