import type { Lapses } from '../estimates/lapses.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, offsetsOfColumns, TIME } from '../rows.js';
import { KeyRoster } from '../state/key-roster.js';
import { type KeyOffsets, KeyTable } from '../state/key-table.js';
import { NONE } from '../state/slab.js';
import { type OperatorContext, UnaryOperator } from './operator.js';

const LEFT = 0;
const RIGHT = 1;

type Copies = (left: number, right: number) => number;

const COPIES: Record<PlanOf<'tally'>['operator'], Copies> = {
  DISTINCT: (left) => left,
  EXCEPT: (left, right) => Math.max(0, left - right),
  INTERSECT: Math.min,
};

/**
 * DISTINCT, EXCEPT and INTERSECT, from a count of each row on each side. Memory: the distinct rows. Each change: O(1).
 * A DISTINCT whose rows never leave has a limit on them, past which one row stands for the rest.
 */
export class Tally extends UnaryOperator {
  override readonly roster: KeyRoster | undefined;
  readonly #lapses: Lapses;
  readonly #columns: KeyOffsets;
  readonly #counts: KeyTable;
  readonly #copies: Copies;
  readonly #hasSides: boolean;

  constructor(plan: PlanOf<'tally'>, context: OperatorContext) {
    super(plan, context);
    const copies = COPIES[plan.operator];
    this.#columns = offsetsOfColumns(plan.names.length);
    const isLimited = plan.operator === 'DISTINCT' && plan.discipline === 'append-only';
    this.roster = isLimited
      ? new KeyRoster(context.account, plan.names.length, RIGHT + 1, context.keyLimits)
      : undefined;
    this.#counts = this.roster ?? new KeyTable(context.account, plan.names.length, RIGHT + 1);
    this.#lapses = context.lapses;
    this.#copies = plan.keepsCopies ? copies : (left, right) => copies(Math.sign(left), Math.sign(right));
    this.#hasSides = plan.operator !== 'DISTINCT';
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      let record = this.#counts.find(rows, at, this.#columns);
      if (record === NONE)
        record = this.roster?.admit(rows, at, this.#columns) ?? this.#counts.insert(rows, at, this.#columns);
      if (this.roster?.isGathering) this.#lapses.mergedUntilMs = Infinity;
      const { data } = this.#counts.records;
      const before = this.#copies(data[record + LEFT], data[record + RIGHT]);
      data[record + (this.#hasSides ? rows[at + this.inputStride - 1] : LEFT)] += rows[at + COUNT];
      const gained = this.#copies(data[record + LEFT], data[record + RIGHT]) - before;
      if (gained !== 0) this.outlet.send(rows[at + TIME], gained, data, record + this.#counts.keyAt);
      if (data[record + LEFT] === 0 && data[record + RIGHT] === 0) this.#counts.remove(record);
    }
  }
}
