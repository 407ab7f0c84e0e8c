import type { Cancel, Clock } from '../drivers/clock.js';
import type { TableContent } from '../drivers/files/table-file.js';
import { plural } from '../drivers/text.js';
import type { Closable } from '../drivers/transport.js';
import { messageOf, refuse } from '../runtime/errors.js';
import type { Batch, Rejection } from '../runtime/input/batch.js';
import type { TableSetup } from './config/setup.js';
import type { Log } from './log.js';
import type { Transports } from './transports.js';

const POLL_MS = 500;

export interface TableHost {
  readonly clock: Clock;
  readonly log: Log;
  readonly transports: Pick<Transports, 'readTable' | 'versionOfFile'>;
  replace(batches: readonly Batch[]): Rejection | undefined;
}

/** Reads a table's file before a start, when a fault in it is a mistake in the config. */
export async function loadTable(setup: TableSetup, readTable: Transports['readTable']): Promise<TableContent> {
  const { stream: table, path } = setup;
  const outcome = await readTable(path, setup);
  if ('fault' in outcome)
    return refuse('bad-table', undefined, outcome.fault, `mend the file, or take ${table.name} out of tables`);
  return outcome.rowCount > 0 ? outcome : { ...outcome, warnings: [`${path} has no rows, so ${table.name} is empty`] };
}

/**
 * Keeps a table in step with its file. It polls the path, because a watch follows the old file when an editor renames a
 * new one over it, and it takes a version only once that has stood for a whole poll, because a writer may be half way.
 */
export class TableWatch implements Closable {
  #seenVersion: string;
  #takenVersion: string;
  #cancelPoll: Cancel | undefined;
  #isClosed = false;
  readonly #setup: TableSetup;
  readonly #host: TableHost;

  /** Loads the table, or throws a `WeirError`. */
  static async open(setup: TableSetup, host: TableHost): Promise<TableWatch> {
    const watch = new TableWatch(setup, host, await host.transports.versionOfFile(setup.path));
    const fault = watch.#apply(await loadTable(setup, host.transports.readTable), 'loaded');
    if (fault !== undefined) refuse('bad-table', undefined, fault);
    watch.#schedule();
    return watch;
  }

  private constructor(setup: TableSetup, host: TableHost, version: string) {
    this.#setup = setup;
    this.#host = host;
    this.#seenVersion = this.#takenVersion = version;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#cancelPoll?.();
  }

  #schedule(): void {
    if (this.#isClosed) return;
    this.#cancelPoll = this.#host.clock.after(POLL_MS, async () => {
      const fault = await this.#poll().catch(messageOf);
      if (fault !== undefined) this.#host.log('warn', `${this.#setup.stream.name} keeps its old rows: ${fault}`);
      this.#schedule();
    });
  }

  /** Returns why a new version was turned down, once for each. */
  async #poll(): Promise<string | undefined> {
    const { transports } = this.#host;
    const { path } = this.#setup;
    const version = await transports.versionOfFile(path);
    const hasSettled = version === this.#seenVersion;
    this.#seenVersion = version;
    if (!hasSettled || version === this.#takenVersion) return undefined;
    const outcome = await transports.readTable(path, this.#setup);
    if ((await transports.versionOfFile(path)) !== version || this.#isClosed) return undefined;
    this.#takenVersion = version;
    if ('fault' in outcome) return outcome.fault;
    return outcome.rowCount === 0 ? `${path} has no rows` : this.#apply(outcome, 'reloaded');
  }

  #apply({ batches, rowCount, warnings }: TableContent, verb: string): string | undefined {
    const { path, stream: table } = this.#setup;
    const rejection = this.#host.replace(batches);
    if (rejection !== undefined) return `${path}: ${rejection.detail}`;
    for (const warning of warnings) this.#host.log('warn', warning);
    this.#host.log('info', `${table.name}: ${verb} ${plural(rowCount, 'row')} from ${path}`);
    return undefined;
  }
}
