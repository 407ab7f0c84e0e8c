import type { Clock } from '../drivers/clock.js';
import { orExplain } from '../drivers/system-errors.js';
import { plural } from '../drivers/text.js';
import type { Closable, Output } from '../drivers/transport.js';
import { BLIND_ALERT } from '../runtime/budget/status-stream.js';
import { findByName } from '../runtime/names.js';
import type { Query } from '../runtime/planning/query.js';
import type { Result } from '../runtime/results.js';
import { describeTransport, type OutputSetup } from './config/setup.js';
import { LinkWatch } from './link-watch.js';
import { type Log, Troubles } from './log.js';
import type { Transports } from './transports.js';

export interface OutputsHost {
  readonly clock: Clock;
  readonly log: Log;
  readonly transports: Transports;
  currentQueries(): readonly Query[];
}

interface RunningOutput {
  readonly setup: OutputSetup;
  readonly label: string;
  readonly output: Output;
  readonly lost: Troubles;
}

/** The entries under `outputs`, running. Results are routed by name, so an output outlives its query being replaced. */
export class GatewayOutputs implements Closable {
  readonly #running: RunningOutput[] = [];
  readonly #routes = new Map<string, Output[]>();
  readonly #host: OutputsHost;

  constructor(host: OutputsHost) {
    this.#host = host;
  }

  async open(setup: OutputSetup): Promise<LinkWatch> {
    const { clock, log, transports, currentQueries } = this.#host;
    const label = `output to ${describeTransport(setup.transport)}`;
    const link = new LinkWatch(label, clock, log);
    const lost = new Troubles(clock, log);
    const onLost = (count: number, reason: string): void =>
      lost.add('lost', () => `${label}: lost ${plural(count, 'result')}: ${reason}`, count);
    const output = await orExplain(
      transports.openOutput(setup, { onStatus: link.onStatus, onLost }, currentQueries),
      `cannot open the ${label}`,
    );
    this.#running.push({ setup, label, output, lost });
    this.forgetRoutes();
    return link;
  }

  write(result: Result): void {
    // That an alert may be missing things is news for whoever hears that alert.
    const query = result.query === BLIND_ALERT ? (result.row.query as string) : result.query;
    for (const output of this.#routes.get(query) ?? this.#findRoute(query)) output.write(result);
  }

  /** Keeps the names of dropped queries from piling up. */
  forgetRoutes(): void {
    this.#routes.clear();
  }

  flush(): void {
    for (const { output } of this.#running) output.flush();
  }

  async close(): Promise<void> {
    await Promise.all(this.#running.map(({ output }) => output.close()));
  }

  describeLosses(): string[] {
    return this.#running.flatMap(({ label, lost: { counts } }) =>
      counts.lost > 0 ? `${label}: ${plural(counts.lost, 'result')} lost in all` : [],
    );
  }

  #findRoute(query: string): Output[] {
    const route = this.#running.flatMap(({ setup, output }) =>
      setup.takesAll || findByName(setup.queries, query) ? output : [],
    );
    this.#routes.set(query, route);
    return route;
  }
}
