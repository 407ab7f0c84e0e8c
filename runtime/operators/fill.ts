import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, offsetsOfColumns, TIME } from '../rows.js';
import { IdleKeys } from '../state/idle-keys.js';
import { KeyRoster } from '../state/key-roster.js';
import type { KeyOffsets } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { NULL } from '../values.js';
import { InstantOperator, type OperatorContext } from './operator.js';

// A key's record: the row that stands for it, and then whether that is a filled one, which is also its last column.
const ROW = 0;

/**
 * Puts a marked row in the place of each group's row that leaves, until the group has its own again.
 * Input has at most one row for a key, and the old leaves before the new enters.
 * Memory: every key seen, up to the limit and until it is idle. Further keys are not filled.
 */
export class Fill extends InstantOperator {
  override readonly roster: KeyRoster;
  readonly #key: KeyOffsets;
  readonly #idle: IdleKeys;
  readonly #keepsValues: boolean;
  readonly #context: OperatorContext;

  constructor(plan: PlanOf<'fill'>, context: OperatorContext) {
    super(plan, context);
    const { account, keyLimits } = context;
    const idleAt = this.inputWidth + 1;
    this.#key = offsetsOfColumns(plan.keyCount);
    this.roster = new KeyRoster(account, plan.keyCount, idleAt + IdleKeys.widthFor(keyLimits.idleMs), keyLimits);
    this.#idle = new IdleKeys(account, this.roster.records, idleAt, keyLimits.idleMs);
    this.#keepsValues = plan.mode === 'previous';
    this.#context = context;
  }

  override deadlineMs(): number {
    return this.#idle.deadlineMs;
  }

  protected accept(rows: Float64Array, at: number): void {
    const timeMs = rows[at + TIME];
    const isLeaving = rows[at + COUNT] < 0;
    let record = this.roster.find(rows, at, this.#key);
    if (record === NONE && !isLeaving) record = this.roster.admitOwn(rows, at, this.#key);
    if (record === NONE) {
      const into = this.outlet.add(timeMs, rows[at + COUNT]);
      copyValues(this.outlet.rows, into, rows, at + HEADER_WIDTH, this.inputWidth);
      this.outlet.rows[into + this.inputWidth] = 0;
      this.#context.lapses.mergedUntilMs = timeMs;
      return;
    }
    const { data } = this.roster.records;
    const mark = record + ROW + this.inputWidth;
    if (isLeaving || data[mark] === 1) this.outlet.send(timeMs, -1, data, record + ROW);
    copyValues(data, record + ROW, rows, at + HEADER_WIDTH, this.inputWidth);
    if (isLeaving && !this.#keepsValues) data.fill(NULL, record + ROW + this.#key.length, mark);
    data[mark] = isLeaving ? 1 : 0;
    this.outlet.send(timeMs, 1, data, record + ROW);
    if (isLeaving) this.#idle.hear(record, timeMs);
    else this.#idle.forget(record);
  }

  protected override settle(timeMs: number): void {
    for (let record = this.#idle.take(timeMs); record !== NONE; record = this.#idle.take(timeMs)) {
      this.outlet.send(timeMs, -1, this.roster.records.data, record + ROW);
      this.roster.remove(record);
    }
  }
}
