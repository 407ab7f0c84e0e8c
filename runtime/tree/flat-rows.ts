import { fingerprint } from '../fingerprint.js';
import type { Row } from '../values.js';
import type { FlatLayout, OWN_COLUMNS, StateColumn } from './flat-layout.js';
import type { Coverage, Group, WindowState } from './window-state.js';

/** What one gateway says of one window, for itself and all below it. */
export interface Statement {
  readonly origin: string;
  readonly epoch: number;
  readonly revision: number;
  readonly coverage: Pick<Coverage, 'heard' | 'withData'>;
  readonly state: WindowState;
}

/** The state of an aggregate that may be handed estimates. */
interface Wrapped {
  readonly ends?: readonly unknown[];
  readonly methods?: number;
}

type OwnValues = Record<keyof typeof OWN_COLUMNS, Row[string]>;

/**
 * One row for each group. Each names the whole partial and says how many rows that has, so a reader can take all of it or
 * none, and a group that a later revision lacks goes with the revision that had it. An empty window is a report too: it
 * has one row, whose `weir_key` is NULL.
 */
export function flatRowsOf(layout: FlatLayout, { origin, epoch, revision, coverage, state }: Statement): Row[] {
  const groups = state.groups.map((group) => valuesOf(layout, group));
  // With no GROUP BY there is a group even of no readings.
  if (groups.length === 0)
    groups.push(layout.keys.length > 0 || coverage.heard === 0 ? { weir_key: null } : nothingIn(layout));
  const whole = {
    weir_query: layout.route.name,
    weir_plan: layout.plan,
    weir_origin: origin,
    weir_start: state.start,
    weir_end: state.end,
    weir_epoch: epoch,
    weir_revision: revision,
    weir_rows: groups.length,
    weir_readings: state.readings,
    weir_heard: coverage.heard,
    weir_with_data: coverage.withData,
    weir_partial: state.isPartial,
  } satisfies Partial<OwnValues>;
  // Two copies of one card give the same numbers to different partials, so the name goes by the content.
  const id = fingerprint([whole, groups.map(fingerprint)]);
  return groups.map((values) => ({ ...whole, weir_id: id, ...values }));
}

function valuesOf({ keys, states: columns }: FlatLayout, { key, states, overflow, doubts }: Group): Row {
  const own = {
    weir_key: overflow ? 'overflow' : JSON.stringify(key),
    weir_overflow: overflow ?? false,
    weir_exact: !doubts && !columns.some(({ call }) => (states[call] as Wrapped).methods),
  } satisfies Partial<OwnValues>;
  const stateOf = ({ call, type, read }: StateColumn): Row[string] => {
    const value = read((states[call] as Wrapped).ends?.[0] ?? states[call]);
    return type === 'BOOLEAN' && value !== null ? value === 1 : value;
  };
  return Object.fromEntries([
    ...Object.entries(own),
    ...keys.map(({ name }, index) => [name, key[index]]),
    ...columns.map((column) => [column.name, stateOf(column)]),
  ]);
}

function nothingIn({ states }: FlatLayout): Row {
  const empties = states.map(({ name, role }) => [name, role === 'count' ? 0 : null]);
  return { weir_key: '[]', weir_overflow: false, weir_exact: true, ...Object.fromEntries(empties) };
}
