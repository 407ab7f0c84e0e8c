/** What reaches the root of a tree, and how many children it can take. The gateways are real, and the clock and network virtual. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCbor } from '../drivers/formats/cbor-reader.js';
import { encodeCbor } from '../drivers/results/cbor.js';
import type { InputEvents } from '../drivers/transport.js';
import { loadSetup } from '../gateway/config/load.js';
import { Gateway } from '../gateway/gateway.js';
import { systemTransports, type Transports } from '../gateway/transports.js';
import { LANES } from '../gateway/tree/link.js';
import { costOf } from '../gateway/tree/links/port.js';
import { type ChildHello, readUp, type Up, writeUp } from '../gateway/tree/links/wire.js';
import { upTopic } from '../gateway/tree/names.js';
import {
  decodeGroups,
  decodePartial,
  encodeGroups,
  encodePartial,
  type Partial,
} from '../gateway/tree/partials/partial.js';
import type { Result } from '../runtime/results.js';
import { MINUTE_MS, SECOND_MS } from '../runtime/time.js';
import { Network } from '../sim/network.js';
import { Random } from '../sim/random.js';
import { VirtualClock } from '../sim/virtual-clock.js';
import { cpuMs } from './cpu-time.js';
import { inScratchFolder } from './launch.js';
import { reportCase } from './measure.js';

const LEAVES = 10;
const SENSORS_A_LEAF = 100;
const SENSORS = LEAVES * SENSORS_A_LEAF;
const REGIONS = 10;
/** After a first one, in which the gateways meet. Ten hold one statement of each gateway's alerts. */
const MINUTES = 10;
/** On a whole minute. */
const START_MS = 1_700_000_040_000;
const BROKER = 'mqtt://broker';
const PARTIALS = LANES.indexOf('partials');
/** The default `wait`. A root that takes longer over a window is later than it would be for a missing child. */
const WAIT_MS = 5 * SECOND_MS;
const BROODS = [100, 200, 400, 800, 1600, 3200, 6400];
/** So many messages come between two of the root's turns. */
const BURST = 20;

type Grouping = 'sensor' | 'region';

const queries = (by: Grouping): string => `
  CREATE STREAM R (sensor INT, temp REAL, time TIMESTAMP) TIME BY time;
  CREATE TABLE Sites (id INT PRIMARY KEY, region TEXT);
  CREATE STREAM minutes AS SELECT ${by}, COUNT(*) AS n, AVG(temp) AS mean, MIN(temp) AS low, MAX(temp) AS high
    FROM R [RANGE 1 MINUTE SLIDE 1 MINUTE] ${by === 'region' ? 'JOIN Sites ON id = sensor' : ''} GROUP BY ${by};`;

const byLeaf = (sensor: number): number => Math.floor(sensor / SENSORS_A_LEAF);
const scattered = (sensor: number): number => sensor % REGIONS;
const namesOf = (count: number): string[] => Array.from({ length: count }, (_, index) => `leaf${index}`);
const uplinkTo = (to: string): object => ({ url: BROKER, to, queries: ['minutes'] });
const close = async (): Promise<void> => {};

/** A root and those below it. */
class Fleet {
  readonly clock = new VirtualClock(START_MS);
  readonly network = new Network(this.clock);
  readonly results: Result[] = [];
  /** What the readings so far would have taken as JSON, with no topics or headers. */
  rawBytes = 0;
  readonly #random = new Random(1);
  readonly #inputs: InputEvents[] = [];
  readonly #gateways: Gateway[] = [];
  readonly #folder: string;

  constructor(folder: string, by: Grouping, regionOf: (sensor: number) => number) {
    this.#folder = folder;
    const sites = Array.from({ length: SENSORS }, (_, sensor) => `${sensor},region${regionOf(sensor)}\n`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'q.sql'), queries(by));
    writeFileSync(join(folder, 'sites.csv'), `id,region\n${sites.join('')}`);
  }

  /** Those in the root's results, counting only the rows that have every gateway. */
  get countedReadings(): number {
    const whole = this.results.filter(({ coverage }) => coverage && coverage.heard === coverage.expected);
    return whole.reduce((total, { row }) => total + Number(row.n), 0);
  }

  startRoot(names: readonly string[]): Promise<void> {
    return this.#start('root', { children: { url: BROKER, names } });
  }

  startMiddle(name: string, names: readonly string[]): Promise<void> {
    return this.#start(name, { uplink: uplinkTo('root'), children: { url: BROKER, names } });
  }

  startLeaf(name: string, parent = 'root'): Promise<void> {
    return this.#start(name, { uplink: uplinkTo(parent), inputs: [{ stream: 'R', stdin: true }] });
  }

  /** Each sensor reads once a second, to two decimals, with noise about a level of its own. */
  async sense(durationMs: number): Promise<void> {
    for (let second = 0; second < durationMs / SECOND_MS; second++) {
      for (let sensor = 0; sensor < this.#inputs.length * SENSORS_A_LEAF; sensor++) {
        const temp = Number(this.#random.normal(20 + 10 * Math.sin(sensor ** 2), 1).toFixed(2));
        const json = JSON.stringify({ sensor, temp, time: this.clock.wallMs });
        this.rawBytes += json.length;
        this.#inputs[byLeaf(sensor)].onFrame(json);
      }
      await this.clock.pass(SECOND_MS);
    }
  }

  async stop(): Promise<void> {
    for (const gateway of this.#gateways.toReversed()) {
      let isStopped = false;
      const stopped = gateway.stop().finally(() => {
        isStopped = true;
      });
      while (!isStopped) await this.clock.pass(10);
      await stopped;
    }
  }

  async #start(name: string, own: object): Promise<void> {
    const { clock, network, results } = this;
    const path = join(this.#folder, `${name}.yaml`);
    const common = { queries: 'q.sql', tables: { Sites: 'sites.csv' }, http: false, outputs: [{ terminal: true }] };
    writeFileSync(path, JSON.stringify({ name, data: name, ...common, ...own }));
    const transports: Transports = {
      ...systemTransports(clock),
      openInput: async (_, events) => {
        this.#inputs.push(events);
        return { close };
      },
      openOutput: async () => ({
        write: (result: Result) => name === 'root' && results.push(result),
        flush() {},
        close,
      }),
      openChannel: async (_, filter, events) => network.open(name, BROKER, filter, events),
    };
    this.#gateways.push(await Gateway.start(loadSetup(path), { clock, log() {}, transports }));
  }
}

async function measureBytes(name: string, fleet: Fleet, target: number, middles: string[] = []): Promise<void> {
  const leaves = namesOf(LEAVES);
  const parents = leaves.map((_, index) => middles[index % middles.length] ?? 'root');
  await fleet.startRoot(middles.length > 0 ? middles : leaves);
  for (const middle of middles)
    await fleet.startMiddle(
      middle,
      leaves.filter((_, index) => parents[index] === middle),
    );
  for (const [index, leaf] of leaves.entries()) await fleet.startLeaf(leaf, parents[index]);
  await fleet.sense(MINUTE_MS + 2 * WAIT_MS);
  let sentBytes = 0;
  fleet.rawBytes = 0;
  fleet.network.watch = ({ to, topic, payload }) => {
    if (to === 'root') sentBytes += costOf(topic, payload);
    return true;
  };
  await fleet.sense(MINUTES * MINUTE_MS);
  fleet.network.watch = undefined;
  const { rawBytes, countedReadings } = fleet;
  await fleet.stop();
  if (countedReadings !== (SENSORS * (1 + MINUTES) * MINUTE_MS) / SECOND_MS)
    throw new Error(`the root has counted ${countedReadings} readings`);
  const [sent, raw] = [sentBytes, rawBytes].map((each) => Math.round(each / MINUTES));
  const ratio = rawBytes / sentBytes;
  reportCase(
    name,
    `${String(sent).padStart(6)} against ${raw}, ${ratio.toFixed(0).padStart(5)}× fewer`,
    ratio >= target,
  );
}

/** What a real leaf says, for many others to say after it. */
interface Script {
  readonly hello: ChildHello;
  readonly partial: Partial;
}

async function record(fleet: Fleet): Promise<Script> {
  let [hello, partial]: [ChildHello?, Partial?] = [];
  fleet.network.watch = ({ to, payload }) => {
    if (to !== 'root') return true;
    const { parcels, hello: said } = readUp(payload) as Up;
    hello ??= said;
    for (const [, lane, body] of parcels) if (lane === PARTIALS) partial ??= decodePartial(readCbor(body));
    return true;
  };
  await fleet.startRoot(namesOf(1));
  await fleet.startLeaf(namesOf(1)[0]);
  await fleet.sense(MINUTE_MS + WAIT_MS);
  await fleet.stop();
  if (hello === undefined || partial === undefined) throw new Error('the leaf has not reported');
  return { hello, partial };
}

/** Each child has sensors of its own, but the regions are the same. */
function reportOf({ partial }: Script, name: string, index: number): Buffer {
  const groups = decodeGroups(partial.groups, Infinity).map((group) => ({
    ...group,
    key: group.key.map((value) => (typeof value === 'number' ? value + index * SENSORS_A_LEAF : value)),
  }));
  const contributors = [{ ...partial.contributors[0], name }];
  const body = encodeCbor(encodePartial({ ...partial, origin: name, contributors, groups: encodeGroups(groups) }));
  return writeUp({ boot: 1, mark: null, parcels: [[1, PARTIALS, body]] });
}

/** Returns whether the root has given the whole answer in time. */
async function measureBrood(fleet: Fleet, script: Script, count: number): Promise<boolean> {
  const { clock, network, results } = fleet;
  const names = namesOf(count);
  const cpuMsFor = async (messages: readonly Buffer[]): Promise<number> => {
    const startMs = cpuMs();
    for (const [index, message] of messages.entries()) {
      network.publish(names[index], BROKER, upTopic('root', names[index]), message);
      if (index % BURST === 0) await clock.pass(1);
    }
    await clock.pass(WAIT_MS);
    return cpuMs() - startMs;
  };
  await fleet.startRoot(names);
  await clock.pass(SECOND_MS);
  const joiningMs = await cpuMsFor(
    names.map((name) =>
      writeUp({ boot: 1, mark: null, parcels: [], hello: { ...script.hello, members: [[name, 0]] } }),
    ),
  );
  await clock.pass(script.partial.end - clock.wallMs);
  const windowMs = await cpuMsFor(names.map((name, index) => reportOf(script, name, index)));
  const isWhole = fleet.countedReadings === count * script.partial.contributors[0].readings;
  const hasOverflow = results.some(({ overflow }) => overflow);
  await fleet.stop();
  if (!isWhole) throw new Error(`the root has counted ${fleet.countedReadings} readings of ${count} children`);
  const figures = `${windowMs.toFixed(0).padStart(6)} ms a window, ${joiningMs.toFixed(0).padStart(6)} ms to meet them`;
  reportCase(`${count} children`, `${figures}${hasOverflow ? ', and keys overflow' : ''}`, true);
  return windowMs <= WAIT_MS && !hasOverflow;
}

export async function benchTree(): Promise<void> {
  await inScratchFolder(async (folder) => {
    let fleetCount = 0;
    const fleet = (by: Grouping, regionOf = scattered): Fleet =>
      new Fleet(join(folder, `${fleetCount++}`), by, regionOf);
    console.log(`Bytes a minute into the root from ${SENSORS} sensors at 1 Hz on ${LEAVES} leaves, against raw JSON`);
    await measureBytes('By sensor', fleet('sensor'), 100);
    await measureBytes('By region, one on each leaf', fleet('region', byLeaf), 1000);
    await measureBytes(`By region, all ${REGIONS} on each leaf`, fleet('region'), 1000);
    await measureBytes('The same, by way of two gateways', fleet('region'), 1000, ['east', 'west']);
    for (const by of ['sensor', 'region'] as const) {
      console.log(`CPU time of a root whose children have ${SENSORS_A_LEAF} sensors each, by ${by}`);
      const script = await record(fleet(by));
      let most = 0;
      for (const count of BROODS) {
        if (!(await measureBrood(fleet(by), script, count))) break;
        most = count;
      }
      console.log(`  Of those tried, the most that it takes with every key and within ${WAIT_MS} ms is ${most}`);
    }
  });
}
