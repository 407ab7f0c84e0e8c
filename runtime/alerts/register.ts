import type { Node } from '../graph.js';
import { foldName } from '../names.js';
import type { Run, Workings } from '../run.js';
import { NONE } from '../state/slab.js';
import type { Row, Value } from '../values.js';
import {
  type AlertOperator,
  type AlertState,
  describeKey,
  findKey,
  type KeyState,
  type RaisedAlert,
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

  /** Returns whether the key was raised, or its silence was being timed. */
  dismiss(query: string, key: Row, reason: string): boolean {
    const run = this.#runNamed(query);
    if (run?.query.alert === undefined) return false;
    const { columns, alert } = run.query;
    const given = new Map(Object.entries(key).map(([name, value]) => [foldName(name), value as Value]));
    const values = columns.map(({ name, type }, index) => {
      const value = alert.keys.includes(index) ? (given.get(foldName(name)) ?? null) : null;
      return value === null ? null : type === 'TEXT' ? String(value) : Number(value);
    });
    const taken = this.#take(run, values);
    for (const raised of this.#raisedIn(taken)) this.#clear(raised, reason);
    return taken !== undefined && taken.keys.length > 0;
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

  /** Has an alert let go of one key, and gives the state of that. */
  #take(run: Run, values: readonly Value[]): AlertState | undefined {
    const [{ pools }, { alertState }, operator] = [this.#engine, run, this.#operatorOf(run)];
    if (operator !== undefined) {
      const key = findKey(values, operator, pools);
      const taken = stateOf(run.query, operator, pools, key === NONE ? [] : [key]);
      if (key !== NONE) operator.release(key);
      return taken;
    }
    if (alertState === undefined) return undefined;
    const isIt = (key: KeyState): boolean =>
      alertState.keyColumns.every((index) => String(key.values[index]) === String(values[index]));
    run.alertState = { ...alertState, keys: alertState.keys.filter((key) => !isIt(key)) };
    return { ...alertState, keys: alertState.keys.filter(isIt) };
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
    return alert?.keys.flatMap((state) => describeKey(alert, state, this.#engine.settings.name) ?? []) ?? [];
  }
}
