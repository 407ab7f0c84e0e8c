import type { Gaps } from '../input/gaps.js';
import { MergingOperator } from '../operators/merging-operator.js';
import type { OperatorContext } from '../operators/operator.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { KeyRoster } from '../state/key-roster.js';
import { NONE } from '../state/slab.js';
import { AlertKeys, HEARD } from './alert-keys.js';
import type { AlertOperator } from './alert-state.js';

const READINGS = 0;

/**
 * Fires for a key that has had no row for a time, and clears at its next. Time in which the engine was not listening does not
 * count. Input rows are the keys alone.
 *
 * A key in the second input is timed from when it enters, though it has never been heard, and is cleared and forgotten
 * when it leaves. With no key columns there is one key, known in advance, so it is timed from the start.
 * Memory: every key heard or expected. Each row: O(1), since a timer is moved only when it comes due too early.
 */
export class SilenceAlert extends MergingOperator implements AlertOperator {
  override readonly roster: KeyRoster;
  readonly keys: AlertKeys;
  readonly #silentMs: number;
  readonly #gaps: Gaps;

  constructor(plan: PlanOf<'silence-alert'>, context: OperatorContext) {
    super(plan, context);
    const keyColumns = Array.from({ length: this.inputWidth }, (_, index) => index);
    this.keys = new AlertKeys(context, this.inputWidth, keyColumns, 0);
    this.roster = this.keys.roster;
    this.#silentMs = plan.silentMs;
    this.#gaps = context.gaps;
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    if (this.inputWidth === 0 && this.roster.records.size === 0) this.accept(READINGS, Float64Array.of(startMs, 1), 0);
  }

  override deadlineMs(): number {
    // A key that was taken over may have been due before the start.
    return Math.max(this.keys.timers.earliestMs, this.outlet.startMs ?? -Infinity);
  }

  inherit(key: number, heardMs: number): void {
    if (!this.keys.isRaised(key)) this.keys.timers.set(key, heardMs + this.#silentMs);
  }

  release(key: number): void {
    this.keys.forget(key);
  }

  protected accept(input: number, rows: Float64Array, at: number): void {
    const { keys } = this;
    const timeMs = rows[at + TIME];
    const isRetired = rows[at + COUNT] < 0;
    let key = keys.find(rows, at);
    if (key !== NONE && input !== READINGS && !isRetired) return;
    if (key === NONE) {
      key = keys.add(rows, at, this.#silentMs);
      if (key === NONE) return;
      keys.remember(key, rows, at + HEADER_WIDTH);
    }
    keys.records.data[key + HEARD] = timeMs;
    if (keys.isRaised(key)) keys.clear(key, timeMs);
    if (isRetired) keys.forget(key);
    else if (!keys.isTimed(key)) keys.timers.set(key, timeMs + this.#silentMs);
  }

  protected override settle(timeMs: number): void {
    const { keys } = this;
    while (keys.timers.earliestMs <= timeMs) {
      const key = keys.timers.takeEarliest();
      const dueMs = this.#gaps.after(keys.records.data[key + HEARD], this.#silentMs);
      if (dueMs > timeMs) keys.timers.set(key, dueMs);
      else keys.fire(key, timeMs);
    }
  }
}
