import { compileExpression, type Evaluate } from '../expressions/evaluate.js';
import { MergingOperator } from '../operators/merging-operator.js';
import type { OperatorContext } from '../operators/operator.js';
import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { type Account, copyValues } from '../state/memory.js';
import { NONE } from '../state/slab.js';
import { isNull } from '../values.js';
import { JoinShape, type Probe } from './probe-order.js';

/** Prime, so that sensors which report in turn are all sampled. */
const SAMPLE_EVERY = 13;
const SAMPLES_A_ROUND = 16;

interface Side {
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
 */
export class Join extends MergingOperator {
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
    this.#sides = plan.inputs.map(({ names }, input) => ({
      bag: new IndexedBag(context.account, names.length, shape.indexColumns(input)),
      width: names.length,
      keyColumns: shape.keyColumns(input),
      neighbours: inputs
        .flatMap((other) => (other === input ? [] : (shape.probe(other, [input]) ?? [])))
        .map((probe) => ({ probe, rows: 0 })),
      route: shape.route(input, () => 0),
      changes: 0,
    }));
    this.#conditions = plan.conditions.map((condition) => compileExpression(condition, context));
    this.#joined = context.account.floats(this.outlet.stride);
    this.#isAdaptive = context.isAdaptive && inputs.length > 2;
  }

  protected accept(input: number, rows: Float64Array, at: number): void {
    const side = this.#sides[input];
    for (const column of side.keyColumns) if (isNull(rows[at + HEADER_WIDTH + column])) return;
    side.bag.change(rows, at, rows[at + COUNT]);
    this.#joined[TIME] = rows[at + TIME];
    copyValues(this.#joined, this.#shape.starts[input], rows, at + HEADER_WIDTH, side.width);
    if (this.#isAdaptive && ++side.changes % SAMPLE_EVERY === 0) this.#sample(input, side);
    this.#follow(side.route, 0, rows[at + COUNT]);
  }

  #follow(route: readonly Probe[], step: number, count: number): void {
    const joined = this.#joined;
    if (step === route.length) {
      this.outlet.send(joined[TIME], count, joined, HEADER_WIDTH);
      return;
    }
    const probe = route[step];
    const { bag, width } = this.#sides[probe.input];
    for (
      let entry = bag.oldest(probe.index, joined, 0, probe.key);
      entry !== NONE;
      entry = bag.newer(probe.index, entry)
    ) {
      this.#account.spend(1);
      copyValues(joined, this.#shape.starts[probe.input], bag.data, bag.valuesAt(entry), width);
      if (this.#passes(probe)) this.#follow(route, step + 1, count * bag.copies(entry));
    }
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
