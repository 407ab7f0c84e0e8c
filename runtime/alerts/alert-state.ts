/** An alert's keys as plain data, which outlives the operator that held them. */
import { fingerprint } from '../fingerprint.js';
import type { Operator } from '../operators/operator.js';
import type { Query } from '../planning/query.js';
import type { Pools } from '../pools.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import type { ColumnMap } from '../saving/tape.js';
import { NONE } from '../state/slab.js';
import type { Row, Value } from '../values.js';
import type { AlertKeys, Standing } from './alert-keys.js';

export interface AlertOperator extends Operator {
  readonly keys: AlertKeys;
  /** Goes on with a key that `keys` has just been given, which was last heard of at this time. */
  inherit(key: number, heardMs: number): void;
  /** Lowers a key without a word, and stops timing it. */
  release(key: number): void;
}

export interface KeyState extends Standing {
  readonly values: readonly Value[];
}

export interface AlertState {
  readonly name: string;
  readonly subject: string;
  readonly severity: string;
  readonly latches: boolean;
  readonly columns: readonly string[];
  readonly keyColumns: readonly number[];
  /** Those that are raised, and those whose silence is being timed. */
  readonly keys: readonly KeyState[];
}

export interface RaisedAlert {
  readonly query: string;
  readonly id: string;
  /** Its latest row, and the BY columns of that. */
  readonly row: Row;
  readonly key: Row;
  readonly severity: string;
  readonly sinceMs: number;
  readonly isStale: boolean;
  /** Only an acknowledgement clears it. */
  readonly latches: boolean;
}

/** The same from a key's `fire` to its `clear`. `ordinal` separates raisings in one instant. */
export function alertId(engineName: string, query: string, key: unknown[], onsetMs: number, ordinal: number): string {
  return fingerprint([engineName, query, key, onsetMs, ordinal]);
}

/** Of all its keys, or of just some. */
export function stateOf(
  query: Query,
  { keys }: AlertOperator,
  { texts, estimates }: Pools,
  among: readonly number[] = keys.roster.all(),
): AlertState {
  const { name, columns, alert, plan } = query as Required<Query>;
  const kept = among.filter((key) => plan.kind === 'silence-alert' || keys.isRaised(key));
  const valuesOf = (key: number): Value[] =>
    columns.map(({ type }, index) =>
      texts.decode(estimates.point(keys.records.data[keys.rowOf(key) + HEADER_WIDTH + index]), type),
    );
  return {
    name,
    subject: alert.subject,
    severity: alert.severity,
    latches: alert.latches,
    columns: columns.map((column) => column.name),
    keyColumns: alert.keys,
    keys: kept.map((key) => ({ ...keys.standingOf(key), values: valuesOf(key) })),
  };
}

/** Gives an operator those of the keys that it lacks. */
export function handOver(keys: readonly KeyState[], operator: AlertOperator, pools: Pools, columns?: ColumnMap): void {
  for (const state of keys) {
    const row = rowOf(columns?.map((column) => state.values[column] ?? null) ?? state.values, operator, pools);
    row[TIME] = state.heardMs;
    if (operator.keys.find(row, 0) !== NONE) continue;
    const key = operator.keys.adopt(row, state);
    if (key !== NONE) operator.inherit(key, state.heardMs);
  }
}

/** The key with these values in its BY columns, or NONE. The overflow is known by its NULLs. */
export function findKey(values: readonly Value[], operator: AlertOperator, pools: Pools): number {
  const key = operator.keys.find(rowOf(values, operator, pools), 0);
  return key === NONE && values.every((value) => value === null) ? operator.keys.roster.overflow : key;
}

/** Undefined for a key that is not raised. */
export function describeKey(alert: AlertState, state: KeyState, engineName: string): RaisedAlert | undefined {
  if (state.status === 'quiet') return undefined;
  const { name, columns, keyColumns, severity, latches } = alert;
  const rowAt = (indexes: readonly number[]): Row =>
    Object.fromEntries(indexes.map((index) => [columns[index], state.values[index]]));
  const keyValues = keyColumns.map((index) => state.values[index]);
  return {
    query: name,
    id: alertId(engineName, name, keyValues, state.onsetMs, state.ordinal),
    row: rowAt([...columns.keys()]),
    key: rowAt(keyColumns),
    severity,
    sinceMs: state.onsetMs,
    isStale: state.status === 'stale',
    latches,
  };
}

function rowOf(values: readonly Value[], { keys }: AlertOperator, { texts }: Pools): Float64Array {
  const row = new Float64Array(HEADER_WIDTH + keys.rowWidth);
  row.set(
    values.map((value) => texts.encode(value)),
    HEADER_WIDTH,
  );
  return row;
}
