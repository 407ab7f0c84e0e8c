import { type OperatorContext, UnaryOperator } from '../operators/operator.js';
import type { AlertCondition, Plan } from '../planning/plan.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import type { KeyRoster } from '../state/key-roster.js';
import { NONE } from '../state/slab.js';
import { AlertKeys, FIRST_OWN_FIELD, HEARD } from './alert-keys.js';
import type { AlertOperator } from './alert-state.js';

/** The number of the reading that started its hold. */
const STARTER = FIRST_OWN_FIELD;
const OWN_FIELDS = 1;

/**
 * Tests each reading of an unwindowed stream singly, the moment that it arrives. Input need not be in time order.
 *
 * Old news can raise a key but never calm it: a reading that is late, or older than one that the key has had already,
 * neither clears the key nor breaks its hold. Memory: the keys that are holding or raised. One that there is no room
 * for fires at each reading that would have started its hold.
 */
export class ReadingAlert extends UnaryOperator implements AlertOperator {
  override readonly roster: KeyRoster;
  readonly keys: AlertKeys;
  readonly #holdMs: number;
  #completeThroughMs = -Infinity;
  #readings = 0;

  constructor(plan: Plan & AlertCondition, context: OperatorContext) {
    super(plan, context);
    this.keys = new AlertKeys(context, this.inputWidth, plan.keys, OWN_FIELDS);
    this.roster = this.keys.roster;
    this.#holdMs = plan.holdMs;
  }

  override deadlineMs(): number {
    return this.keys.timers.earliestMs;
  }

  /** One key's reading says nothing of the others' time, so unlike an ordered row it settles no deadlines but its own. */
  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) this.#test(rows, at);
  }

  override advance(throughMs: number): void {
    this.#completeThroughMs = throughMs;
    super.advance(throughMs);
  }

  inherit(): void {}

  release(key: number): void {
    this.keys.forget(key);
  }

  override persist(tape: Tape): void {
    this.#completeThroughMs = tape.number(this.#completeThroughMs);
    this.#readings = tape.number(this.#readings);
  }

  #test(rows: Float64Array, at: number): void {
    const { keys } = this;
    const timeMs = rows[at + TIME];
    const key = keys.find(rows, at);
    const fires = rows[at + this.inputStride - 2];
    const clears = rows[at + this.inputStride - 1];
    this.#readings++;
    if (key === NONE) {
      if (fires === 1) this.#startHold(rows, at);
      return;
    }
    if (keys.timers.dueMs(key) < timeMs) this.#endHold(key, keys.timers.dueMs(key));
    if (timeMs <= this.#completeThroughMs || timeMs < keys.records.data[key + HEARD]) return;
    this.#note(key, rows, at);
    if (!keys.isRaised(key)) {
      if (fires === 0) keys.forget(key);
    } else if (clears === 1) {
      keys.clear(key, timeMs);
      keys.forget(key);
    }
  }

  protected override settle(timeMs: number): void {
    while (this.deadlineMs() <= timeMs) this.#endHold(this.keys.timers.takeEarliest(), timeMs);
  }

  #note(key: number, rows: Float64Array, at: number): void {
    this.keys.records.data[key + HEARD] = rows[at + TIME];
    this.keys.remember(key, rows, at + HEADER_WIDTH);
  }

  #startHold(rows: Float64Array, at: number): void {
    const key = this.keys.add(rows, at);
    if (key === NONE) {
      this.keys.fireOnce(rows, at, this.#readings);
      return;
    }
    this.#note(key, rows, at);
    this.keys.records.data[key + STARTER] = this.#readings;
    if (this.#holdMs === 0) this.#endHold(key, rows[at + TIME]);
    else this.keys.timers.set(key, rows[at + TIME] + this.#holdMs);
  }

  #endHold(key: number, timeMs: number): void {
    this.keys.timers.cancel(key);
    this.keys.fire(key, timeMs, this.keys.records.data[key + STARTER]);
  }
}
