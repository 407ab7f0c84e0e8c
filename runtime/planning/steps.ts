/** Plans with ids for their columns, and the small steps that are built on them everywhere. */
import type { Field, Fields, Ordering } from '../binding/bound.js';
import { assert } from '../errors.js';
import { column, type Expression, rewrite } from '../expressions/expression.js';
import { makePlan, type Plan, type PlanOf, type SortKey } from './plan.js';

export interface Lowered {
  readonly plan: Plan;
  /** The id of each of its columns. */
  readonly ids: readonly number[];
}

export function placeOf({ ids }: Pick<Lowered, 'ids'>, id: number): number {
  assert(ids.includes(id), 'a column is made before it is used');
  return ids.indexOf(id);
}

/** Turns an expression's ids into positions. */
export function placed(rows: Pick<Lowered, 'ids'>, expression: Expression): Expression {
  return rewrite(expression, (part) =>
    part.kind === 'column' ? column(placeOf(rows, part.index), part.type) : undefined,
  );
}

export function sortKeys(rows: Pick<Lowered, 'ids'>, order: readonly Ordering[]): SortKey[] {
  return order.map(({ field, isDescending, nullsFirst }) => ({
    index: placeOf(rows, field.id),
    isText: field.type === 'TEXT',
    isDescending,
    nullsFirst,
  }));
}

export function filter(input: Plan, conditions: readonly Expression[]): Plan {
  return conditions.length === 0 ? input : makePlan({ kind: 'filter', conditions }, [input]);
}

/** Leaves out a projection that changes nothing, and folds two into one where that computes nothing twice. */
export function project(input: Plan, expressions: readonly Expression[], names: readonly string[]): Plan {
  const isPlain = (list: readonly Expression[]): boolean => list.every(({ kind }) => kind === 'column');
  if (input.kind === 'project' && (isPlain(expressions) || isPlain(input.expressions))) {
    const inner = (part: Expression): Expression | undefined =>
      part.kind === 'column' ? input.expressions[part.index] : undefined;
    return project(
      input.inputs[0],
      expressions.map((expression) => rewrite(expression, inner)),
      names,
    );
  }
  const isSame = (expression: Expression, index: number): boolean =>
    expression.kind === 'column' && expression.index === index;
  if (expressions.length === input.names.length && expressions.every(isSame)) return { ...input, names };
  return makePlan({ kind: 'project', expressions }, [input], names);
}

/** Just these columns, in this order. */
export function narrowed(rows: Lowered, ids: readonly number[], fields: Fields): Lowered {
  const kept: Field[] = ids.map((id) => fields.get(id));
  const expressions = kept.map(({ id, type }) => column(placeOf(rows, id), type));
  return {
    ids,
    plan: project(
      rows.plan,
      expressions,
      kept.map(({ id }) => fields.label(id)),
    ),
  };
}

export function netted(input: Plan, keep: PlanOf<'net'>['keep']): Plan {
  return input.discipline === 'append-only' && keep !== 'lost' ? input : makePlan({ kind: 'net', keep }, [input]);
}

/** The same plan with no columns, for a step that needs only to know when it has rows. */
export function instantsOf(plan: Plan): Plan {
  return project(plan, [], []);
}
