import type { Cancel, Clock } from '../drivers/clock.js';
import { loadFormat } from '../drivers/load-format.js';
import type { Broker } from '../drivers/mqtt/broker.js';
import { describeCounts } from '../drivers/reports.js';
import { explain } from '../drivers/system-errors.js';
import { plural, sampleOf } from '../drivers/text.js';
import type { Closable, Output } from '../drivers/transport.js';
import { Engine } from '../runtime/engine.js';
import type { Batch } from '../runtime/input/batch.js';
import type { Untimely } from '../runtime/input/source.js';
import { namesOf } from '../runtime/names.js';
import { HOUR_MS, SECOND_MS } from '../runtime/time.js';
import { describeTransport, type InputSetup, type OutputSetup, type Setup } from './config/setup.js';
import { GatewayInput } from './input.js';
import { LinkWatch } from './link-watch.js';
import { type Log, Troubles } from './log.js';
import type { Transports } from './transports.js';

/** Waking at least this often keeps watermarks fresh, and no timer is ever long enough to overflow. */
const SLEEP_MAX_MS = SECOND_MS;

export interface Host {
  readonly clock: Clock;
  readonly log: Log;
  readonly transports: Transports;
}

interface RunningOutput {
  readonly label: string;
  readonly output: Output;
  readonly lost: Troubles;
}

/**
 * One running gateway: inputs feed an engine, and its results go to outputs. It works in turns. A turn comes as soon as
 * readings have arrived, or when the engine has a deadline; it pushes what has gathered, ticks, and flushes the outputs.
 */
export class Gateway {
  /** The queries that have had to stop, with the reason. */
  readonly stoppedQueries = new Map<string, string>();
  #broker: Broker | undefined;
  #cancelTurn: Cancel | undefined;
  #isWoken = false;
  #isStopping = false;
  #reportedAtMs: number;
  readonly #engine: Engine;
  readonly #inputs: GatewayInput[] = [];
  readonly #connections: Closable[] = [];
  readonly #outputs: RunningOutput[] = [];
  readonly #outputsByQuery = new Map<string, Output[]>();
  readonly #awaited: Promise<void>[] = [];
  readonly #untimely: Untimely[] = [];
  readonly #setup: Setup;
  readonly #host: Host;

  /** Throws only for what no retry can mend, such as a port in use, and then leaves nothing open. */
  static async start(setup: Setup, host: Host): Promise<Gateway> {
    const gateway = new Gateway(setup, host);
    try {
      await gateway.#open();
    } catch (error) {
      await gateway.#close();
      throw error;
    }
    return gateway;
  }

  private constructor(setup: Setup, host: Host) {
    this.#setup = setup;
    this.#host = host;
    this.#reportedAtMs = host.clock.read().monotonicMs;
    this.#engine = new Engine(setup.program, {
      name: setup.name,
      onResult: (result) => {
        for (const output of this.#outputsByQuery.get(result.query) ?? []) output.write(result);
      },
      onUntimely: (reading) => this.#untimely.push(reading),
      onStopped: ({ query, reason }) => {
        this.stoppedQueries.set(query, reason);
        host.log('error', `${query} has stopped: ${reason}`);
      },
    });
  }

  get brokerUrl(): string | undefined {
    return this.#broker?.url;
  }

  /** Resolves once every MQTT input has subscribed, and every other link has been tried. Queries run from the start. */
  async whenReady(): Promise<void> {
    await Promise.all(this.#awaited);
  }

  /** Lets the readings that wait for reordering take effect, and gives the outputs a moment to deliver. */
  async stop(): Promise<void> {
    await this.#close();
    this.#report();
  }

  async #open(): Promise<void> {
    const { broker, inputs, outputs } = this.#setup;
    if (broker !== undefined) {
      const stalls = new Troubles(this.#host.clock, this.#host.log);
      const starting = this.#host.transports.startBroker(broker, (client) =>
        stalls.add(
          'stalled',
          () => `the embedded broker dropped the client ${sampleOf(client)}, which had stopped reading`,
        ),
      );
      this.#broker = await orExplain(starting, `cannot start the broker on ${broker.host}:${broker.port}`);
      this.#host.log('info', `the embedded broker is listening at ${this.#broker.url}`);
    }
    for (const output of outputs) await this.#openOutput(output);
    this.#turn();
    for (const input of inputs) await this.#openInput(input);
  }

  async #openOutput(setup: OutputSetup): Promise<void> {
    const { clock, log, transports } = this.#host;
    const label = `output to ${describeTransport(setup.transport)}`;
    const link = new LinkWatch(label, clock, log);
    const lost = new Troubles(clock, log);
    const onLost = (count: number, reason: string): void =>
      lost.add('lost', () => `${label}: lost ${plural(count, 'result')}: ${reason}`, count);
    const output = await orExplain(
      transports.openOutput(setup, { onStatus: link.onStatus, onLost }),
      `cannot open the ${label}`,
    );
    this.#outputs.push({ label, output, lost });
    for (const { name } of setup.queries)
      this.#outputsByQuery.set(name, [...(this.#outputsByQuery.get(name) ?? []), output]);
    if (setup.transport.kind === 'mqtt') this.#awaited.push(link.firstTried);
  }

  async #openInput(setup: InputSetup): Promise<void> {
    const { clock, log, transports } = this.#host;
    const host = { clock, log, wake: () => this.#wake(), push: (batch: Batch) => this.#push(batch) };
    const input = new GatewayInput(setup, await loadFormat(setup.format), host);
    this.#inputs.push(input);
    this.#connections.push(
      await orExplain(
        transports.openInput(setup.transport, input),
        `cannot open ${describeTransport(setup.transport)}`,
      ),
    );
    this.#awaited.push(setup.transport.kind === 'mqtt' ? input.link.firstUp : input.link.firstTried);
  }

  async #close(): Promise<void> {
    this.#isStopping = true;
    this.#cancelTurn?.();
    await Promise.all(this.#connections.map((connection) => connection.close()));
    for (const input of this.#inputs) input.flush();
    for (const stream of namesOf(this.#setup.program.streams)) {
      // A sensor's clock may be ahead, and time that has not passed must not close windows or count as silence.
      const lastMs = Math.min(this.#engine.lastReadingMs(stream), this.#host.clock.read().wallMs);
      if (lastMs > -Infinity) this.#engine.advance(lastMs, stream);
      const { waiting } = this.#engine.counts(stream);
      if (waiting > 0)
        this.#host.log(
          'warn',
          `${stream}: ${plural(waiting, 'reading')} ahead of the clock had not taken effect at the stop`,
        );
    }
    await Promise.all(this.#outputs.map(({ output }) => output.close()));
    await this.#broker?.close();
  }

  #push(batch: Batch): Untimely[] {
    this.#engine.push(batch, this.#host.clock.read());
    return this.#untimely.splice(0);
  }

  #wake(): void {
    if (!this.#isWoken) this.#scheduleTurn(0);
    this.#isWoken = true;
  }

  #scheduleTurn(delayMs: number): void {
    this.#cancelTurn?.();
    if (!this.#isStopping) this.#cancelTurn = this.#host.clock.after(delayMs, () => this.#turn());
  }

  #turn(): void {
    this.#isWoken = false;
    for (const input of this.#inputs) input.flush();
    const now = this.#host.clock.read();
    this.#engine.tick(now);
    for (const { output } of this.#outputs) output.flush();
    if (now.monotonicMs - this.#reportedAtMs >= HOUR_MS) this.#report();
    this.#scheduleTurn(Math.min(SLEEP_MAX_MS, Math.max(1, this.#engine.idleMs(now))));
  }

  /** The totals since the start. */
  #report(): void {
    const { clock, log } = this.#host;
    this.#reportedAtMs = clock.read().monotonicMs;
    for (const name of namesOf(this.#setup.program.streams)) {
      const rejected = this.#inputs
        .filter(({ setup }) => setup.stream.name === name)
        .map((input) => input.rejected.counts);
      log('info', describeCounts(name, this.#engine.counts(name), rejected));
    }
    for (const { label, lost } of this.#outputs) {
      if (lost.counts.lost > 0) log('warn', `${label}: ${plural(lost.counts.lost, 'result')} lost in all`);
    }
    for (const [query, reason] of this.stoppedQueries) log('error', `${query} has stopped: ${reason}`);
  }
}

async function orExplain<Outcome>(work: Promise<Outcome>, failure: string): Promise<Outcome> {
  try {
    return await work;
  } catch (error) {
    throw new Error(`${failure}: ${explain(error)}`, { cause: error });
  }
}
