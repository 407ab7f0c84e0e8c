import { InstantOperator, type OperatorContext } from '../operators/operator.js';
import type { StepOf } from '../planning/plan.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import { NONE } from '../state/slab.js';
import { AlertKeys, FIRST_OWN_FIELD } from './alert-keys.js';

const LAST_HEARD = FIRST_OWN_FIELD;
const OWN_FIELDS = 1;

/**
 * Fires for a key that has had no row for a time, and clears at its next. Input rows are the keys alone.
 * With no key columns there is one key, known in advance, so it is timed from the start.
 *
 * Memory: every key ever heard. Each row: O(1), since a timer is moved only when it comes due too early.
 */
export class SilenceAlert extends InstantOperator {
  readonly #keys: AlertKeys;
  readonly #silentMs: number;

  constructor(plan: StepOf<'silence-alert'>, context: OperatorContext) {
    super(context);
    const keyColumns = Array.from({ length: context.inputWidth }, (_, index) => index);
    this.#keys = new AlertKeys(context, keyColumns, OWN_FIELDS);
    this.#silentMs = plan.silentMs;
  }

  override begin(startMs: number): void {
    super.begin(startMs);
    if (this.inputStride === HEADER_WIDTH) this.accept(Float64Array.of(startMs, 1), 0);
  }

  deadlineMs(): number {
    return this.#keys.timers.earliestMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    const keys = this.#keys;
    const timeMs = rows[at + TIME];
    let key = keys.find(rows, at);
    if (key === NONE) {
      key = keys.add(rows, at);
      keys.remember(key, rows, at + HEADER_WIDTH);
    }
    keys.records.data[key + LAST_HEARD] = timeMs;
    if (keys.isRaised(key)) keys.clear(key, timeMs);
    if (!keys.isTimed(key)) keys.timers.set(key, timeMs + this.#silentMs);
  }

  protected settle(timeMs: number): void {
    const keys = this.#keys;
    while (keys.timers.earliestMs <= timeMs) {
      const key = keys.timers.takeEarliest();
      const dueMs = keys.records.data[key + LAST_HEARD] + this.#silentMs;
      if (dueMs > timeMs) keys.timers.set(key, dueMs);
      else keys.fire(key, timeMs);
    }
  }
}
