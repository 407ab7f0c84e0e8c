import { messageOf, refuse } from './errors.js';
import { Graph } from './graph.js';
import { Batch, type Rejection } from './input/batch.js';
import type { StreamSchema } from './input/schema.js';
import { Source, type StreamCounts, type Untimely } from './input/source.js';
import type { ClockReading } from './input/watermark.js';
import { foldName, namesOf, suggest } from './names.js';
import type { OnFault } from './operators/outlet.js';
import { compile, type Program } from './planning/compile.js';
import { horizonOf } from './planning/horizon.js';
import type { Query } from './planning/plan.js';
import { Publisher, type Result } from './results.js';
import type { Account } from './state/memory.js';
import { TextPool } from './state/text-pool.js';

const MEBIBYTE = 1024 * 1024;

export interface EngineOptions {
  readonly onResult: (result: Result) => void;
  /** Hears of each reading that is late, or too far in the future. */
  readonly onUntimely?: (reading: Untimely) => void;
  /** Hears of a query that had to stop. The others go on. Left out, the call that stopped it throws. */
  readonly onStopped?: (query: StoppedQuery) => void;
  /** Keeps this engine's alert ids apart from those of others. */
  readonly name?: string | undefined;
  /** When all state together passes this, the queries that hold the most are stopped. 256 MiB if left out. */
  readonly stateBytesMax?: number | undefined;
  /** The rows that one stream may hold back for reordering. 16 MiB if left out. */
  readonly reorderBytesMax?: number | undefined;
}

export interface StoppedQuery {
  readonly query: string;
  readonly reason: string;
}

/**
 * Runs a program. It is synchronous, and has no clock, I/O or chance of its own: `start`, `push`, `tick`, `advance` and
 * `finish` are all that changes it, so the same calls always give the same results.
 */
export class Engine {
  readonly program: Program;
  readonly #options: EngineOptions;
  readonly #texts = new TextPool();
  readonly #sources = new Map<string, Source>();
  readonly #graph: Graph;
  #hasStarted = false;
  #isRunning = false;
  /** What the host's listeners threw during this call. It is rethrown at the end, when the state is whole again. */
  readonly #listenerErrors: unknown[] = [];

  constructor(program: Program | string, options: EngineOptions) {
    this.program = typeof program === 'string' ? compile(program) : program;
    this.#options = options;
    const texts = this.#texts;
    const onFault: OnFault = (consumer, error) => this.#stop(this.#graph.queriesUsing(consumer), messageOf(error));
    const onUntimely = this.#guard(options.onUntimely);
    const reorderBytesMax = options.reorderBytesMax ?? 16 * MEBIBYTE;
    for (const schema of this.program.streams) {
      this.#sources.set(foldName(schema.name), new Source(schema, { texts, reorderBytesMax, onFault, onUntimely }));
    }
    this.#graph = new Graph({ texts, onFault, sourceNamed: (stream) => this.#source(stream) });
    const publishing = { texts, engineName: options.name ?? '', onResult: this.#guard(options.onResult) };
    for (const query of this.program.queries) this.#graph.add(query, new Publisher(query, publishing));
  }

  schema(stream: string): StreamSchema {
    return this.#source(stream).schema;
  }

  /** Says when time starts. Without it, that is at the first tick or the earliest reading. */
  start(timeMs: number): void {
    if (this.#hasStarted || !Number.isFinite(timeMs)) return;
    this.#hasStarted = true;
    for (const source of this.#sources.values()) source.startMs = Math.min(source.startMs, Math.floor(timeMs));
  }

  /** Takes in a batch, which is the caller's again on return. A live host passes its `clock`. */
  push(batch: Batch, clock?: ClockReading): void {
    const source = this.#source(batch.stream.name);
    if (batch.stream.columns !== source.schema.columns) {
      refuse(
        'wrong-batch',
        undefined,
        'this batch was made for another program',
        'make it with new Batch(engine.schema(name))',
      );
    }
    this.#run(() => {
      source.push(batch, clock);
      this.start(source.startMs);
    });
  }

  /** Takes in one reading, by column name. `arrivalMs` is its time if the stream has no TIME BY. */
  insert(stream: string, reading: Readonly<Record<string, unknown>>, arrivalMs?: number): Rejection | undefined {
    const batch = new Batch(this.schema(stream), 1);
    const fields = new Map(Object.entries(reading).map(([name, value]) => [foldName(name), value]));
    const values = batch.stream.columns.map(({ name }) => fields.get(foldName(name)));
    const rejection = batch.append(values, arrivalMs);
    if (rejection === undefined) this.push(batch);
    return rejection;
  }

  /** Lets time pass on a live host, so that windows close and silence is noticed though nothing arrives. */
  tick(clock: ClockReading): void {
    this.#run(() => {
      this.start(clock.wallMs);
      for (const source of this.#sources.values()) {
        source.watermark.tick(clock);
        source.release();
      }
    });
  }

  /** How long a live host may sleep before a tick has something to do, if no reading comes. */
  idleMs(clock: ClockReading): number {
    let idleMs = Infinity;
    const consider = (deadlineMs: number, { watermark }: Source): void => {
      idleMs = Math.min(idleMs, deadlineMs + 1 - watermark.runningMs(clock));
    };
    for (const source of this.#sources.values()) consider(source.deadlineMs(), source);
    for (const { operator, source } of this.#graph.nodes) consider(operator.deadlineMs(), source);
    return Math.max(0, idleMs);
  }

  /** Declares every instant through `throughMs` complete, for one stream or for all. */
  advance(throughMs: number, stream?: string): void {
    if (!Number.isFinite(throughMs))
      refuse('bad-time', undefined, `cannot advance to ${throughMs}`, 'pass Unix milliseconds');
    this.#run(() => {
      for (const source of stream === undefined ? this.#sources.values() : [this.#source(stream)]) {
        source.watermark.raise(Math.floor(throughMs) + 1);
        source.release();
      }
    });
  }

  /** Ends a recording: runs to the last reading, and on to the last boundary whose window holds one. */
  finish(): void {
    const lastReadingMs = (stream: string): number => this.lastReadingMs(stream);
    const endMs = Math.max(
      ...namesOf(this.program.streams).map(lastReadingMs),
      ...this.program.queries.map(({ plan }) => horizonOf(plan, lastReadingMs)),
    );
    if (endMs > -Infinity) this.advance(endMs);
  }

  /** Every instant of a stream through this one is complete. */
  completeThroughMs(stream: string): number {
    return this.#source(stream).watermark.valueMs - 1;
  }

  /** The time of a stream's newest accepted reading; -Infinity before the first. */
  lastReadingMs(stream: string): number {
    return this.#source(stream).lastReadingMs;
  }

  counts(stream: string): StreamCounts {
    return this.#source(stream).counts;
  }

  /** All state: windows, groups, alert keys, reorder buffers and text. */
  get stateBytes(): number {
    return this.#accounts().reduce((total, account) => total + account.bytes, this.#texts.bytes);
  }

  #source(stream: string): Source {
    const source = this.#sources.get(foldName(stream));
    if (source !== undefined) return source;
    const hint = suggest(stream, namesOf(this.program.streams));
    return refuse('unknown-name', undefined, `no stream named ${stream} is declared`, hint);
  }

  #accounts(): Account[] {
    return [...this.#sources.values(), ...this.#graph.nodes].map(({ account }) => account);
  }

  #run(input: () => void): void {
    if (this.#isRunning) {
      refuse(
        'reentered',
        undefined,
        'the engine was called from one of its own listeners',
        'queue the call until this one returns',
      );
    }
    this.#isRunning = true;
    try {
      input();
      this.#keepWithinLimit();
    } finally {
      this.#isRunning = false;
    }
    const errors = this.#listenerErrors.splice(0);
    if (errors.length > 0) throw errors[0];
  }

  #guard<Event>(listener: ((event: Event) => void) | undefined): (event: Event) => void {
    return (event) => {
      try {
        listener?.(event);
      } catch (error) {
        if (this.#listenerErrors.length === 0) this.#listenerErrors.push(error);
      }
    };
  }

  #keepWithinLimit(): void {
    const limit = this.#options.stateBytesMax ?? 256 * MEBIBYTE;
    const bytes = this.stateBytes;
    if (bytes <= limit && !this.#texts.isSweepDue(bytes)) return;
    do this.#texts.sweep(this.#accounts().flatMap((account) => account.valueArrays()));
    while (this.stateBytes > limit && this.#shedLargest(limit));
  }

  /** Relieves whatever holds the most: a reorder buffer gives up half its wait, an operator's queries stop. */
  #shedLargest(limit: number): boolean {
    const waiting = [...this.#sources.values()].filter(({ counts }) => counts.waiting > 0);
    const [largest] = [...waiting, ...this.#graph.nodes].sort(
      (left, right) => right.account.bytes - left.account.bytes,
    );
    if (largest === undefined) return false;
    if (largest instanceof Source) {
      largest.shrinkTo(Math.floor(largest.counts.waiting / 2));
    } else {
      const reason = `all state passed ${Number((limit / MEBIBYTE).toFixed(1))} MiB, and it held the most`;
      this.#stop([...largest.queries], `${reason}; shorten its window, add a SLIDE, or group by fewer keys`);
    }
    return true;
  }

  #stop(queries: readonly Query[], reason: string): void {
    const report = this.#guard<StoppedQuery>(
      this.#options.onStopped ?? (({ query }) => refuse('query-stopped', undefined, `${query} has stopped: ${reason}`)),
    );
    for (const query of queries) {
      this.#graph.remove(query);
      report({ query: query.name, reason });
    }
  }
}
