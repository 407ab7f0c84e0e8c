import { MergingOperator } from '../operators/merging-operator.js';
import type { OperatorContext } from '../operators/operator.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { KeyTable } from '../state/key-table.js';
import { copyValues } from '../state/memory.js';
import { rowOrder } from '../state/row-order.js';
import { NONE } from '../state/slab.js';
import { SortedBags } from '../state/sorted-bags.js';
import { Worklist } from '../state/worklist.js';
import { LEFT, Matcher, RIGHT } from './matcher.js';

// A key's record. Two right rows follow, each after a field that says whether it is there.
const BAG = 0;
const CHANGED = 1;
const CURRENT = 2;

/**
 * EXISTS for a condition such as "is greater", against at most one right row for each key. The left rows that match
 * come first in their order, so when the right row changes only those between its old and new places are visited.
 *
 * The right input must be netted. Memory: the distinct left rows. Each change: O(log n) plus the rows whose mark turns.
 */
export class Threshold extends MergingOperator {
  readonly #matcher: Matcher;
  readonly #keys: KeyTable;
  readonly #bags: SortedBags;
  readonly #changed: Worklist;
  /** The right row as it will be once this instant is settled. */
  readonly #next: number;
  #instantMs = -Infinity;

  constructor(plan: PlanOf<'threshold'>, context: OperatorContext) {
    super(plan, context);
    const { account } = context;
    const width = this.inputWidth;
    this.#matcher = new Matcher(plan, context);
    this.#next = CURRENT + 1 + this.#matcher.widths[RIGHT];
    this.#keys = new KeyTable(account, plan.keys.length, 2 * this.#next - CURRENT);
    this.#bags = new SortedBags(account, { width, order: rowOrder(plan.order, context, width) });
    this.#changed = new Worklist(this.#keys.records, CHANGED);
  }

  override deadlineMs(): number {
    return this.#changed.isEmpty ? Infinity : this.#instantMs;
  }

  override persist(tape: Tape): void {
    super.persist(tape);
    this.#instantMs = tape.number(this.#instantMs);
  }

  protected accept(side: number, rows: Float64Array, at: number): void {
    const matcher = this.#matcher;
    if (side === RIGHT && !matcher.canMatch(rows, at)) return;
    this.#instantMs = rows[at + TIME];
    const key = this.#keys.obtain(rows, at, matcher.keys[side]);
    const { data } = this.#keys.records;
    this.#changed.add(key);
    if (side === RIGHT) {
      data[key + this.#next] = rows[at + COUNT] > 0 ? 1 : 0;
      copyValues(data, key + this.#next + 1, rows, at + HEADER_WIDTH, matcher.widths[RIGHT]);
    } else {
      this.#bags.change(data, key + BAG, rows, at, rows[at + COUNT]);
      matcher.load(LEFT, rows, at + HEADER_WIDTH);
      this.#send(this.#matches(key + CURRENT), rows[at + COUNT]);
    }
  }

  protected override settle(): void {
    while (!this.#changed.isEmpty) {
      const key = this.#changed.take();
      const { data } = this.#keys.records;
      const root = this.#bags.root(data, key + BAG);
      if (this.#hasMoved(key)) this.#turn(root, key);
      data.copyWithin(key + CURRENT, key + this.#next, key + this.#keys.keyAt);
      if (root === NONE && data[key + CURRENT] === 0) this.#keys.remove(key);
    }
  }

  #hasMoved(key: number): boolean {
    const { data } = this.#keys.records;
    for (let field = CURRENT; field < this.#next; field++) {
      if (data[key + field] !== data[key + field + this.#next - CURRENT]) return true;
    }
    return false;
  }

  #turn(node: number, key: number): void {
    if (node === NONE) return;
    const bags = this.#bags;
    this.#matcher.load(LEFT, bags.data, node + HEADER_WIDTH);
    const [before, after] = [this.#matches(key + CURRENT), this.#matches(key + this.#next)];
    if (before !== after) {
      this.#send(before, -bags.data[node + COUNT]);
      this.#send(after, bags.data[node + COUNT]);
    }
    if (!before || !after) this.#turn(bags.left(node), key);
    if (before || after) this.#turn(bags.right(node), key);
  }

  /** Whether the left row that is loaded matches one of a key's two right rows. */
  #matches(right: number): boolean {
    const { data } = this.#keys.records;
    return data[right] === 1 && this.#matcher.matches(RIGHT, data, right + 1);
  }

  #send(isMatched: boolean, count: number): void {
    const { pair, rightAt } = this.#matcher;
    pair[rightAt] = isMatched ? 1 : 0;
    this.outlet.send(this.#instantMs, count, pair, HEADER_WIDTH);
  }
}
