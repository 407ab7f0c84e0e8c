/** The steps that make ordinary rows of what a hidden source has been delivered. */
import { Calendar } from '../calendar.js';
import type { Lapses } from '../estimates/lapses.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { IndexedBag } from '../state/indexed-bag.js';
import type { Account } from '../state/memory.js';
import { RowQueue } from '../state/row-queue.js';
import { NONE } from '../state/slab.js';
import { MARKS } from '../tree/gathered.js';
import { type Holder, type OperatorContext, UnaryOperator } from './operator.js';
import type { Outlet } from './outlet.js';

/** Each way in which what was delivered can fall short, and where the steps that follow look for it. */
const SHORTFALLS = [
  { mark: MARKS.PARTIAL, lapse: 'partialUntilMs' },
  { mark: MARKS.OVERFLOWED, lapse: 'mergedUntilMs' },
  { mark: MARKS.TRUNCATED, lapse: 'droppedUntilMs' },
] as const;

/** A stream of forwarded rows, or of each window's rows as they were first delivered. It keeps nothing. */
export class Gathered extends UnaryOperator {
  readonly #lapses: Lapses;

  constructor(plan: PlanOf<'gathered'>, context: OperatorContext) {
    super(plan, context);
    this.#lapses = context.lapses;
  }

  push(rows: Float64Array, start: number, end: number): void {
    const lapses = this.#lapses;
    for (let at = start; at < end; at += this.inputStride) {
      const [timeMs, weight, marks] = [rows[at + TIME], rows[at + COUNT], rows[at + this.inputStride - 1]];
      if (marks & MARKS.REVISED) continue;
      // The rows before it are not to be taken for partial too.
      if (marks !== 0) this.outlet.flush();
      for (const { mark, lapse } of SHORTFALLS) if (marks & mark) lapses[lapse] = timeMs;
      if (weight > 1) [lapses.sampledUntilMs, lapses.weight] = [timeMs, Math.max(lapses.weight, weight)];
      if (!(marks & MARKS.HEAD)) this.outlet.send(timeMs, weight, rows, at + HEADER_WIDTH);
    }
  }

  override persist(tape: Tape): void {
    this.#lapses.partialUntilMs = tape.number(this.#lapses.partialUntilMs);
  }
}

/**
 * A relation of each origin's latest edition. The merged windows of a whole tree are those of one origin.
 * Memory: its distinct rows. While memory is short it holds no more than it has before, and says that it lacks the rest.
 */
export class Editions extends UnaryOperator implements Holder {
  #sizeMax = 0;
  /** Besides the rows, it holds the head of each edition that falls short. */
  readonly #bag: IndexedBag;
  /** How many of those have each of `SHORTFALLS`. */
  readonly #shortCounts = SHORTFALLS.map(() => 0);
  readonly #waiting: RowQueue;
  readonly #originKey: readonly number[];
  readonly #marksAt: number;
  readonly #calendar: Calendar | undefined;
  readonly #delayMs: number;
  readonly #lapses: Lapses;
  readonly #account: Account;

  constructor(plan: PlanOf<'editions'>, context: OperatorContext) {
    super(plan, context);
    this.#bag = new IndexedBag(context.account, this.inputWidth, [[], [this.inputWidth - 2]]);
    this.#waiting = new RowQueue(context.queueAccount, this.inputStride);
    [this.#originKey, this.#marksAt] = [[this.inputStride - 2], this.inputStride - 1];
    this.#calendar = plan.steps && new Calendar(plan.steps);
    [this.#delayMs, this.#lapses, this.#account] = [plan.delayMs, context.lapses, context.account];
  }

  push(rows: Float64Array, start: number, end: number): void {
    this.#waiting.append(rows, start, end);
    this.settleThrough(rows[end - this.inputStride + TIME]);
  }

  /** The row with which it opens is not delayed. */
  override deadlineMs(): number {
    const queue = this.#waiting;
    if (queue.length === 0) return Infinity;
    const timeMs = queue.pageOf(queue.head)[queue.offsetOf(queue.head) + TIME];
    return timeMs === this.outlet.startMs ? timeMs : (this.#calendar?.delayed(timeMs, this.#delayMs) ?? timeMs);
  }

  replay(into: Outlet, timeMs: number): void {
    const bag = this.#bag;
    for (const entry of bag.entries())
      if (!(bag.data[entry + bag.rowAt + this.#marksAt] & MARKS.HEAD))
        into.send(timeMs, bag.copies(entry), bag.data, bag.valuesAt(entry));
  }

  override persist(tape: Tape): void {
    this.#sizeMax = tape.number(this.#sizeMax);
    this.#lapses.partialUntilMs = tape.number(this.#lapses.partialUntilMs);
    for (const [index, count] of this.#shortCounts.entries()) this.#shortCounts[index] = tape.number(count);
  }

  protected override settle(timeMs: number): void {
    const queue = this.#waiting;
    const [rows, at] = [queue.pageOf(queue.head), queue.offsetOf(queue.head)];
    if (rows[at + this.#marksAt] & MARKS.HEAD) {
      this.#withdraw(rows, at, timeMs);
    } else if (this.#bag.size >= this.#sizeMax && this.#account.isTight) {
      rows.fill(0, at + HEADER_WIDTH, at + this.#originKey[0]);
      rows[at + this.#marksAt] = MARKS.HEAD | MARKS.TRUNCATED;
    }
    if ((rows[at + this.#marksAt] & ~MARKS.REVISED) !== MARKS.HEAD) this.#change(rows, at, timeMs, 1);
    queue.drop(1);
  }

  #withdraw(head: Float64Array, at: number, timeMs: number): void {
    const bag = this.#bag;
    // The rows of earlier instants are to go by the lapses of those.
    this.outlet.flush();
    const oldest = (): number => bag.oldest(1, head, at, this.#originKey);
    for (let entry = oldest(); entry !== NONE; entry = oldest())
      this.#change(bag.data, entry + bag.rowAt, timeMs, -bag.copies(entry));
  }

  #change(rows: Float64Array, at: number, timeMs: number, count: number): void {
    const marks = rows[at + this.#marksAt];
    if (!(marks & MARKS.HEAD)) this.outlet.send(timeMs, count, rows, at + HEADER_WIDTH);
    this.#bag.change(rows, at, count);
    if (!(marks & MARKS.HEAD)) this.#sizeMax = Math.max(this.#sizeMax, this.#bag.size);
    for (const [index, { mark, lapse }] of SHORTFALLS.entries()) {
      if (!(marks & MARKS.HEAD && marks & mark)) continue;
      this.#shortCounts[index] += count;
      this.#lapses[lapse] = this.#shortCounts[index] > 0 ? Infinity : timeMs - 1;
    }
  }
}
