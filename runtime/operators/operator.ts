import { HEADER_WIDTH, TIME } from '../rows.js';
import type { Account } from '../state/memory.js';
import type { TextPool } from '../state/text-pool.js';
import type { Consumer, Outlet } from './outlet.js';

/** What the engine gives each operator. */
export interface OperatorContext {
  readonly account: Account;
  readonly texts: TextPool;
  readonly outlet: Outlet;
  /** The columns in each row that it receives. */
  readonly inputWidth: number;
}

/** One running step of a plan. Unless it names a deadline it has no business with time, and only passes it on. */
export abstract class Operator implements Consumer {
  protected readonly outlet: Outlet;
  protected readonly inputStride: number;

  constructor(context: OperatorContext) {
    this.outlet = context.outlet;
    this.inputStride = HEADER_WIDTH + context.inputWidth;
  }

  /** The next instant at which it has something to do even if no row comes. */
  deadlineMs(): number {
    return Infinity;
  }

  begin(startMs: number): void {
    this.outlet.begin(startMs);
  }

  abstract push(rows: Float64Array, start: number, end: number): void;

  advance(throughMs: number): void {
    this.settleThrough(throughMs);
    this.outlet.advance(throughMs);
  }

  /** Does all that is due at this instant, which moves the deadline past it. */
  protected settle(_timeMs: number): void {}

  protected settleThrough(throughMs: number): void {
    for (let dueMs = this.deadlineMs(); dueMs <= throughMs; dueMs = this.deadlineMs()) this.settle(dueMs);
  }
}

/**
 * An operator that works instant by instant. It sees all of an instant's rows through `accept`, and then `settle` if
 * its deadline names that instant; deadlines between rows are settled in their turn. So arrivals come before timers.
 */
export abstract class InstantOperator extends Operator {
  abstract override deadlineMs(): number;

  protected abstract accept(rows: Float64Array, at: number): void;

  protected abstract override settle(timeMs: number): void;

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
