import type { Node } from '../graph.js';
import { foldName } from '../names.js';
import type { Run, Workings } from '../run.js';
import type { Row } from '../values.js';
import {
  type AlertOperator,
  type AlertState,
  describeKey,
  type KeyState,
  type RaisedAlert,
  release,
  stateOf,
} from './alert-state.js';

/** Which keys of an engine's alerts are raised, and the ways in which one is cleared other than by its readings. */
export class AlertRegister {
  readonly #engine: Workings;

  constructor(engine: Workings) {
    this.#engine = engine;
  }

  /** Undefined for a query that is no alert. One that has stopped keeps the keys that it had. */
  stateOf(run: Run): AlertState | undefined {
    const operator = this.#operatorOf(run);
    return operator === undefined ? run.alertState : stateOf(run.query, operator, this.#engine.pools);
  }

  raised(): RaisedAlert[] {
    return this.#engine.allRuns.flatMap((run) => this.#raisedIn(this.stateOf(run)));
  }

  /** Returns whether it was raised. */
  dismiss(query: string, id: string, reason: string): boolean {
    return this.#release(query, reason, (alert, state) => this.#describe(alert, state)?.id === id);
  }

  /** Values are compared as text, as they come from a command line. Returns whether the key was known. */
  forget(query: string, key: Row): boolean {
    const given = new Map(Object.entries(key).map(([name, value]) => [foldName(name), String(value)]));
    return this.#release(query, 'forgotten', ({ columns, keyColumns }, { values }) =>
      keyColumns.every((index) => given.get(foldName(columns[index])) === String(values[index])),
    );
  }

  /** Clears each key of an alert that has gone, unless its successor has taken that over. */
  clearOrphans(alert: AlertState | undefined, isPaused: boolean): void {
    const orphans = this.#raisedIn(alert);
    if (orphans.length === 0) return;
    const successor = this.#runNamed(orphans[0].query);
    const keptIds = new Set(this.#raisedIn(successor && this.stateOf(successor)).map(({ id }) => id));
    const reason = isPaused ? 'paused' : successor === undefined ? 'dropped' : 'replaced';
    for (const orphan of orphans) if (!keptIds.has(orphan.id)) this.#clear(orphan, reason);
  }

  #release(query: string, reason: string, isWanted: (alert: AlertState, key: KeyState) => boolean): boolean {
    const run = this.#runNamed(query);
    const alert = run && this.stateOf(run);
    const state = alert?.keys.find((key) => isWanted(alert, key));
    if (run === undefined || alert === undefined || state === undefined) return false;
    const operator = this.#operatorOf(run);
    if (operator === undefined) run.alertState = { ...alert, keys: alert.keys.filter((key) => key !== state) };
    else release(state, operator, this.#engine.pools);
    const raised = this.#describe(alert, state);
    if (raised !== undefined) this.#clear(raised, reason);
    return true;
  }

  #clear({ query, row, id, severity, sinceMs }: RaisedAlert, reason: string): void {
    const { settings, inputs } = this.#engine;
    settings.onResult({ query, time: Math.max(sinceMs, inputs.tableTimeMs), op: 'clear', row, id, severity, reason });
  }

  #runNamed(query: string): Run | undefined {
    return this.#engine.allRuns.find((run) => foldName(run.query.name) === foldName(query));
  }

  #operatorOf({ query, owners }: Run): AlertOperator | undefined {
    const end = query.kind === 'alert' ? this.#engine.graph.ends.get(owners[0]) : undefined;
    return (end as Node | undefined)?.operator as AlertOperator | undefined;
  }

  #raisedIn(alert: AlertState | undefined): RaisedAlert[] {
    return alert?.keys.flatMap((state) => this.#describe(alert, state) ?? []) ?? [];
  }

  #describe(alert: AlertState, state: KeyState): RaisedAlert | undefined {
    return describeKey(alert, state, this.#engine.settings.name);
  }
}
