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
import { type Holder, KEPT_SHARE, type OperatorContext, UnaryOperator } from './operator.js';
import type { Outlet } from './outlet.js';

/** Each way in which what was delivered can fall short, and where the steps that follow look for it. */
const SHORTFALLS = [
  { mark: MARKS.PARTIAL, lapse: 'partialUntilMs' },
  { mark: MARKS.OVERFLOWED, lapse: 'mergedUntilMs' },
  { mark: MARKS.TRUNCATED, lapse: 'droppedUntilMs' },
] as const;

/** A stream of forwarded rows, or of each window's rows as they are delivered. It keeps nothing. */
export class Gathered extends UnaryOperator {
  readonly #repeats: boolean;
  readonly #lapses: Lapses;

  constructor(plan: PlanOf<'gathered'>, context: OperatorContext) {
    super(plan, context);
    [this.#repeats, this.#lapses] = [plan.repeats, context.lapses];
  }

  push(rows: Float64Array, start: number, end: number): void {
    const lapses = this.#lapses;
    for (let at = start; at < end; at += this.inputStride) {
      const [timeMs, weight, marks] = [rows[at + TIME], rows[at + COUNT], rows[at + this.inputStride - 1]];
      if (marks & MARKS.OPENING || (marks & MARKS.REVISED && !this.#repeats)) continue;
      // The rows before it are not to be taken for partial too.
      if (marks & ~MARKS.REVISED) this.outlet.flush();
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
 * Memory: its distinct rows. While memory is short it is given a limit, and says that it lacks the rest.
 */
export class Editions extends UnaryOperator implements Holder {
  #rowCount = 0;
  #rowsMax = Infinity;
  /** The rows of the edition that is coming in, and of the largest so far. */
  #editionRows = 0;
  #editionRowsMax = 0;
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

  /** The handles of the origins of which it holds anything. */
  origins(): Set<number> {
    const bag = this.#bag;
    return new Set(bag.entries().map((entry) => bag.data[entry + bag.rowAt + this.#originKey[0]]));
  }

  /** One edition's rows leave as the next one's enter. */
  override burstRows(): number {
    return 2 * Math.min(this.#rowsMax, this.#editionRowsMax);
  }

  /** The rows that came last go first. */
  override relieve(mayEvict: boolean): boolean {
    const { throughMs } = this.outlet;
    const rowsMax = mayEvict ? Math.floor(KEPT_SHARE * this.#rowCount) : this.#rowCount;
    if (this.#rowCount <= 1 || rowsMax >= this.#rowsMax || throughMs === undefined) return false;
    this.#rowsMax = rowsMax;
    const bag = this.#bag;
    const all = bag.entries().map((entry) => bag.data.slice(entry + bag.rowAt, entry + bag.rowAt + this.inputStride));
    for (const row of all.reverse()) {
      if (this.#rowCount <= rowsMax) break;
      if (row[this.#marksAt] & MARKS.HEAD) continue;
      this.#change(row, 0, throughMs + 1, -row[COUNT]);
      this.#leaveOut(row, 0, throughMs + 1);
    }
    this.outlet.flush();
    return true;
  }

  override get isNarrowed(): boolean {
    return this.#rowsMax < Infinity;
  }

  /** Its readers hold each row again, so it takes only a part of what is spare. */
  override recover(spareBytes: number): void {
    const isWhole = this.#lapses.droppedUntilMs < Infinity;
    this.#rowsMax = isWhole ? Infinity : this.#rowsMax + Math.floor(spareBytes / (4 * this.#account.recordBytes));
  }

  override persist(tape: Tape): void {
    this.#rowCount = tape.number(this.#rowCount);
    this.#rowsMax = tape.number(this.#rowsMax);
    this.#editionRows = tape.number(this.#editionRows);
    this.#editionRowsMax = tape.number(this.#editionRowsMax);
    this.#lapses.partialUntilMs = tape.number(this.#lapses.partialUntilMs);
    for (const [index, count] of this.#shortCounts.entries()) this.#shortCounts[index] = tape.number(count);
  }

  protected override settle(timeMs: number): void {
    const queue = this.#waiting;
    const [rows, at] = [queue.pageOf(queue.head), queue.offsetOf(queue.head)];
    const marks = rows[at + this.#marksAt];
    if (marks & MARKS.HEAD) {
      this.#withdraw(rows, at, timeMs);
      this.#editionRows = 0;
      if (SHORTFALLS.some(({ mark }) => marks & mark)) this.#change(rows, at, timeMs, 1);
    } else if (this.#rowCount < this.#rowsMax) {
      this.#change(rows, at, timeMs, 1);
      this.#editionRowsMax = Math.max(this.#editionRowsMax, ++this.#editionRows);
    } else {
      this.#leaveOut(rows, at, timeMs);
    }
    queue.drop(1);
  }

  /** Makes of a row a head, which says that its origin's edition is cut short. */
  #leaveOut(rows: Float64Array, at: number, timeMs: number): void {
    rows.fill(0, at + HEADER_WIDTH, at + this.#originKey[0]);
    rows[at + this.#marksAt] = MARKS.HEAD | MARKS.TRUNCATED;
    this.#change(rows, at, timeMs, 1);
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
    if (!(marks & MARKS.HEAD)) {
      this.outlet.send(timeMs, count, rows, at + HEADER_WIDTH);
      this.#rowCount += count;
    }
    this.#bag.change(rows, at, count);
    for (const [index, { mark, lapse }] of SHORTFALLS.entries()) {
      if (!(marks & MARKS.HEAD && marks & mark)) continue;
      this.#shortCounts[index] += count;
      this.#lapses[lapse] = this.#shortCounts[index] > 0 ? Infinity : timeMs - 1;
    }
  }
}
