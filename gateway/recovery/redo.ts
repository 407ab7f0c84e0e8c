import { Engine, type EngineOptions } from '../../runtime/engine.js';
import { messageOf } from '../../runtime/errors.js';
import type { ClockReading } from '../../runtime/input/watermark.js';
import { type Call, readCalls } from './calls.js';
import { programOf, type Start, withProgram } from './programs.js';

/** Where an engine had got to. */
export interface Standing {
  readonly start: Start;
  readonly clock: ClockReading | undefined;
  readonly snapshot: Uint8Array | undefined;
}

const ignore = (): void => {};
/** Whatever these calls led to was committed along with them. */
const SILENT = {
  onResult: ignore,
  onStatus: ignore,
  onUntimely: ignore,
  onUnmatched: ignore,
  onStopped: ignore,
  onWindow: ignore,
};

/** Brings a snapshot up to date, by making again the calls that followed it. */
export class Redo {
  /** The first reason why an entry could not be finished, and how many could not. */
  failure: { readonly reason: string; count: number } | undefined;
  #standing: Standing;
  #engine: Engine | undefined;
  readonly #options: EngineOptions;

  constructor(from: Standing, options: EngineOptions) {
    this.#standing = from;
    this.#options = { ...options, ...SILENT };
  }

  get standing(): Standing {
    return { ...this.#standing, start: this.#start, snapshot: this.#engine?.snapshot() ?? this.#standing.snapshot };
  }

  get #start(): Start {
    const { start } = this.#standing;
    return this.#engine === undefined ? start : withProgram(start, this.#engine.program);
  }

  take(entry: Uint8Array): void {
    try {
      for (const call of readCalls(entry, (name) => this.#running().schema(name))) this.#make(call);
    } catch (error) {
      this.failure ??= { reason: messageOf(error), count: 0 };
      this.failure.count++;
    }
  }

  #running(): Engine {
    const { start, snapshot } = this.#standing;
    const { engineName: name, memoryBytes } = start;
    this.#engine ??= new Engine(programOf(start), { ...this.#options, name, memoryBytes, snapshot });
    return this.#engine;
  }

  #make(call: Call): void {
    if (call.kind === 'start') {
      // A restart that changed nothing is as good as none, and a run of crashes then costs no more than one.
      if (JSON.stringify(call.start) === JSON.stringify(this.#start)) return;
      this.#standing = { ...this.standing, start: call.start };
      this.#engine = undefined;
      return;
    }
    const engine = this.#running();
    if ('clock' in call) this.#standing = { ...this.#standing, clock: call.clock };
    if (call.kind === 'push') engine.push(call.batch, call.clock);
    else if (call.kind === 'replace') engine.replaceTable(call.table, call.batches);
    else if (call.kind === 'gather') engine.gather(call.query, call.delivery, call.clock);
    else if (call.kind === 'plain') this.#makePlain(engine, call);
    else {
      do engine.tick(call.clock);
      while (call.catchesUp && engine.isBehind);
    }
  }

  #makePlain(engine: Engine, { method, values }: Extract<Call, { kind: 'plain' }>): void {
    try {
      Reflect.apply(
        engine[method],
        engine,
        values.map((value) => value ?? undefined),
      );
    } catch (error) {
      // A wrong statement was refused the first time too, after the ones before it were done.
      if (method !== 'execute') throw error;
    }
  }
}
