import { blinds, DESCRIPTIONS, degradationsOf, namesIn } from './budget/degradations.js';
import { Governor } from './budget/governor.js';
import { STATUS_STREAM, type StatusEvent } from './budget/status-stream.js';
import { messageOf, WeirError } from './errors.js';
import { fingerprint } from './fingerprint.js';
import type { Functions } from './functions/registry.js';
import { type Feed, Graph, type GraphContext, informedSince, isNode, type Owner } from './graph.js';
import { Inputs } from './input/inputs.js';
import type { StreamSchema } from './input/schema.js';
import type { StreamCounts, Untimely } from './input/source.js';
import type { Standing } from './language/syntax.js';
import { foldName } from './names.js';
import type { OnFault } from './operators/outlet.js';
import { Sample } from './operators/sample.js';
import { readableOf } from './planning/catalog.js';
import { builtInAlert, type Program, sizesOf } from './planning/compile.js';
import { memoryMsOf } from './planning/memory-span.js';
import { makePlan, type Plan } from './planning/plan.js';
import { NO_REACH, type Query } from './planning/query.js';
import { Pools } from './pools.js';
import { Publisher, type Result } from './results.js';
import type { Sizes } from './sizing/sizes.js';
import { type Account, Budget } from './state/memory.js';
import type { Row } from './values.js';

/** A query that outgrows its memory again within so many slices of input would only go on doing so. */
const RESTART_SLICES_MIN = 4;
const STATUS_RETAINED_BYTES = 16 * 1024;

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
  readonly memoryBytes: number;
  readonly reorderBytesMax: number;
  readonly retainBytesMax: number;
  readonly lentBytesMax: number;
  readonly onUntimely: (reading: Untimely) => void;
  readonly onUnmatched: ((reading: Unmatched) => void) | undefined;
  readonly onStatus: (event: StatusEvent) => void;
}

/** A query that is running, or was until it had to stop. */
export interface Run {
  readonly query: Query;
  readonly listeners: QueryListeners;
  /** The most that any step of its own may do in one call to the engine. One that has such a limit is only being followed. */
  readonly workMax: number;
  owners: readonly Owner[];
  /** A bit for each of `DEGRADATIONS`, as last told. */
  degradations: number;
  restartedAtSlice?: number;
  stoppedBecause?: string;
}

/** A followed query gives way to every standing one. */
const FOLLOWED: Standing = { isExact: false, priority: -1 };

/** Keeps the operators in step with a program, and tells what becomes of each query. */
export class Runner {
  readonly budget: Budget;
  readonly pools: Pools;
  readonly inputs: Inputs;
  readonly graph: Graph;
  readonly governor: Governor;
  /** The program's queries, by all that makes one the same as another. One that has stopped stays here, and stopped. */
  #standing = new Map<string, Run>();
  #sliceCount = 0;
  #hasBuiltInAlert = false;
  readonly #runs = new Map<Owner, Run>();
  readonly #restarting: Run[] = [];
  readonly #shed = new Map<StreamSchema, number>();
  readonly #retained = new Set<string>();
  readonly #graphContext: GraphContext;
  readonly #settings: RunnerSettings;

  constructor(program: Program, settings: RunnerSettings) {
    const budget = new Budget(settings.memoryBytes);
    const pools = new Pools(budget);
    const onFault: OnFault = (consumer, error) => this.#onError(this.graph.ownersOf(consumer), error);
    const sweepIfDue = (): void => {
      if (pools.isSweepDue) pools.sweep(this.accounts());
    };
    this.#settings = settings;
    [this.budget, this.pools] = [budget, pools];
    this.inputs = new Inputs({ ...settings, budget, pools, onFault, sweepIfDue, onSlice: () => this.tidy() });
    this.#graphContext = {
      ...settings,
      budget,
      pools,
      onFault,
      sizes: sizesOf(program),
      feedOf: (plan) => this.#feedOf(plan),
    };
    this.graph = new Graph(this.#graphContext);
    this.governor = new Governor({
      budget,
      graph: this.graph,
      inputs: this.inputs,
      sizes: () => this.sizes,
      accounts: () => this.accounts(),
      sweep: () => pools.sweep(this.accounts()),
      giveUp: ({ owners }, reason, isExactOnly) =>
        this.#giveUp(
          [...owners].filter(({ standing }) => standing?.isExact || !isExactOnly),
          reason,
        ),
    });
  }

  get sizes(): Sizes {
    return this.#graphContext.sizes as Sizes;
  }

  get runs(): Run[] {
    return [...this.#standing.values()];
  }

  countsOf(name: string): StreamCounts {
    const { counts, schema } = this.inputs.named(name);
    for (const { plan, operator } of this.graph.nodes)
      if (operator instanceof Sample && plan.streams[0] === schema.name)
        this.#shed.set(schema, Math.max(this.#shed.get(schema) ?? 0, operator.shedCount));
    const shed = this.#shed.get(schema) ?? 0;
    return { ...counts, shed, processed: counts.processed - shed };
  }

  accounts(): Account[] {
    const { sources, tables } = this.inputs;
    return [
      ...[...sources, ...tables].map(({ account }) => account),
      ...[...this.graph.nodes].flatMap(({ account, edgeAccount }) => [account, edgeAccount]),
    ];
  }

  /** New queries start before old ones stop, so that a replacement takes over the windows that they have in common. */
  adopt(program: Program, restarted?: string): void {
    this.#graphContext.sizes = sizesOf(program);
    for (const schema of [...program.streams, ...program.tables]) this.inputs.declare(schema);
    for (const schema of program.streams)
      this.#retain(readableOf(schema).plan, schema.retainMs, this.#settings.retainBytesMax);
    this.#retain(readableOf(STATUS_STREAM).plan, STATUS_STREAM.retainMs, STATUS_RETAINED_BYTES);
    if (!this.#hasBuiltInAlert && program.queries.some(({ kind }) => kind === 'alert')) {
      this.#hasBuiltInAlert = true;
      this.start(builtInAlert(program), this.#settings, Infinity);
    }
    const before = this.#standing;
    this.#standing = new Map();
    for (const query of program.queries.filter(({ name }) => !program.paused.has(foldName(name)))) {
      const identity = fingerprint([
        query.name,
        query.plan.fingerprint,
        query.columns,
        query.alert?.severity,
        query.standing,
      ]);
      const known = before.get(identity);
      const isKept = known !== undefined && (known.stoppedBecause === undefined || foldName(query.name) !== restarted);
      this.#standing.set(identity, isKept ? known : this.start(query, this.#settings, Infinity));
    }
    for (const [identity, run] of before) {
      if (this.#standing.get(identity) === run) continue;
      this.stop(run);
      if (run.degradations !== 0 || run.stoppedBecause !== undefined)
        this.#tell(run, 'exact', 'it was dropped or replaced');
    }
  }

  start(query: Query, listeners: QueryListeners, workMax: number): Run {
    const run = { query, listeners, workMax, owners: [], degradations: 0 };
    this.#begin(run);
    return run;
  }

  stop(run: Run): void {
    for (const owner of run.owners) {
      this.#runs.delete(owner);
      this.graph.remove(owner);
    }
    this.#limitWork();
  }

  /** To be called after each slice of input, when no operator is running. */
  tidy(): void {
    this.#sliceCount++;
    if (this.pools.isSweepDue) this.pools.sweep(this.accounts());
    this.governor.govern();
    for (const run of this.#restarting.splice(0)) if (this.runs.includes(run)) this.#begin(run, true);
    this.#tellOfDegradations();
  }

  /** To be called after each call to the engine. */
  resetWork(): void {
    for (const { account, edgeAccount } of this.graph.nodes) account.work = edgeAccount.work = 0;
  }

  #begin(run: Run, hasLostState = false): void {
    const { query, listeners, workMax } = run;
    const { name, onUnmatched } = this.#settings;
    const standing = workMax < Infinity ? FOLLOWED : query.standing;
    const publish = (published: Query, onResult: (result: Result) => void) => ({
      plan: published.plan,
      consumer: new Publisher(published, {
        pools: this.pools,
        functions: this.#settings.functions,
        engineName: name,
        onResult,
      }),
      standing,
      isAlert: query.kind === 'alert',
    });
    const watches = onUnmatched === undefined ? [] : (query.alert?.watches ?? []);
    const owners = [
      publish(query, listeners.onResult),
      ...watches.map(({ table, columns, plan }) =>
        publish({ name: query.name, kind: 'stream', columns, plan, reach: NO_REACH, isFilled: false }, ({ row }) =>
          onUnmatched?.({ query: query.name, table, key: row }),
        ),
      ),
    ];
    run.owners = owners;
    for (const owner of owners) this.#runs.set(owner, run);
    for (const owner of owners) {
      if (!this.#runs.has(owner)) break;
      const beforeStart = (end: Feed): void => {
        owner.consumer.follow(informedSince(end), isNode(end) ? end.lapses : undefined);
        this.#limitWork();
        if (hasLostState) this.#markGaps(owner);
      };
      try {
        this.graph.add(owner, beforeStart);
      } catch (error) {
        this.#fail(run, messageOf(error));
      }
    }
  }

  /** A step that has started again lacks its earlier rows, for as long as it would have remembered them. */
  #markGaps(owner: Owner): void {
    for (const { plan, owners, lapses, outlet } of this.graph.nodes) {
      if (owners.has(owner) && outlet.startMs === undefined && memoryMsOf(plan) > 0)
        lapses.droppedUntilMs = this.inputs.tableTimeMs + memoryMsOf(plan);
    }
  }

  #feedOf(plan: Plan): Feed | undefined {
    if (plan.kind === 'table')
      return { outlet: this.inputs.table(plan.name).outlet, holder: this.inputs.table(plan.name) };
    if (plan.kind !== 'source') return undefined;
    const source = this.inputs.source(plan.name);
    return { outlet: plan.order === 'time' ? source.ordered : source.arrivals };
  }

  #retain(stream: Plan, retainMs: number, bytesMax: number): void {
    if (retainMs === 0 || this.#retained.has(stream.fingerprint)) return;
    this.#retained.add(stream.fingerprint);
    this.graph.add({ plan: makePlan({ kind: 'store' }, [stream]) });
    this.graph.storeOf(stream)?.retain(retainMs, bytesMax);
  }

  /** A step that several queries share has the most generous of their limits. */
  #limitWork(): void {
    for (const { account, edgeAccount, owners } of this.graph.nodes) {
      let workMax = 0;
      for (const owner of owners) workMax = Math.max(workMax, this.#runs.get(owner)?.workMax ?? Infinity);
      account.workMax = edgeAccount.workMax = workMax;
    }
  }

  #onError(owners: readonly Owner[], error: unknown): void {
    const isKnown = error instanceof WeirError;
    const reason = messageOf(error) + (isKnown && error.hint ? `; ${error.hint}` : '');
    if (isKnown && error.code === 'too-large') this.#giveUp(owners, reason);
    else for (const run of this.#runsOf(owners)) this.#fail(run, reason);
  }

  /** An EXACT query stops. Any other starts again with no state, once the slice under way has ended. */
  #giveUp(owners: readonly Owner[], reason: string): boolean {
    const runs = this.#runsOf(owners);
    for (const run of runs) {
      const isFutile = this.#sliceCount - (run.restartedAtSlice ?? -Infinity) < RESTART_SLICES_MIN;
      if (isFutile || run.query.standing?.isExact || run.workMax < Infinity) {
        this.#fail(run, run.query.standing?.isExact ? `it is EXACT, and ${reason}` : reason);
        continue;
      }
      this.stop(run);
      run.restartedAtSlice = this.#sliceCount;
      this.#restarting.push(run);
      this.#tell(run, 'restarted', `${reason}, so it has started again with no state`);
    }
    return runs.length > 0;
  }

  #runsOf(owners: readonly Owner[]): Run[] {
    return [...new Set(owners.flatMap((owner) => this.#runs.get(owner) ?? []))];
  }

  #fail(run: Run, reason: string): void {
    this.stop(run);
    run.stoppedBecause = reason;
    this.#tell(run, 'stopped', reason);
    run.listeners.onStopped({ query: run.query.name, reason });
  }

  #tellOfDegradations(): void {
    const found = new Map<Run | undefined, number>();
    for (const node of this.graph.nodes) {
      const own = degradationsOf(node, this.governor.folds.has(node), this.inputs.tableTimeMs);
      if (own !== 0) for (const run of this.#runsOf([...node.owners])) found.set(run, own | (found.get(run) ?? 0));
    }
    for (const run of this.#standing.values()) {
      const [before, now] = [run.degradations, found.get(run) ?? 0];
      if (before === now || run.stoppedBecause !== undefined) continue;
      if (run.query.standing?.isExact) {
        this.#fail(run, 'it is EXACT, and has more keys or rows than its limits or the budget allow');
        continue;
      }
      run.degradations = now;
      const begun = namesIn(now & ~before);
      for (const event of begun.length > 0 ? begun : namesIn(now).slice(-1))
        this.#tell(run, event, DESCRIPTIONS[event]);
      if (now === 0) this.#tell(run, 'exact', 'it is exact again');
    }
  }

  #tell({ query, workMax, degradations }: Run, event: StatusEvent['event'], detail: string): void {
    if (workMax < Infinity) return;
    const isImpaired =
      event === 'restarted' || event === 'stopped' || (event !== 'exact' && namesIn(degradations).some(blinds));
    const time = Number.isFinite(this.inputs.tableTimeMs) ? this.inputs.tableTimeMs : 0;
    const status = { time, query: query.name, event, detail, blind: query.kind === 'alert' && isImpaired };
    this.inputs.tell(status);
    this.#settings.onStatus(status);
  }
}
