import type { Clock } from '../drivers/clock.js';
import type { TableContent } from '../drivers/files/table-file.js';
import { plural } from '../drivers/text.js';
import type { Closable } from '../drivers/transport.js';
import { messageOf, refuse } from '../runtime/errors.js';
import type { Batch, Rejection } from '../runtime/input/batch.js';
import type { TableSetup } from './config/setup.js';
import { FilePoll } from './file-poll.js';
import type { Log } from './log.js';
import type { Transports } from './transports.js';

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

/** Keeps a table in step with its file. */
export class TableWatch implements Closable {
  #poll: FilePoll | undefined;
  readonly #setup: TableSetup;
  readonly #host: TableHost;

  /** Loads the table, or throws a `WeirError`. */
  static async open(setup: TableSetup, host: TableHost): Promise<TableWatch> {
    const [watch, version] = [new TableWatch(setup, host), await host.transports.versionOfFile(setup.path)];
    const fault = watch.#apply(await loadTable(setup, host.transports.readTable), 'loaded');
    if (fault !== undefined) refuse('bad-table', undefined, fault);
    watch.#poll = new FilePoll(setup.path, version, host, async (isStillSo) => {
      const why = await watch.#reload(isStillSo).catch(messageOf);
      if (why !== undefined) host.log('warn', `${setup.stream.name} keeps its old rows: ${why}`);
    });
    return watch;
  }

  private constructor(setup: TableSetup, host: TableHost) {
    this.#setup = setup;
    this.#host = host;
  }

  async close(): Promise<void> {
    this.#poll?.close();
  }

  /** Returns why a new version was turned down. */
  async #reload(isStillSo: () => Promise<boolean>): Promise<string | undefined> {
    const { path } = this.#setup;
    const outcome = await this.#host.transports.readTable(path, this.#setup);
    if (!(await isStillSo())) return undefined;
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
