import type { Lapses } from '../estimates/lapses.js';
import { compilePoint, type Evaluate } from '../expressions/evaluate.js';
import { MergingOperator } from '../operators/merging-operator.js';
import type { OperatorContext } from '../operators/operator.js';
import type { Forgetting, PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { type Account, copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { isNull } from '../values.js';
import { JoinShape, type Probe } from './probe-order.js';

/** Prime, so that sensors which report in turn are all sampled. */
const SAMPLE_EVERY = 13;
const SAMPLES_A_ROUND = 16;

// An entry's own field, in a join of streams with no windows. Its row's TIME is when it came.
const IS_PAIRED = 0;

interface Side {
  /** Whether its rows never leave, so that it can do without some. */
  readonly isEndless: boolean;
  readonly forgets: Forgetting | undefined;
  /** The index that lists its rows by age, if they may be forgotten. */
  readonly byAge: number;
  /** The most that it keeps, which is limited only while memory is short. */
  rowsMax: number;
  readonly bag: IndexedBag;
  readonly width: number;
  readonly keyColumns: readonly number[];
  /** The looks that a change here could take first, and how many rows each has lately found. */
  readonly neighbours: readonly { readonly probe: Probe; rows: number }[];
  route: readonly Probe[];
  changes: number;
}

/**
 * An inner join of any number of inputs. It holds each input's rows under hash indexes, and no partial results, so the
 * order in which a change probes the other inputs can be altered at any moment with no effect on the result.
 * That order follows samples of how many rows each probe finds. Each change: O(1) plus the rows that its probes find.
 *
 * A row that is forgotten takes none of its results with it, since those are still true.
 */
export class Join extends MergingOperator {
  /** For a join of streams with no windows: the rows that went with no partner, and the longest that any waited for one. */
  unpairedCount = 0;
  delayMs = 0;
  /** The rows that the change at hand has met, as input and entry by turns. */
  readonly #met: number[] | undefined;
  /** A side that has had to drop its rows. Nothing is lost by that until another side changes, as a table may never do. */
  #cleared: Side | undefined;
  readonly #lapses: Lapses;
  readonly #shape: JoinShape;
  readonly #sides: readonly Side[];
  readonly #conditions: readonly Evaluate[];
  /** The row being put together. */
  readonly #joined: Float64Array;
  readonly #isAdaptive: boolean;
  readonly #account: Account;

  constructor(plan: PlanOf<'join'>, context: OperatorContext) {
    super(plan, context);
    const shape = new JoinShape(plan);
    const inputs = [...plan.inputs.keys()];
    this.#shape = shape;
    this.#account = context.account;
    this.#lapses = context.lapses;
    this.#met = plan.forgets && [];
    this.#sides = plan.inputs.map(({ names, discipline }, input) => ({
      isEndless: discipline === 'append-only',
      bag: new IndexedBag(
        context.account,
        names.length,
        [...shape.indexColumns(input), ...(plan.forgets ? [[]] : [])],
        plan.forgets ? 1 : 0,
      ),
      forgets: plan.forgets?.[input],
      byAge: shape.indexColumns(input).length,
      rowsMax: Infinity,
      width: names.length,
      keyColumns: shape.keyColumns(input),
      neighbours: inputs
        .flatMap((other) => (other === input ? [] : (shape.probe(other, [input]) ?? [])))
        .map((probe) => ({ probe, rows: 0 })),
      route: shape.route(input, () => 0),
      changes: 0,
    }));
    this.#conditions = plan.conditions.map((condition) => compilePoint(condition, context));
    this.#joined = context.account.floats(this.outlet.stride);
    this.#isAdaptive = context.isAdaptive && inputs.length > 2;
  }

  override deadlineMs(): number {
    return this.#met === undefined ? Infinity : Math.min(...this.#sides.map((side) => this.#expiryMs(side)));
  }

  override relieve(): boolean {
    const [fullest] = this.#sides
      .filter(({ isEndless }) => isEndless)
      .sort((left, right) => right.bag.size - left.bag.size);
    if (fullest === undefined || fullest.bag.size <= 1) return false;
    if (this.#met === undefined) {
      fullest.bag.clear();
      this.#cleared = fullest;
      return true;
    }
    fullest.rowsMax = Math.floor(0.75 * fullest.bag.size);
    this.#shorten(fullest);
    return true;
  }

  override get isNarrowed(): boolean {
    return this.#sides.some(({ rowsMax }) => rowsMax < Infinity);
  }

  override recover(): void {
    if (this.#lapses.droppedUntilMs < (this.outlet.throughMs ?? -Infinity))
      for (const side of this.#sides) side.rowsMax = Infinity;
  }

  override persist(tape: Tape): void {
    super.persist(tape);
    this.unpairedCount = tape.number(this.unpairedCount);
    this.delayMs = tape.number(this.delayMs);
    this.#cleared = this.#sides[tape.number(this.#sides.indexOf(this.#cleared as Side))];
    for (const side of this.#sides) side.rowsMax = tape.number(side.rowsMax);
  }

  protected override settle(timeMs: number): void {
    for (const side of this.#sides) while (this.#expiryMs(side) <= timeMs) this.#forget(side, this.#oldest(side));
  }

  protected accept(input: number, rows: Float64Array, at: number): void {
    const side = this.#sides[input];
    if ((this.#cleared ?? side) !== side) this.#lapses.droppedUntilMs = Infinity;
    for (const column of side.keyColumns) if (isNull(rows[at + HEADER_WIDTH + column])) return;
    const entry = side.bag.change(rows, at, rows[at + COUNT]);
    this.#joined[TIME] = rows[at + TIME];
    copyValues(this.#joined, this.#shape.starts[input], rows, at + HEADER_WIDTH, side.width);
    if (this.#isAdaptive && ++side.changes % SAMPLE_EVERY === 0) this.#sample(input, side);
    const isPaired = this.#follow(side.route, 0, rows[at + COUNT]);
    if (this.#met === undefined) return;
    side.bag.data[entry + side.bag.rowAt + TIME] = rows[at + TIME];
    if (isPaired) this.#met.push(input, entry);
    this.#notePairs(this.#met, rows[at + TIME]);
    this.#shorten(side);
  }

  #notePairs(met: number[], timeMs: number): void {
    for (let index = 0; index < met.length; index += 2) {
      const [side, entry] = [this.#sides[met[index]], met[index + 1]];
      this.delayMs = Math.max(this.delayMs, timeMs - side.bag.data[entry + side.bag.rowAt + TIME]);
      side.bag.data[entry + IS_PAIRED] = 1;
      if (side.forgets?.whenPaired) this.#forget(side, entry);
    }
    met.length = 0;
  }

  #oldest({ bag, byAge }: Side): number {
    return bag.oldest(byAge, this.#joined, 0, []);
  }

  #expiryMs(side: Side): number {
    const { bag, forgets } = side;
    return bag.size === 0 ? Infinity : bag.data[this.#oldest(side) + bag.rowAt + TIME] + (forgets?.afterMs ?? Infinity);
  }

  #shorten(side: Side): void {
    while (side.bag.size > side.rowsMax) {
      this.#lapses.droppedUntilMs = Math.max(this.#lapses.droppedUntilMs, this.#expiryMs(side));
      this.#forget(side, this.#oldest(side));
    }
  }

  #forget({ bag }: Side, entry: number): void {
    if (bag.data[entry + IS_PAIRED] === 0) this.unpairedCount += bag.copies(entry);
    bag.change(bag.data, entry + bag.rowAt, -bag.copies(entry));
  }

  /** Returns whether it found any result. */
  #follow(route: readonly Probe[], step: number, count: number): boolean {
    const joined = this.#joined;
    if (step === route.length) {
      this.outlet.send(joined[TIME], count, joined, HEADER_WIDTH);
      return true;
    }
    let isFound = false;
    const probe = route[step];
    const { bag, width } = this.#sides[probe.input];
    for (
      let entry = bag.oldest(probe.index, joined, 0, probe.key);
      entry !== NONE;
      entry = bag.newer(probe.index, entry)
    ) {
      this.#account.spend(1);
      copyValues(joined, this.#shape.starts[probe.input], bag.data, bag.valuesAt(entry), width);
      if (!this.#passes(probe) || !this.#follow(route, step + 1, count * bag.copies(entry))) continue;
      isFound = true;
      this.#met?.push(probe.input, entry);
    }
    return isFound;
  }

  #passes({ equal, conditions }: Probe): boolean {
    const joined = this.#joined;
    for (const pair of equal) if (joined[pair[0]] !== joined[pair[1]]) return false;
    for (const condition of conditions) if (this.#conditions[condition](joined, 0) !== 1) return false;
    return true;
  }

  #sample(input: number, side: Side): void {
    for (const neighbour of side.neighbours) {
      const { input: other, index, key } = neighbour.probe;
      neighbour.rows +=
        (this.#sides[other].bag.lengthOf(index, this.#joined, 0, key) - neighbour.rows) / SAMPLES_A_ROUND;
    }
    if (side.changes % (SAMPLE_EVERY * SAMPLES_A_ROUND) !== 0) return;
    side.route = this.#shape.route(input, ({ input: other, index }) => {
      const sampled = side.neighbours.find(({ probe }) => probe.input === other && probe.index === index);
      return sampled?.rows ?? this.#sides[other].bag.meanLength(index);
    });
  }
}
