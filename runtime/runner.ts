import { messageOf, WeirError } from './errors.js';
import { fingerprint } from './fingerprint.js';
import type { Functions } from './functions/registry.js';
import { type Feed, Graph, type Owner } from './graph.js';
import { Inputs } from './input/inputs.js';
import { Source, type Untimely } from './input/source.js';
import { foldName } from './names.js';
import type { OnFault } from './operators/outlet.js';
import { readableOf } from './planning/catalog.js';
import type { Program } from './planning/compile.js';
import { makePlan, type Plan } from './planning/plan.js';
import { NO_REACH, type Query } from './planning/query.js';
import { Publisher, type Result } from './results.js';
import type { Account } from './state/memory.js';
import { TextPool } from './state/text-pool.js';
import type { Row } from './values.js';

export const MEBIBYTE = 1024 * 1024;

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
  readonly stateBytesMax: number;
  readonly reorderBytesMax: number;
  readonly retainBytesMax: number;
  readonly onUntimely: (reading: Untimely) => void;
  readonly onUnmatched: ((reading: Unmatched) => void) | undefined;
}

/** A query that is running. */
export interface Run {
  readonly query: Query;
  readonly owners: readonly Owner[];
  readonly listeners: QueryListeners;
  /** The most that any step of its own may do in one call to the engine. */
  readonly workMax: number;
}

/** Keeps the operators in step with a program, and their state within its limit. */
export class Runner {
  readonly texts = new TextPool();
  readonly inputs: Inputs;
  readonly graph: Graph;
  /** The program's queries, by all that makes one the same as another. One that has stopped stays here, and stopped. */
  #standing = new Map<string, Run>();
  readonly #runs = new Map<Owner, Run>();
  readonly #retained = new Set<string>();
  readonly #settings: RunnerSettings;

  constructor(settings: RunnerSettings) {
    const { texts } = this;
    const onFault: OnFault = (consumer, error) => {
      const hint = error instanceof WeirError && error.hint ? `; ${error.hint}` : '';
      this.#fail(this.graph.ownersOf(consumer), messageOf(error) + hint);
    };
    this.#settings = settings;
    this.inputs = new Inputs({ ...settings, texts, onFault });
    const limits = { bytesMax: Math.max(MEBIBYTE, settings.stateBytesMax), workMax: Infinity };
    this.graph = new Graph({ ...settings, texts, onFault, limits, feedOf: (plan) => this.#feedOf(plan) });
  }

  get stateBytes(): number {
    return this.#accounts().reduce((total, account) => total + account.bytes, this.texts.bytes);
  }

  /** New queries start before old ones stop, so that a replacement takes over the windows that they have in common. */
  adopt(program: Program, restarted?: string): void {
    for (const schema of [...program.streams, ...program.tables]) this.inputs.declare(schema);
    for (const schema of program.streams) this.#retain(readableOf(schema).plan, schema.retainMs);
    const before = this.#standing;
    this.#standing = new Map();
    for (const query of program.queries.filter(({ name }) => !program.paused.has(foldName(name)))) {
      const identity = fingerprint([query.name, query.plan.fingerprint, query.columns, query.alert?.severity]);
      const known = before.get(identity);
      const isKept = known !== undefined && (this.#runs.has(known.owners[0]) || foldName(query.name) !== restarted);
      this.#standing.set(identity, isKept ? known : this.start(query, this.#settings, Infinity));
    }
    for (const [identity, run] of before) if (!this.#standing.has(identity)) this.stop(run);
  }

  start(query: Query, listeners: QueryListeners, workMax: number): Run {
    const { name, onUnmatched } = this.#settings;
    const publish = (published: Query, onResult: (result: Result) => void) => ({
      plan: published.plan,
      consumer: new Publisher(published, { texts: this.texts, engineName: name, onResult }),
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
    const run = { query, owners, listeners, workMax };
    for (const owner of owners) this.#runs.set(owner, run);
    for (const owner of owners) {
      if (!this.#runs.has(owner)) break;
      this.graph.add(owner, (informedSinceMs) => {
        owner.consumer.informedSinceMs = informedSinceMs;
        this.#limitWork();
      });
    }
    return run;
  }

  stop(run: Run): void {
    for (const owner of run.owners) {
      this.#runs.delete(owner);
      this.graph.remove(owner);
    }
    this.#limitWork();
  }

  /** To be called after each input, when no operator is running. */
  tidy(): void {
    for (const { account } of this.graph.nodes) account.work = 0;
    const limit = this.#settings.stateBytesMax;
    const bytes = this.stateBytes;
    if (bytes <= limit && !this.texts.isSweepDue(bytes)) return;
    do this.texts.sweep(this.#accounts().flatMap((account) => account.valueArrays()));
    while (this.stateBytes > limit && this.#shedLargest(limit));
  }

  #feedOf(plan: Plan): Feed | undefined {
    if (plan.kind === 'table')
      return { outlet: this.inputs.table(plan.name).outlet, holder: this.inputs.table(plan.name) };
    if (plan.kind !== 'source') return undefined;
    const source = this.inputs.source(plan.name);
    return { outlet: plan.order === 'time' ? source.ordered : source.arrivals };
  }

  #retain(stream: Plan, retainMs: number): void {
    if (retainMs === 0 || this.#retained.has(stream.fingerprint)) return;
    this.#retained.add(stream.fingerprint);
    this.graph.add({ plan: makePlan({ kind: 'store' }, [stream]) });
    this.graph.storeOf(stream)?.retain(retainMs, this.#settings.retainBytesMax);
  }

  /** A step that several queries share has the most generous of their limits. */
  #limitWork(): void {
    for (const { account, owners } of this.graph.nodes) {
      let workMax = 0;
      for (const owner of owners) workMax = Math.max(workMax, this.#runs.get(owner)?.workMax ?? Infinity);
      if (workMax !== account.limits.workMax) account.limits = { ...account.limits, workMax };
    }
  }

  #accounts(): Account[] {
    return [...this.inputs.sources, ...this.inputs.tables, ...this.graph.nodes].map(({ account }) => account);
  }

  /** Relieves whatever holds the most: a reorder buffer gives up half its wait, an operator's queries stop. */
  #shedLargest(limit: number): boolean {
    const waiting = this.inputs.sources.filter(({ counts }) => counts.waiting > 0);
    const stoppable = [...this.graph.nodes].filter(({ owners }) => [...owners].some((owner) => this.#runs.has(owner)));
    const [largest] = [...waiting, ...stoppable].sort((left, right) => right.account.bytes - left.account.bytes);
    if (largest instanceof Source) {
      largest.shrinkTo(Math.floor(largest.counts.waiting / 2));
    } else if (largest !== undefined) {
      const reason = `all state passed ${Number((limit / MEBIBYTE).toFixed(1))} MiB, and it held the most`;
      this.#fail([...largest.owners], `${reason}; shorten its window, add a SLIDE, or group by fewer keys`);
    }
    return largest !== undefined;
  }

  #fail(owners: readonly Owner[], reason: string): void {
    for (const owner of owners) {
      const run = this.#runs.get(owner);
      if (run === undefined) continue;
      this.stop(run);
      run.listeners.onStopped({ query: run.query.name, reason });
    }
  }
}
