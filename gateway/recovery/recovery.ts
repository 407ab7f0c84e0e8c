import type { Diarist, Logbook } from '../../drivers/logbook.js';
import { plural } from '../../drivers/text.js';
import type { EngineOptions } from '../../runtime/engine.js';
import { messageOf } from '../../runtime/errors.js';
import type { ClockReading } from '../../runtime/input/watermark.js';
import type { Program } from '../../runtime/planning/compile.js';
import { Packer, Unpacker } from '../../runtime/saving/packing.js';
import { formatDuration, formatTime, MINUTE_MS } from '../../runtime/time.js';
import type { Log } from '../log.js';
import type { SteadyClock } from '../steady-clock.js';
import type { Journal } from '../store/journal.js';
import type { Gap, StoreStatus } from '../store/status.js';
import type { Store } from '../store/store.js';
import { type Call, CallWriter } from './calls.js';
import { definitionsOf, editsOf, type Start, withAmendments, withProgram } from './programs.js';
import { RecordedEngine, type Recorder } from './recorded-engine.js';
import { Redo, type Standing } from './redo.js';

/** A burst is committed early once it comes to this much. */
const ENTRY_BYTES_MAX = 1024 * 1024;
/** With nothing else to store, the time is committed this often, in case a power cut takes the notes made between. */
const IDLE_COMMIT_MS = MINUTE_MS;
const GAPS_KEPT_MAX = 20;
/** A call much quicker than this has spent most of its time waking up, which it will not among others. */
const WARM_CALL_MS = 3;
const COLD_SHARE = 0.1;
const CALL_MS_MIN = 0.006;

export interface RecoveryHost {
  readonly clock: SteadyClock;
  readonly log: Log;
  readonly store: Store;
  readonly journal: Journal;
}

/** Gives a gateway its engine as that was at the last commit, and keeps what the next start will need to do the same. */
export class Recovery implements Diarist {
  readonly engine: RecordedEngine;
  #storedAtMs = -Infinity;
  #hasRun = false;
  readonly #calls = new CallWriter();
  readonly #start: Start;
  readonly #logbook: Logbook;
  readonly #host: RecoveryHost;

  constructor(filed: Program, options: EngineOptions, host: RecoveryHost) {
    const { clock, log, journal } = host;
    const startedMs = clock.read().monotonicMs;
    const definitions = definitionsOf(filed);
    const start = withProgram(
      {
        engineName: options.name,
        memoryBytes: options.memoryBytes,
        timezone: filed.catalog.zone?.name,
        filed: definitions,
        running: definitions,
        edits: editsOf(filed),
      },
      filed,
    );
    this.#host = host;
    this.#logbook = journal.logbook('engine');
    const last = this.#recall(start, options);
    const program = withAmendments(filed, last.start, (message) => log('warn', message));
    this.#start = withProgram(start, program);
    if (last.clock !== undefined) clock.resumeFrom(last.clock.wallMs);
    this.engine = this.#restore(program, options, last);
    this.#record({ kind: 'start', start: this.#start });
    for (const { name } of program.streams) this.engine.hold(name, undefined);
    journal.redoMs += clock.read().monotonicMs - startedMs;
  }

  status(): StoreStatus {
    const { store, journal, clock } = this.#host;
    return {
      folder: store.folder?.path ?? null,
      fault: store.fault ?? null,
      usedBytes: store.usedBytes + journal.snapshotBytes,
      quotaBytes: store.quotaBytes,
      gaps: this.#gaps(),
      aheadMs: clock.aheadMs,
    };
  }

  /** To be told how long each call to the engine took, since a recovery would have to make it again. */
  readonly noteWork = (tookMs: number): void => {
    const share = Math.min(1, Math.max(COLD_SHARE, tookMs / WARM_CALL_MS));
    this.#host.journal.redoMs += Math.max(CALL_MS_MIN, share * tookMs);
  };

  entry(): Uint8Array | undefined {
    this.#storedAtMs = this.engine.clock?.monotonicMs ?? -Infinity;
    return this.#calls.take();
  }

  summary(): Uint8Array {
    const { clock, program } = this.engine;
    const packer = new Packer();
    packer.text(JSON.stringify({ start: withProgram(this.#start, program), clock }));
    packer.bytes(this.engine.snapshot());
    return packer.take();
  }

  /** With no snapshot to say what was running, it was probably what is about to be. */
  #recall(start: Start, options: EngineOptions): Standing {
    const { summary, entries } = this.#logbook.open(this);
    const unpacker = summary && new Unpacker(summary);
    const from = unpacker ? { ...JSON.parse(unpacker.text()), snapshot: unpacker.bytes() } : { start };
    const redo = new Redo(from, options);
    for (const entry of entries) redo.take(entry);
    if (redo.failure !== undefined) {
      const { count, reason } = redo.failure;
      this.#host.log('error', `the readings of ${plural(count, 'commit')} could not be taken in again: ${reason}`);
      this.#host.journal.wantSnapshot();
    }
    const { standing } = redo;
    return { ...standing, clock: standing.clock && runOn(standing.clock, this.#host.journal.idledUntilMs) };
  }

  #restore(program: Program, options: EngineOptions, { snapshot, clock }: Standing): RecordedEngine {
    const recorder = (): Recorder => ({
      lastClock: clock,
      readClock: () => this.#host.clock.read(),
      record: (call) => this.#record(call),
      onGap: (fromMs, toMs) => this.#noteGap(fromMs, toMs),
    });
    try {
      return new RecordedEngine(program, { ...options, snapshot }, recorder());
    } catch (error) {
      if (snapshot === undefined) throw error;
      this.#host.log(
        'error',
        `windows, tables and alerts start afresh, since their state is unreadable: ${messageOf(error)}`,
      );
      this.#host.journal.wantSnapshot();
      return new RecordedEngine(program, options, recorder());
    }
  }

  #record(call: Call): void {
    this.#hasRun ||= call.kind === 'push' || call.kind === 'tick';
    if (!this.#host.store.isOnDisk) return;
    this.#calls.add(call);
    if (call.kind !== 'tick' || call.clock.monotonicMs - this.#storedAtMs >= IDLE_COMMIT_MS)
      this.#logbook.commit(this.#calls.length < ENTRY_BYTES_MAX ? 'later' : 'now');
    else if (call.catchesUp) this.#host.journal.noteIdle(call.clock.wallMs);
  }

  #gaps(): Gap[] {
    return this.#host.store.recall<Gap[]>('gaps') ?? [];
  }

  #noteGap(start: number, end: number): void {
    const gap: Gap = { start, end, cause: this.#hasRun ? 'clock-step' : 'downtime' };
    this.#host.store.keep('gaps', [...this.#gaps(), gap].slice(-GAPS_KEPT_MAX));
    if (gap.cause === 'downtime')
      this.#host.log('info', `going on from ${formatTime(start)}, after a gap of ${formatDuration(end - start)}`);
  }
}

/** Time that the gateway sat through counts toward holds and silence, though nothing was committed in it. */
function runOn({ wallMs, monotonicMs }: ClockReading, untilMs: number): ClockReading {
  const idleMs = Math.max(0, untilMs - wallMs);
  return { wallMs: wallMs + idleMs, monotonicMs: monotonicMs + idleMs };
}
