/** A query as it runs, and what its host is told of it. */
import type { AlertState } from './alerts/alert-state.js';
import type { Governor } from './budget/governor.js';
import type { StatusEvent } from './budget/status-stream.js';
import type { Functions } from './functions/registry.js';
import type { Feed, Graph, Owner } from './graph.js';
import type { HistoryKeeper } from './history/keeper.js';
import type { Inputs } from './input/inputs.js';
import type { Untimely } from './input/source.js';
import type { Program } from './planning/compile.js';
import type { Plan } from './planning/plan.js';
import type { Query } from './planning/query.js';
import type { Pools } from './pools.js';
import type { Publisher, Result } from './results.js';
import type { Reporter } from './tree/reporter.js';
import type { PartialsRoute } from './tree/route.js';
import type { WindowState } from './tree/window-state.js';
import type { Row } from './values.js';

export interface StoppedQuery {
  readonly query: string;
  readonly reason: string;
}

/** A reading that an alert will never see, because a table that it is joined to lacks its key. */
export interface Unmatched {
  readonly query: string;
  readonly table: string;
  readonly key: Row;
}

export interface QueryListeners {
  readonly onResult: (result: Result) => void;
  readonly onStopped: (query: StoppedQuery) => void;
}

export interface RunnerSettings extends QueryListeners {
  readonly name: string;
  readonly functions: Functions;
  readonly isAdaptive: boolean;
  readonly surveys: boolean;
  readonly wantsPanes: ((query: string) => boolean) | undefined;
  readonly memoryBytes: number;
  readonly reorderBytesMax: number;
  readonly retainBytesMax: number;
  readonly lentBytesMax: number;
  readonly history: HistoryKeeper | undefined;
  readonly onUntimely: (reading: Untimely) => void;
  readonly onUnmatched: ((reading: Unmatched) => void) | undefined;
  readonly onWindow: (route: PartialsRoute, state: WindowState, isMerged: boolean) => void;
  readonly onStatus: (event: StatusEvent) => void;
}

/** A query that is running, or was until it had to stop. */
export interface Run {
  readonly query: Query;
  readonly listeners: QueryListeners;
  /** The most that any step of its own may do in one call to the engine. One that has such a limit is only being followed. */
  readonly workMax: number;
  owners: readonly (Owner & { readonly consumer: Publisher | Reporter })[];
  /** The keys that an alert had when it last stopped. */
  alertState?: AlertState | undefined;
  /** A bit for each of `DEGRADATIONS`, as last told. */
  degradations: number;
  restartedAtSlice?: number;
  stoppedBecause?: string;
}

/** The parts of a running engine, for those that look after one side of it. */
export interface Workings {
  readonly program: Program;
  readonly settings: RunnerSettings;
  readonly pools: Pools;
  readonly inputs: Inputs;
  readonly graph: Graph;
  readonly governor: Governor;
  /** The standing queries, without and with the built-in alert. */
  readonly runs: readonly Run[];
  readonly allRuns: readonly Run[];
  /** The rows of a stream or a table. */
  feedOf(plan: Plan): Feed | undefined;
}
