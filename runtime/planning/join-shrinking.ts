/**
 * Rewrites a join of streams with no windows so that it holds only what can still make a difference. Where that is finite,
 * the join runs in bounded space for ever: the results of Arasu, Babcock, Babu, McAlister and Widom (2002).
 */
import { type Field, refer } from '../binding/bound.js';
import { Constraints } from '../expressions/constraints.js';
import { columnsIn, constant, type Expression, test } from '../expressions/expression.js';
import { unique } from '../unique.js';
import { conditionsOn, endlessScan } from './join-forgetting.js';
import type { Lowering } from './lowering.js';
import { type Relation, type RelationOf, where, withColumn } from './relation.js';

type Side = 'lesser' | 'greater';
const SIDES: readonly Side[] = ['lesser', 'greater'];
const OPPOSITE = { lesser: 'greater', greater: 'lesser' } as const;

/** A comparison between plain columns of two inputs. */
type Inequality = Record<Side, Field> & { readonly isStrict: boolean };

export function shrunk(join: RelationOf<'join'>, wanted: readonly number[], lowering: Lowering): RelationOf<'join'> {
  if (!join.inputs.some(endlessScan)) return join;
  const shrinker = new Shrinker(join, wanted, lowering);
  shrinker.filterEarly();
  for (const input of join.inputs.keys()) {
    if (endlessScan(join.inputs[input]) === undefined) continue;
    for (const side of SIDES) shrinker.mergeAlike(input, side);
    for (const side of SIDES) shrinker.clamp(input, side);
    if (join.ignoresCopies) shrinker.keepBest(input);
  }
  return shrinker.join;
}

class Shrinker {
  #inequalities: Inequality[] = [];
  readonly #rest: Expression[] = [];
  readonly #inputs: Relation[];
  /** The columns whose own values matter, and not only how they compare. */
  readonly #needed: readonly number[];
  readonly #constraints: Constraints;
  /** Those of the columns that have been made here. */
  readonly #ranges = new Map<number, readonly [number, number]>();
  readonly #lowering: Lowering;

  constructor(join: RelationOf<'join'>, wanted: readonly number[], lowering: Lowering) {
    for (const condition of join.conditions) {
      const isOrdering = condition.kind === 'operation' && ['<', '<=', '>', '>='].includes(condition.operator);
      const isPlain =
        isOrdering &&
        condition.operands.every(({ kind, type }) => kind === 'column' && type !== 'TEXT' && type !== 'BOOLEAN');
      if (!isPlain) {
        this.#rest.push(condition);
        continue;
      }
      const columns = columnsIn(condition).map((id) => lowering.fields.get(id));
      const [lesser, greater] = condition.operator.startsWith('<') ? columns : columns.reverse();
      this.#inequalities.push({ lesser, greater, isStrict: condition.operator.length === 1 });
    }
    this.#inputs = [...join.inputs];
    this.#needed = [...wanted, ...columnsIn(...this.#rest)];
    this.#constraints = new Constraints(conditionsOn(join));
    this.#lowering = lowering;
  }

  get join(): RelationOf<'join'> {
    const compared = this.#inequalities.map(({ lesser, greater, isStrict }) =>
      test(isStrict ? '<' : '<=', refer(lesser), refer(greater)),
    );
    return {
      kind: 'join',
      inputs: this.#inputs,
      conditions: [...this.#rest, ...compared],
      ids: this.#inputs.flatMap(({ ids }) => ids),
    };
  }

  /** A bound on one input's column carries over, through the join's conditions, to the others'. */
  filterEarly(): void {
    const tied = unique(columnsIn(...this.join.conditions), (id) => id).map((id) => this.#lowering.fields.get(id));
    for (const [input, relation] of this.#inputs.entries()) {
      const own = new Constraints(conditionsOn(relation));
      for (const field of endlessScan(relation) ? tied.filter(({ id }) => relation.ids.includes(id)) : []) {
        const [least, most] = this.#rangeOf(field);
        if (least > own.least(field.id)) this.#require(input, test('>=', refer(field), constant(least, 'REAL')));
        if (most < own.most(field.id)) this.#require(input, test('<=', refer(field), constant(most, 'REAL')));
      }
    }
  }

  /** Columns that all have to be below the same others are so just when the greatest of them is. */
  mergeAlike(input: number, side: Side): void {
    const partnersOf = (field: Field): string =>
      this.#usesOf(field, side)
        .map((use) => `${use[OPPOSITE[side]].id} ${use.isStrict}`)
        .sort()
        .join();
    const compared = this.#onlyCompared(input, side);
    for (const first of unique(compared, partnersOf)) {
      const alike = compared.filter((field) => partnersOf(field) === partnersOf(first));
      if (alike.length > 1) this.#replace(input, side, alike, []);
    }
  }

  /** All the values that are below every possible partner are as good as one another. */
  clamp(input: number, side: Side): void {
    for (const field of this.#onlyCompared(input, side)) {
      const partners = this.#usesOf(field, side).map((use) => this.#rangeOf(use[OPPOSITE[side]]));
      const [least, most] = this.#rangeOf(field);
      const limit =
        side === 'lesser'
          ? Math.floor(Math.min(...partners.map(([low]) => low))) - 1
          : Math.ceil(Math.max(...partners.map(([, high]) => high))) + 1;
      const isClosed = side === 'lesser' ? least < limit && most < Infinity : most > limit && least > -Infinity;
      if (field.type !== 'REAL' && Number.isFinite(limit) && isClosed) this.#replace(input, side, [field], [limit]);
    }
  }

  /** Where copies are of no account, a row that finds every partner that another does makes that one needless. */
  keepBest(input: number): void {
    const { fields } = this.#lowering;
    const open = SIDES.flatMap((side) => this.#onlyCompared(input, side).map((field) => ({ side, field }))).filter(
      ({ field }) => field.type === 'REAL' || !this.#rangeOf(field).every(Number.isFinite),
    );
    if (open.length !== 1) return;
    const [{ side, field }] = open;
    const used = [...this.#needed, ...columnsIn(...this.join.conditions)];
    const keys = this.#inputs[input].ids.filter((id) => id !== field.id && used.includes(id));
    const name = side === 'lesser' ? 'MIN' : 'MAX';
    const best = fields.add(`${name}(${fields.label(field.id)})`, field.type);
    const expression = {
      kind: 'aggregate',
      name,
      operands: [refer(field)],
      isDistinct: false,
      constants: [],
      type: field.type,
    } as const;
    // Planned apart, so that it is never sampled: a row that was missed here would be missed without a sign.
    const rows: Relation = { kind: 'planned', ...this.#lowering.just(this.#inputs[input], [...keys, field.id]) };
    this.#inputs[input] = {
      kind: 'group',
      input: rows,
      keys,
      aggregates: [{ field: best, expression }],
      fill: undefined,
      ids: [...keys, best.id],
    };
    this.#substitute(side, [field], best);
  }

  #rangeOf({ id }: Field): readonly [number, number] {
    return this.#ranges.get(id) ?? [this.#constraints.least(id), this.#constraints.most(id)];
  }

  #usesOf(field: Field, side: Side): Inequality[] {
    return this.#inequalities.filter((inequality) => inequality[side] === field);
  }

  /** An input's columns that are used for nothing but standing on one side of inequalities. */
  #onlyCompared(input: number, side: Side): Field[] {
    return [...new Set(this.#inequalities.map((inequality) => inequality[side]))].filter(
      (field) =>
        this.#inputs[input].ids.includes(field.id) &&
        !this.#needed.includes(field.id) &&
        this.#usesOf(field, OPPOSITE[side]).length === 0,
    );
  }

  #require(input: number, condition: Expression): void {
    this.#inputs[input] = where(this.#inputs[input], condition);
  }

  /** Compares the worst of some columns and constants in the place of each. */
  #replace(input: number, side: Side, columns: readonly Field[], constants: readonly number[]): void {
    for (const field of columns) this.#require(input, test('NOT', test('IS NULL', refer(field))));
    const operands = [...columns.map(refer), ...constants.map((value) => constant(value, 'INT'))];
    const type = columns.some((field) => field.type === 'REAL') ? 'REAL' : 'INT';
    const worst: Expression = { kind: 'function', name: side === 'lesser' ? 'GREATEST' : 'LEAST', operands, type };
    const [extended, made] = withColumn(this.#inputs[input], worst, this.#lowering.fields);
    const ranges = [...columns.map((field) => this.#rangeOf(field)), ...constants.map((value) => [value, value])];
    const endOf = (end: number): number =>
      (side === 'lesser' ? Math.max : Math.min)(...ranges.map((range) => range[end]));
    this.#ranges.set(made.id, [endOf(0), endOf(1)]);
    this.#inputs[input] = extended;
    this.#substitute(side, columns, made);
  }

  #substitute(side: Side, columns: readonly Field[], made: Field): void {
    const all = this.#inequalities.map((use) => (columns.includes(use[side]) ? { ...use, [side]: made } : use));
    this.#inequalities = unique(all, ({ lesser, greater, isStrict }) => `${lesser.id} ${greater.id} ${isStrict}`);
  }
}
