/** Turns a relation into a plan, from the top down, so that each step makes only the columns that those above it need. */
import { type Definition, type Fields, refer } from '../binding/bound.js';
import { refuse, type Span } from '../errors.js';
import { columnsIn, contains, type Expression, has } from '../expressions/expression.js';
import { turningPointsOf } from '../expressions/turning-points.js';
import type { Functions } from '../functions/registry.js';
import { lowerGroup } from './lower-group.js';
import { lowerAttach, lowerJoin } from './lower-join.js';
import { lowerScan } from './lower-scan.js';
import type { Lowering, LoweringOptions } from './lowering.js';
import { makePlan, type Plan } from './plan.js';
import { isProbe, type Relation, type RelationOf } from './relation.js';
import { filter, type Lowered, narrowed, placed, placeOf, project, sortKeys } from './steps.js';

export class Lowerer implements Lowering {
  readonly sessions: Plan[] = [];

  constructor(
    readonly fields: Fields,
    readonly functions: Functions,
    readonly options: LoweringOptions,
  ) {}

  exactly(relation: Relation, ids: readonly number[]): Lowered {
    return narrowed(this.atLeast(relation, ids), ids, this.fields);
  }

  just(relation: Relation, wanted: readonly number[]): Lowered {
    return this.exactly(
      relation,
      relation.ids.filter((id) => wanted.includes(id)),
    );
  }

  atLeast(relation: Relation, wanted: readonly number[]): Lowered {
    switch (relation.kind) {
      case 'planned':
        return relation;
      case 'scan':
        return lowerScan(relation, wanted, this);
      case 'filter':
        return this.#filter(relation, wanted);
      case 'extend':
        return this.#extend(relation, wanted);
      case 'join':
        return lowerJoin(relation, wanted, this);
      case 'attach':
        return lowerAttach(relation, wanted, this);
      case 'group':
        return lowerGroup(relation, wanted, this);
      case 'union':
        return this.#union(relation, wanted);
      case 'tally': {
        const { input, side, operator, keepsCopies, ids } = relation;
        const { plan } = this.exactly(input, side === undefined ? ids : [...ids, side]);
        return {
          ids,
          plan: makePlan({ kind: 'tally', operator, keepsCopies }, [plan], plan.names.slice(0, ids.length)),
        };
      }
      case 'top': {
        const { input, partition, order, limit } = relation;
        const rows = this.just(input, [...wanted, ...partition, ...order.map(({ field }) => field.id)]);
        const step = {
          kind: 'top',
          partition: partition.map((id) => placeOf(rows, id)),
          order: sortKeys(rows, order),
          limit,
        } as const;
        return { ids: rows.ids, plan: makePlan(step, [rows.plan]) };
      }
    }
  }

  #filter({ input, conditions }: RelationOf<'filter'>, wanted: readonly number[]): Lowered {
    const timed = isProbe(input) ? [] : conditions.filter((condition) => has('now', condition));
    const apply = (rows: Lowered, tests: readonly Expression[]): Lowered => ({
      ids: rows.ids,
      plan: filter(
        rows.plan,
        tests.map((test) => placed(rows, test)),
      ),
    });
    const plain = conditions.filter((condition) => !timed.includes(condition));
    let rows = apply(this.atLeast(input, [...wanted, ...columnsIn(...conditions)]), plain);
    for (const expression of timed) {
      const field = this.fields.add('#passes', 'BOOLEAN');
      rows = apply(this.#temporal(rows, { field, expression }, [...wanted, ...columnsIn(...timed)]), [refer(field)]);
    }
    return rows;
  }

  #extend({ input, definitions, ids }: RelationOf<'extend'>, wanted: readonly number[]): Lowered {
    const used = definitions.filter(({ field }) => wanted.includes(field.id));
    const needed = [...wanted, ...columnsIn(...used.map(({ expression }) => expression))];
    let rows = this.atLeast(input, needed);
    for (const definition of isProbe(input) ? [] : used) {
      if (has('now', definition.expression)) rows = this.#temporal(rows, definition, needed);
    }
    const kept = ids.filter((id) => wanted.includes(id));
    const expressions = kept.map((id) => {
      const definition = rows.ids.includes(id) ? undefined : used.find(({ field }) => field.id === id);
      return placed(rows, definition?.expression ?? refer(this.fields.get(id)));
    });
    return { ids: kept, plan: project(rows.plan, expressions, this.labels(kept)) };
  }

  /** This step holds its rows, so it is given only the `needed` columns. */
  #temporal(rows: Lowered, { field, expression }: Definition, needed: readonly number[]): Lowered {
    if (turningPointsOf(expression, this.functions) === undefined) {
      const hint = 'compare NOW, give or take a duration, with a time: time > NOW - 1 HOUR';
      refuse(
        'unsupported',
        spanOfNow(expression),
        'this goes by the present instant in a way that could change it every millisecond',
        hint,
      );
    }
    const input = narrowed(
      rows,
      rows.ids.filter((id) => needed.includes(id)),
      this.fields,
    );
    const ids = [...input.ids, field.id];
    return {
      ids,
      plan: makePlan({ kind: 'temporal', expression: placed(input, expression) }, [input.plan], this.labels(ids)),
    };
  }

  #union({ inputs, columns, ids }: RelationOf<'union'>, wanted: readonly number[]): Lowered {
    const keep = (list: readonly number[]): number[] => list.filter((_, index) => wanted.includes(ids[index]));
    const plans = inputs.map((input, index) => this.exactly(input, keep(columns[index])).plan);
    const flat = plans.flatMap((plan) => (plan.kind === 'union' ? plan.inputs : plan));
    return { ids: keep(ids), plan: makePlan({ kind: 'union' }, flat, this.labels(keep(ids))) };
  }

  labels(ids: readonly number[]): string[] {
    return ids.map((id) => this.fields.label(id));
  }
}

function spanOfNow(expression: Expression): Span | undefined {
  let span: Span | undefined;
  contains(expression, (part) => {
    if (part.kind === 'now') span = part.span;
    return span !== undefined;
  });
  return span;
}
