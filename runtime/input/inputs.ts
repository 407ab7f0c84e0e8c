import { refuse } from '../errors.js';
import type { Functions } from '../functions/registry.js';
import { foldName, suggest } from '../names.js';
import type { Plan } from '../planning/plan.js';
import type { Batch } from './batch.js';
import type { StreamSchema } from './schema.js';
import { Source, type SourceContext } from './source.js';
import { Table } from './table.js';
import type { ClockReading } from './watermark.js';

/**
 * An engine's streams and tables, and their time.
 *
 * Tables share one time, which is never behind any stream's, so they hold no query back. On a live host it is the wall
 * clock, and otherwise it is just past the newest reading. An edit therefore applies to the readings that follow it.
 */
export class Inputs {
  readonly sources: Source[] = [];
  readonly tables: Table[] = [];
  startMs: number | undefined;
  /** The first instant that the tables have not completed. */
  tableTimeMs = -Infinity;
  readonly #byName = new Map<string, Source | Table>();
  readonly #context: SourceContext & { readonly functions: Functions };

  constructor(context: SourceContext & { readonly functions: Functions }) {
    this.#context = context;
  }

  /** Does nothing for one that is declared already. */
  declare(schema: StreamSchema): void {
    if (this.#byName.has(foldName(schema.name))) return;
    const input =
      schema.kind === 'table'
        ? new Table(schema, this.#context, this.#context.onFault)
        : new Source(schema, this.#context);
    this.#byName.set(foldName(schema.name), input);
    if (input instanceof Table) this.tables.push(input);
    else this.sources.push(input);
    if (this.startMs !== undefined) begin(input, this.tableTimeMs);
  }

  named(name: string): Source | Table {
    return this.#byName.get(foldName(name)) ?? this.#refuse(name, [...this.#byName.values()], 'stream or table');
  }

  source(name: string): Source {
    const input = this.#byName.get(foldName(name));
    return input instanceof Source ? input : this.#refuse(name, this.sources, 'stream');
  }

  table(name: string): Table {
    const input = this.#byName.get(foldName(name));
    return input instanceof Table ? input : this.#refuse(name, this.tables, 'table');
  }

  /** The stream or table that a batch is for. */
  takerOf(batch: Batch): Source | Table {
    const input = this.named(batch.stream.name);
    if (batch.stream.columns === input.schema.columns) return input;
    return refuse(
      'wrong-batch',
      undefined,
      'this batch was made for another program',
      'make it with new Batch(engine.schema(name))',
    );
  }

  start(timeMs: number): void {
    if (this.startMs !== undefined || !Number.isFinite(timeMs)) return;
    this.startMs = Math.floor(timeMs);
    for (const input of this.#byName.values()) begin(input, this.startMs);
    // The first instant is completed at once, so that what is computed from tables is there for the first reading.
    this.#advanceTables(this.startMs + 1);
  }

  push(batch: Batch, clock: ClockReading | undefined): void {
    const input = this.takerOf(batch);
    if (input instanceof Source) this.start(clock?.wallMs ?? batch.earliestOnTimeMs());
    // Earlier edits have to be complete before a reading is tested on arrival, and a new one must not be backdated.
    this.#advanceTables(clock?.wallMs ?? (input instanceof Source && batch.length > 0 ? batch.timeOf(0) : -Infinity));
    if (input instanceof Table) {
      input.upsert(batch);
      return;
    }
    input.push(batch, clock);
    this.#advanceTables(Math.max(input.watermark.valueMs, clock?.wallMs ?? input.lastReadingMs + 1));
  }

  tick(clock: ClockReading): void {
    this.start(clock.wallMs);
    this.#advanceTables(Math.floor(clock.wallMs));
    for (const source of this.sources) {
      source.watermark.tick(clock);
      source.release();
    }
  }

  advance(throughMs: number, stream: string | undefined): void {
    const sources = stream === undefined ? this.sources : [this.source(stream)];
    this.start(throughMs);
    this.#advanceTables(throughMs + 1);
    for (const source of sources) {
      source.watermark.raise(throughMs + 1);
      source.release();
    }
  }

  /** The last instant that all of a plan's inputs have completed. */
  completeThroughMs({ streams }: Pick<Plan, 'streams'>): number {
    return Math.min(this.tableTimeMs, ...streams.map((stream) => this.source(stream).watermark.valueMs)) - 1;
  }

  /** How long until the clock alone completes an instant for all of some streams, and for the tables. */
  waitMs(instantMs: number, streams: readonly string[], clock: ClockReading): number {
    return (
      instantMs + 1 - Math.min(clock.wallMs, ...streams.map((stream) => this.source(stream).watermark.runningMs(clock)))
    );
  }

  #advanceTables(toMs: number): void {
    if (this.startMs === undefined || toMs <= this.tableTimeMs) return;
    this.tableTimeMs = Math.floor(toMs);
    for (const { outlet } of this.tables) outlet.advance(this.tableTimeMs - 1);
  }

  #refuse(name: string, inputs: readonly (Source | Table)[], what: string): never {
    const known = inputs.map(({ schema }) => schema.name).filter((other) => other !== '');
    return refuse('unknown-name', undefined, `no ${what} named ${name} is declared`, suggest(name, known));
  }
}

function begin(input: Source | Table, startMs: number): void {
  if (input instanceof Table) input.begin(startMs);
  else input.startMs = Math.min(input.startMs, startMs);
}
