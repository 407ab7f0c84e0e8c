import type { PlanOf } from '../planning/plan.js';
import { COUNT, TIME } from '../rows.js';
import { NONE } from '../state/slab.js';
import { Timers } from '../state/timers.js';
import { type Holder, InstantOperator, type OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';
import { FIRST_OWN_FIELD, Partitions, WAITING } from './partitions.js';

const CLOSING_TIMER = FIRST_OWN_FIELD;
const LEAVING_TIMER = FIRST_OWN_FIELD + 1;

/**
 * A partition's readings enter together once none has come for the gap. They leave an instant later or, where they
 * linger, when the partition's next session closes. Memory: the rows of the open sessions and of those in the window.
 */
export class SessionWindow extends InstantOperator implements Holder {
  readonly #partitions: Partitions;
  readonly #closing: Timers;
  readonly #leaving: Timers;
  readonly #gapMs: number;
  readonly #lingers: boolean;

  constructor(plan: PlanOf<'session'>, context: OperatorContext) {
    super(plan, context);
    const { account } = context;
    this.#partitions = new Partitions(account, context.outlet, this.inputWidth, plan.partition, 2);
    this.#closing = new Timers(account, this.#partitions.table.records, CLOSING_TIMER);
    this.#leaving = new Timers(account, this.#partitions.table.records, LEAVING_TIMER);
    this.#gapMs = plan.gapMs;
    this.#lingers = plan.lingers;
  }

  override deadlineMs(): number {
    return Math.min(this.#closing.earliestMs, this.#leaving.earliestMs);
  }

  replay(into: Outlet, timeMs: number): void {
    this.#partitions.replay(into, timeMs);
  }

  protected accept(rows: Float64Array, at: number): void {
    for (let copy = 0; copy < rows[at + COUNT]; copy++) {
      this.#closing.set(this.#partitions.addWaiting(rows, at), rows[at + TIME] + this.#gapMs);
    }
  }

  protected override settle(timeMs: number): void {
    const partitions = this.#partitions;
    while (this.#leaving.earliestMs <= timeMs) {
      const partition = this.#leaving.takeEarliest();
      partitions.retire(partition, 0, timeMs);
      if (partitions.length(partition + WAITING) === 0) partitions.table.remove(partition);
    }
    while (this.#closing.earliestMs <= timeMs) this.#close(this.#closing.takeEarliest(), timeMs);
  }

  #close(partition: number, timeMs: number): void {
    const partitions = this.#partitions;
    const { lists } = partitions;
    partitions.retire(partition, 0, timeMs);
    const first = lists.first(partitions.data, partition + WAITING);
    for (let node = first; node !== NONE; node = lists.next(node)) {
      lists.data[node + this.inputWidth + 2] = lists.data[first + this.inputWidth];
      lists.data[node + this.inputWidth + 3] = timeMs;
    }
    partitions.admitWaiting(partition, timeMs);
    if (!this.#lingers) this.#leaving.set(partition, timeMs + 1);
  }
}
