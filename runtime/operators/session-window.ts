import type { Lapses } from '../estimates/lapses.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import type { KeyRoster } from '../state/key-roster.js';
import { NONE } from '../state/slab.js';
import { Timers } from '../state/timers.js';
import { type Holder, InstantOperator, KEPT_SHARE, type OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';
import { FIRST_OWN_FIELD, Partitions, ROWS_ENOUGH, WAITING } from './partitions.js';

const CLOSING_TIMER = FIRST_OWN_FIELD;
const LEAVING_TIMER = FIRST_OWN_FIELD + 1;

/**
 * A partition's readings enter together once none has come for the gap. They leave an instant later or, where they
 * linger, when the partition's next session closes. Memory: the rows of the open sessions and of those in the window.
 */
export class SessionWindow extends InstantOperator implements Holder {
  override readonly roster: KeyRoster;
  /** The most that an open session keeps, which is limited only while memory is short. */
  #rowsMax = Infinity;
  readonly #partitions: Partitions;
  readonly #lapses: Lapses;
  readonly #closing: Timers;
  readonly #leaving: Timers;
  readonly #gapMs: number;
  readonly #lingers: boolean;

  constructor(plan: PlanOf<'session'>, context: OperatorContext) {
    super(plan, context);
    const { account } = context;
    this.#partitions = new Partitions(context, this.inputWidth, plan.partition, 2);
    this.roster = this.#partitions.roster;
    this.#lapses = context.lapses;
    this.#closing = new Timers(account, this.roster.records, CLOSING_TIMER);
    this.#leaving = new Timers(account, this.roster.records, LEAVING_TIMER);
    this.#gapMs = plan.gapMs;
    this.#lingers = plan.lingers;
  }

  override deadlineMs(): number {
    return Math.min(this.#closing.earliestMs, this.#leaving.earliestMs, this.#partitions.idle.deadlineMs);
  }

  replay(into: Outlet, timeMs: number): void {
    this.#partitions.replay(into, timeMs);
  }

  override burstRows(): number {
    return this.#partitions.lists.size;
  }

  override relieve(): boolean {
    const partitions = this.#partitions;
    const longest = this.roster.all().reduce((most, key) => Math.max(most, partitions.length(key + WAITING)), 0);
    if (partitions.lists.size < ROWS_ENOUGH * this.roster.records.size && super.relieve(false)) return true;
    if (longest <= 1) return false;
    this.#rowsMax = Math.floor(KEPT_SHARE * longest);
    for (const partition of this.roster.all()) this.#shorten(partition);
    return true;
  }

  override get isNarrowed(): boolean {
    return super.isNarrowed || this.#rowsMax < Infinity;
  }

  override recover(spareBytes: number): void {
    super.recover(spareBytes);
    if (this.#lapses.droppedUntilMs < (this.outlet.throughMs ?? -Infinity)) this.#rowsMax = Infinity;
  }

  override persist(tape: Tape): void {
    this.#rowsMax = tape.number(this.#rowsMax);
  }

  protected accept(rows: Float64Array, at: number): void {
    for (let copy = 0; copy < rows[at + COUNT]; copy++) {
      const partition = this.#partitions.addWaiting(rows, at);
      this.#closing.set(partition, rows[at + TIME] + this.#gapMs);
      if (this.#rowsMax < Infinity) this.#shorten(partition);
    }
  }

  protected override settle(timeMs: number): void {
    const partitions = this.#partitions;
    while (this.#leaving.earliestMs <= timeMs) {
      const partition = this.#leaving.takeEarliest();
      partitions.retire(partition, 0, timeMs);
      if (partitions.length(partition + WAITING) === 0) partitions.remove(partition, timeMs);
    }
    while (this.#closing.earliestMs <= timeMs) this.#close(this.#closing.takeEarliest(), timeMs);
    for (let key = partitions.idle.take(timeMs); key !== NONE; key = partitions.idle.take(timeMs)) {
      const isBusy = Math.min(this.#closing.dueMs(key), this.#leaving.dueMs(key)) < Infinity;
      if (isBusy) partitions.idle.hear(key, timeMs);
      else partitions.remove(key, timeMs);
    }
  }

  #shorten(partition: number): void {
    if (this.#partitions.length(partition + WAITING) < this.#rowsMax) return;
    this.#partitions.dropWaiting(partition, this.#rowsMax);
    this.#lapses.droppedUntilMs = Math.max(this.#lapses.droppedUntilMs, this.#closing.dueMs(partition));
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
