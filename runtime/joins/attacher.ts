import type { Lapses } from '../estimates/lapses.js';
import type { OperatorContext } from '../operators/operator.js';
import type { Outlet } from '../operators/outlet.js';
import type { Attachment, PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { persistFlag, type Tape } from '../saving/tape.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { NONE } from '../state/slab.js';
import { isSame, NULL } from '../values.js';
import { LEFT, Matcher, RIGHT } from './matcher.js';

// A left row's entry: how many right rows match it, and the mark that it was last sent with.
const MATCHES = 0;
const MARK = 1;
const OWN_FIELDS = 2;
const BY_KEY = 0;

/**
 * Outer joins, EXISTS, scalar subqueries and lookups: each left row with what it finds among the right rows.
 * Memory: the distinct right rows and, unless they are probes, the left. Each change: O(1) plus the rows with its key.
 */
export class Attacher {
  readonly #attachment: Attachment;
  readonly #matcher: Matcher;
  readonly #left: IndexedBag | undefined;
  readonly #right: IndexedBag;
  readonly #outlet: Outlet;
  /** The first column of the last match that `#search` met. */
  #found = NULL;
  #hasDropped = false;
  readonly #lapses: Lapses;

  constructor(plan: PlanOf<'attach'>, context: OperatorContext) {
    const matcher = new Matcher(plan, context);
    const { widths, keyColumns } = matcher;
    this.#attachment = plan.attachment;
    this.#matcher = matcher;
    this.#left = plan.probes
      ? undefined
      : new IndexedBag(context.account, widths[LEFT], [keyColumns[LEFT]], OWN_FIELDS);
    this.#right = new IndexedBag(context.account, widths[RIGHT], [keyColumns[RIGHT]]);
    this.#outlet = context.outlet;
    this.#lapses = context.lapses;
    context.account.parts.add(this);
  }

  change(side: number, rows: Float64Array, at: number): void {
    this.#matcher.pair[TIME] = rows[at + TIME];
    if (side === LEFT) this.#changeLeft(rows, at);
    else if (this.#matcher.canMatch(rows, at)) this.#changeRight(rows, at);
  }

  /** For left rows that never leave. Nothing is lost by this until the right side changes, as a table may never do. */
  dropLeft(): boolean {
    if (this.#left === undefined || this.#left.size === 0) return false;
    this.#left.clear();
    this.#hasDropped = true;
    return true;
  }

  persist(tape: Tape): void {
    this.#hasDropped = persistFlag(tape, this.#hasDropped);
  }

  get #joinsRows(): boolean {
    return this.#attachment === 'inner' || this.#attachment === 'left';
  }

  #changeLeft(rows: Float64Array, at: number): void {
    const count = rows[at + COUNT];
    const left = this.#left;
    this.#matcher.load(LEFT, rows, at + HEADER_WIDTH);
    const known = left === undefined || this.#joinsRows ? NONE : left.find(rows, at);
    if (left !== undefined && known !== NONE) {
      this.#sendMarked(left.data[known + MARK], count);
      left.change(rows, at, count);
      return;
    }
    const matches = this.#search(this.#joinsRows ? count : 0);
    const mark = this.#markFor(matches);
    if (!this.#joinsRows) this.#sendMarked(mark, count);
    else if (matches === 0 && this.#attachment === 'left') this.#sendPadded(count);
    const entry = left?.change(rows, at, count) ?? NONE;
    if (left === undefined || entry === NONE) return;
    left.data[entry + MATCHES] = matches;
    left.data[entry + MARK] = mark;
  }

  #changeRight(rows: Float64Array, at: number): void {
    const [left, right, matcher] = [this.#left, this.#right, this.#matcher];
    if (this.#hasDropped) this.#lapses.droppedUntilMs = Infinity;
    const distinctBefore = right.size;
    right.change(rows, at, rows[at + COUNT]);
    // EXISTS counts distinct rows, so one copy more or less disturbs nothing.
    const gained = this.#attachment === 'exists' ? right.size - distinctBefore : rows[at + COUNT];
    if (left === undefined || gained === 0) return;
    for (
      let entry = left.oldest(BY_KEY, rows, at, matcher.keys[RIGHT]);
      entry !== NONE;
      entry = left.newer(BY_KEY, entry)
    ) {
      matcher.load(RIGHT, rows, at + HEADER_WIDTH);
      if (matcher.matches(LEFT, left.data, left.valuesAt(entry))) this.#rematch(left, entry, gained);
    }
  }

  /** The pair holds a left row and a right row that matches it, of which `gained` copies have just come or gone. */
  #rematch(left: IndexedBag, entry: number, gained: number): void {
    const copies = left.copies(entry);
    const before = left.data[entry + MATCHES];
    const matches = before + gained;
    left.data[entry + MATCHES] = matches;
    if (this.#joinsRows) {
      this.#sendPair(copies * gained);
      if (this.#attachment === 'left' && (before === 0 || matches === 0))
        this.#sendPadded(before === 0 ? -copies : copies);
      return;
    }
    if (this.#attachment === 'scalar' && matches === 1) this.#search(0);
    const mark = this.#markFor(matches);
    if (isSame(mark, left.data[entry + MARK])) return;
    this.#sendMarked(left.data[entry + MARK], -copies);
    this.#sendMarked(mark, copies);
    left.data[entry + MARK] = mark;
  }

  /** Counts the matches of the pair's left row, and sends each pair `count` times if that is not 0. */
  #search(count: number): number {
    const [right, matcher] = [this.#right, this.#matcher];
    let matches = 0;
    for (
      let entry = right.oldest(BY_KEY, matcher.pair, 0, matcher.keys[LEFT]);
      entry !== NONE;
      entry = right.newer(BY_KEY, entry)
    ) {
      if (!matcher.matches(RIGHT, right.data, right.valuesAt(entry))) continue;
      matches += this.#attachment === 'exists' ? 1 : right.copies(entry);
      this.#found = matcher.pair[matcher.rightAt];
      if (count !== 0) this.#sendPair(count * right.copies(entry));
    }
    return matches;
  }

  #markFor(matches: number): number {
    if (this.#attachment === 'exists') return Math.sign(matches);
    return matches === 1 ? this.#found : NULL;
  }

  #sendMarked(mark: number, count: number): void {
    this.#matcher.pair[this.#matcher.rightAt] = mark;
    this.#sendPair(count);
  }

  #sendPadded(count: number): void {
    this.#matcher.pair.fill(NULL, this.#matcher.rightAt);
    this.#sendPair(count);
  }

  #sendPair(count: number): void {
    const { pair } = this.#matcher;
    this.#outlet.send(pair[TIME], count, pair, HEADER_WIDTH);
  }
}
