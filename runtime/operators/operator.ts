import type { Lapses } from '../estimates/lapses.js';
import type { EvaluationContext } from '../expressions/evaluate.js';
import type { Gaps } from '../input/gaps.js';
import type { Plan } from '../planning/plan.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import type { KeyLimits, KeyRoster } from '../state/key-roster.js';
import type { Account } from '../state/memory.js';
import type { Consumer, Outlet } from './outlet.js';

/** What the engine gives each operator. */
export interface OperatorContext extends EvaluationContext {
  /** For rows that only wait their turn. Their number depends on the inputs and not on the query, so it is not foretold. */
  readonly queueAccount: Account;
  readonly outlet: Outlet;
  readonly lapses: Lapses;
  readonly gaps: Gaps;
  readonly keyLimits: KeyLimits;
  /** For the columns of its inputs, side by side. */
  readonly mayEstimate: readonly boolean[];
  /** Whether it may change the order of its tests and probes as the data shifts. */
  readonly isAdaptive: boolean;
  /** How much a store may keep of rows that no standing query needs, in case a question does. */
  readonly lentBytesMax: number;
  /** The operator of its first input, if that is one. */
  readonly upstream: Operator | undefined;
  /** Whether an alert depends on it, so that no key which it knows may be given up. */
  isForAlert(): boolean;
  /** Whether the host wants each call to be short, and will see to it that chores are done. */
  isPaced(): boolean;
}

/** A window that is cut short keeps this share of its rows. The rest leave at once, which itself takes room further on. */
export const KEPT_SHARE = 15 / 16;

/** Something that can send all the rows that it stands for now, as if they had entered at `timeMs`. */
export interface Holder {
  replay(into: Outlet, timeMs: number): void;
}

/**
 * An operator that may have much to do at one instant, and can start on that chore once the instant before is complete.
 * If its input moves on, it does the rest at once.
 */
export interface Piecemeal {
  /** The instant of its next chore, or Infinity, and about how many groups or rows that has. */
  readonly choreMs: number;
  readonly choreSize: number;
  readonly isMidChore: boolean;
  /** Does at most so many of those, and returns how many. */
  doChore(sizeMax: number): number;
}

/** One running step of a plan. Unless it names a deadline it has no business with time, and only passes it on. */
export abstract class Operator {
  /** For one that keeps state by key. */
  readonly roster: KeyRoster | undefined = undefined;
  protected readonly outlet: Outlet;
  /** The columns of its first input, and the length of such a row with its header. */
  protected readonly inputWidth: number;
  protected readonly inputStride: number;

  constructor(plan: Plan, context: OperatorContext) {
    this.outlet = context.outlet;
    this.inputWidth = plan.inputs[0].names.length;
    this.inputStride = HEADER_WIDTH + this.inputWidth;
  }

  /** Where one of its inputs is to be sent. */
  abstract port(input: number): Consumer;

  /** The next instant at which it has something to do even if no row comes. */
  deadlineMs(): number {
    return Infinity;
  }

  /** The next instant whose completion it is waiting for, which may be that of rows it has not looked at yet. */
  awaitedMs(): number {
    return this.deadlineMs();
  }

  begin(startMs: number): void {
    this.outlet.begin(startMs);
  }

  advance(throughMs: number): void {
    this.settleThrough(throughMs);
    this.outlet.advance(throughMs);
  }

  /** How many rows it may yet send in one instant, for which those after it will need room. */
  burstRows?(): number;

  /** What it will itself need at such a time. */
  reservedBytes?(): number;

  /** Gives up some accuracy for memory, or at least stops growing. Returns false if it has nothing left to give. */
  relieve(_mayEvict: boolean): boolean {
    return this.roster?.narrow(false) !== undefined;
  }

  /** Whether it has given up anything that it could take back. */
  get isNarrowed(): boolean {
    return this.roster?.isNarrowed ?? false;
  }

  /** Takes back what it can without growing by more than this. */
  recover(spareBytes: number): void {
    this.roster?.widen(spareBytes);
  }

  /** For its own few numbers. What is in its account's containers is saved with the account. */
  persist(_tape: Tape): void {}

  /** Lets go of whatever it has a hold on in other operators. */
  close(): void {}

  /** Does all that is due at this instant, which moves the deadline past it. */
  protected settle(_timeMs: number): void {}

  protected settleThrough(throughMs: number): void {
    for (let dueMs = this.deadlineMs(); dueMs <= throughMs; dueMs = this.deadlineMs()) this.settle(dueMs);
  }
}

/** An operator with one input. */
export abstract class UnaryOperator extends Operator implements Consumer {
  port(): Consumer {
    return this;
  }

  abstract push(rows: Float64Array, start: number, end: number): void;
}

/**
 * An operator that works instant by instant. It sees all of an instant's rows through `accept`, and then `settle` if
 * its deadline names that instant; deadlines between rows are settled in their turn. So arrivals come before timers.
 */
export abstract class InstantOperator extends UnaryOperator {
  protected abstract accept(rows: Float64Array, at: number): void;

  push(rows: Float64Array, start: number, end: number): void {
    let currentMs = -Infinity;
    for (let at = start; at < end; at += this.inputStride) {
      if (rows[at + TIME] !== currentMs) {
        currentMs = rows[at + TIME];
        this.settleThrough(currentMs - 1);
      }
      this.accept(rows, at);
    }
  }
}
