import type { PlanOf } from '../planning/plan.js';
import { COUNT, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import type { KeyRoster } from '../state/key-roster.js';
import { NONE } from '../state/slab.js';
import { type Holder, InstantOperator, KEPT_SHARE, type OperatorContext } from './operator.js';
import type { Outlet } from './outlet.js';
import { FIRST_OWN_FIELD, Partitions, ROWS_ENOUGH, SHOWN, WAITING } from './partitions.js';

const SEEN = FIRST_OWN_FIELD;

/** The last `size` rows of each partition, as of its latest `slide`-th. Memory: at most twice `size` rows for each. */
export class RowsWindow extends InstantOperator implements Holder {
  override readonly roster: KeyRoster;
  /** Less than the plan's while memory is short. */
  #size: number;
  #nowMs = -Infinity;
  readonly #partitions: Partitions;
  readonly #plan: PlanOf<'rows'>;
  readonly #context: OperatorContext;

  constructor(plan: PlanOf<'rows'>, context: OperatorContext) {
    super(plan, context);
    this.#partitions = new Partitions(context, this.inputWidth, plan.partition, 1);
    this.roster = this.#partitions.roster;
    this.#size = plan.size;
    this.#plan = plan;
    this.#context = context;
  }

  override deadlineMs(): number {
    return this.#partitions.idle.deadlineMs;
  }

  replay(into: Outlet, timeMs: number): void {
    this.#partitions.replay(into, timeMs);
  }

  override relieve(mayEvict: boolean): boolean {
    const partitions = this.#partitions;
    const timeMs = Math.max(this.#nowMs, (this.outlet.throughMs ?? -Infinity) + 1);
    const longest = this.roster
      .all()
      .reduce((most, key) => Math.max(most, partitions.length(key + SHOWN), partitions.length(key + WAITING)), 0);
    const evicted =
      partitions.lists.size > ROWS_ENOUGH * this.roster.records.size ? undefined : this.roster.narrow(mayEvict);
    if (evicted === undefined && longest <= 1) return false;
    if (evicted?.length === 0) return true;
    this.#context.lapses.droppedUntilMs =
      evicted === undefined ? Infinity : Math.max(timeMs, this.#context.lapses.droppedUntilMs);
    for (const partition of evicted ?? []) partitions.remove(partition, timeMs);
    if (evicted !== undefined) return true;
    this.#size = Math.floor(KEPT_SHARE * longest);
    for (const partition of this.roster.all()) {
      partitions.retire(partition, this.#size, timeMs);
      partitions.dropWaiting(partition, this.#size);
    }
    return true;
  }

  override get isNarrowed(): boolean {
    return super.isNarrowed || this.#context.lapses.droppedUntilMs === Infinity;
  }

  /** A window that was cut short is whole again once every partition has filled up. */
  override recover(spareBytes: number): void {
    const { account, lapses } = this.#context;
    const { size } = this.#plan;
    this.roster.widen(spareBytes);
    if (spareBytes > 2 * account.bytes) this.#size = Math.min(size, 2 * this.#size);
    const isWhole = (key: number): boolean =>
      this.#partitions.length(key + SHOWN) >= Math.min(size, this.#partitions.data[key + SEEN]);
    if (lapses.droppedUntilMs === Infinity && this.#size === size && this.roster.all().every(isWhole))
      lapses.droppedUntilMs = this.#nowMs;
  }

  override persist(tape: Tape): void {
    this.#size = tape.number(this.#size);
    this.#nowMs = tape.number(this.#nowMs);
  }

  protected accept(rows: Float64Array, at: number): void {
    const partitions = this.#partitions;
    this.#nowMs = rows[at + TIME];
    for (let copy = 0; copy < rows[at + COUNT]; copy++) {
      const partition = partitions.addWaiting(rows, at);
      partitions.dropWaiting(partition, this.#size);
      if (++partitions.data[partition + SEEN] % this.#plan.slide !== 0) continue;
      partitions.retire(partition, this.#size - partitions.length(partition + WAITING), this.#nowMs);
      partitions.admitWaiting(partition, this.#nowMs);
    }
  }

  protected override settle(timeMs: number): void {
    const { idle } = this.#partitions;
    for (let key = idle.take(timeMs); key !== NONE; key = idle.take(timeMs)) this.#partitions.remove(key, timeMs);
  }
}
