import type { Clock } from '../drivers/clock.js';
import type { Output } from '../drivers/transport.js';
import { WeirError } from '../runtime/errors.js';
import { foldName, namesOf } from '../runtime/names.js';
import type { Program } from '../runtime/planning/compile.js';
import { type FlatLayout, flatLayoutOf } from '../runtime/tree/flat-layout.js';
import { flatRowsOf, type Statement } from '../runtime/tree/flat-rows.js';
import { placed } from '../runtime/tree/placement.js';
import type { PartialsRoute } from '../runtime/tree/route.js';
import type { WindowState } from '../runtime/tree/window-state.js';
import { type Setup, UNNAMED_GATEWAY } from './config/setup.js';
import type { Log } from './log.js';
import type { Store } from './store/store.js';

const EPOCH_KEPT_AS = 'flat partials epoch';

export interface FlatPartialsHost {
  readonly clock: Clock;
  readonly log: Log;
  readonly store: Store;
  takersOf(query: string): readonly Output[];
}

/** The program, with the engine asked for the states that the outputs take. */
export function reportingFor({ program, outputs }: Setup): Program {
  const reported = [...new Set(outputs.flatMap(({ partials = [] }) => namesOf(partials).map(foldName)))];
  return reported.length === 0 ? program : placed(program, { ...program.placement, reported });
}

/** Hands the states of windows to the outputs that have `partials: true`, as flat rows. */
export class FlatPartials {
  /** What has come before the outputs are open. */
  #early: [PartialsRoute, Statement][] | undefined = [];
  #epoch: number | undefined;
  readonly #layouts = new WeakMap<PartialsRoute, FlatLayout | undefined>();
  readonly #name: string;
  readonly #hasInputs: boolean;
  readonly #host: FlatPartialsHost;

  constructor({ name = UNNAMED_GATEWAY, inputs }: Setup, host: FlatPartialsHost) {
    [this.#name, this.#hasInputs, this.#host] = [name, inputs.some(({ stream }) => stream.kind !== 'table'), host];
  }

  /** To be called once the outputs are open. */
  start(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const [route, statement] of early) this.write(route, statement);
  }

  /** For a query that is merged with nobody's. Each of its windows is told once, and so is never revised. */
  writeOwn(route: PartialsRoute, state: WindowState): void {
    if (!this.#hasInputs) return;
    const coverage = { heard: 1, withData: Math.min(1, state.readings) };
    this.write(route, { origin: this.#name, epoch: this.#ownEpoch(), revision: 1, coverage, state });
  }

  write(route: PartialsRoute, statement: Statement): void {
    if (this.#early !== undefined) return void this.#early.push([route, statement]);
    const outputs = this.#host.takersOf(route.name);
    const layout = outputs.length > 0 ? this.#layoutOf(route) : undefined;
    if (layout === undefined) return;
    const { start, end } = statement.state;
    for (const row of flatRowsOf(layout, statement))
      for (const output of outputs)
        output.write({ query: route.name, time: end, op: 'insert', row, window: { start, end } });
  }

  #ownEpoch(): number {
    const { store, clock } = this.#host;
    this.#epoch ??= store.recall<number>(EPOCH_KEPT_AS);
    if (this.#epoch === undefined) {
      this.#epoch = Math.floor(clock.read().wallMs);
      store.keep(EPOCH_KEPT_AS, this.#epoch);
    }
    return this.#epoch;
  }

  /** The config was checked, but a query may have been replaced since. */
  #layoutOf(route: PartialsRoute): FlatLayout | undefined {
    try {
      if (!this.#layouts.has(route)) this.#layouts.set(route, flatLayoutOf(route));
    } catch (error) {
      if (!(error instanceof WeirError)) throw error;
      this.#host.log('error', error.message);
      this.#layouts.set(route, undefined);
    }
    return this.#layouts.get(route);
  }
}
