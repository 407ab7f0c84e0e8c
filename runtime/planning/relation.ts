/**
 * The algebra that a query is put in before it becomes a plan. Columns go by id, so a condition can be moved about
 * without being rewritten, and no relation has to know yet which of its columns will be needed.
 */
import {
  type Definition,
  type Field,
  type Fields,
  type Grouping,
  idsOf,
  type Ordering,
  refer,
  type Scan,
} from '../binding/bound.js';
import { columnsIn, type Expression, has, rewrite } from '../expressions/expression.js';
import type { Limit } from '../language/syntax.js';
import type { Attachment, Plan, PlanOf } from './plan.js';

export type Relation = { readonly ids: readonly number[] } & (
  | { readonly kind: 'planned'; readonly plan: Plan; readonly isProbe?: boolean }
  /** `plan` gives the scan's rows before its window. A probe's rows are looked at once, and not kept. */
  | { readonly kind: 'scan'; readonly scan: Scan; readonly plan: Plan; readonly isProbe: boolean }
  | { readonly kind: 'filter'; readonly input: Relation; readonly conditions: readonly Expression[] }
  | { readonly kind: 'extend'; readonly input: Relation; readonly definitions: readonly Definition[] }
  /** One that `ignoresCopies` feeds a DISTINCT, so how many times it gives a row is of no account. */
  | {
      readonly kind: 'join';
      readonly inputs: readonly Relation[];
      readonly conditions: readonly Expression[];
      readonly ignoresCopies?: boolean;
    }
  | {
      readonly kind: 'attach';
      readonly attachment: Attachment;
      /** The left side. */
      readonly input: Relation;
      readonly right: Relation;
      readonly conditions: readonly Expression[];
      /** For `exists` and `scalar`, the column that is added; `scalar` takes it from the right's column `value`. */
      readonly mark?: number;
      readonly value?: number;
    }
  | {
      readonly kind: 'group';
      readonly input: Relation;
      readonly keys: readonly number[];
      /** Their operands are plain columns. */
      readonly aggregates: Grouping['aggregates'];
      readonly fill: Grouping['fill'];
      /** No condition from above may pass below it, since the two sides run on different gateways. */
      readonly isSealed?: boolean;
    }
  /** `columns` gives each input's ids, in the order of the union's own. */
  | { readonly kind: 'union'; readonly inputs: readonly Relation[]; readonly columns: readonly (readonly number[])[] }
  | ({ readonly kind: 'tally'; readonly input: Relation; readonly side?: number } & Pick<
      PlanOf<'tally'>,
      'operator' | 'keepsCopies'
    >)
  | {
      readonly kind: 'top';
      readonly input: Relation;
      readonly partition: readonly number[];
      readonly order: readonly Ordering[];
      readonly limit: Limit;
    }
);

export type RelationOf<Kind extends Relation['kind']> = Extract<Relation, { kind: Kind }>;

export function covers({ ids }: { readonly ids: readonly number[] }, expression: Expression): boolean {
  return columnsIn(expression).every((id) => ids.includes(id));
}

export function isProbe(relation: Relation): boolean {
  if (relation.kind === 'scan' || relation.kind === 'planned') return relation.isProbe ?? false;
  return 'inputs' in relation ? relation.inputs.some(isProbe) : isProbe(relation.input);
}

export function hasStreams(relation: Relation): boolean {
  if (relation.kind === 'scan' || relation.kind === 'planned') return relation.plan.streams.length > 0;
  if (relation.kind === 'attach' && hasStreams(relation.right)) return true;
  return 'inputs' in relation ? relation.inputs.some(hasStreams) : hasStreams(relation.input);
}

/** The scan beneath a relation that only filters and computes, row by row, and if it `looksUp` also joins tables. */
export function soleScan(relation: Relation, looksUp = false): RelationOf<'scan'> | undefined {
  if (relation.kind === 'scan') return relation;
  if (looksUp && relation.kind === 'attach')
    return hasStreams(relation.right) ? undefined : soleScan(relation.input, looksUp);
  if (looksUp && relation.kind === 'join') {
    const streams = relation.inputs.filter(hasStreams);
    return streams.length === 1 ? soleScan(streams[0], looksUp) : undefined;
  }
  if (relation.kind !== 'filter' && relation.kind !== 'extend') return undefined;
  const expressions =
    relation.kind === 'filter' ? relation.conditions : relation.definitions.map(({ expression }) => expression);
  return expressions.some((expression) => has('now', expression)) ? undefined : soleScan(relation.input, looksUp);
}

export function scanned(scan: Scan, plan: Plan = scan.input.plan, isProbe = false): RelationOf<'scan'> {
  return { kind: 'scan', scan, plan, isProbe, ids: idsOf(scan) };
}

export function extend(input: Relation, definitions: readonly Definition[]): Relation {
  const added = definitions.filter(({ field }) => !input.ids.includes(field.id));
  if (added.length === 0) return input;
  return { kind: 'extend', input, definitions: added, ids: [...input.ids, ...added.map(({ field }) => field.id)] };
}

/** Makes sure that an expression is a column of a relation. */
export function withColumn(relation: Relation, expression: Expression, fields: Fields): [Relation, Field] {
  if (expression.kind === 'column') return [relation, fields.get(expression.index)];
  const field = fields.add('#value', expression.type);
  return [extend(relation, [{ field, expression }]), field];
}

export function distinct(input: Relation, ids: readonly number[]): Relation {
  return { kind: 'tally', input, operator: 'DISTINCT', keepsCopies: false, ids };
}

/** A cross join; `where` gives it conditions. Inner joins are flattened into one, which can probe in any order. */
export function join(left: Relation, right: Relation): Relation {
  const sides = [left, right];
  const inputs = sides.flatMap((side) => (side.kind === 'join' ? side.inputs : side));
  const conditions = sides.flatMap((side) => (side.kind === 'join' ? side.conditions : []));
  return { kind: 'join', inputs, conditions, ids: [...left.ids, ...right.ids] };
}

export function attach(
  attachment: Attachment,
  input: Relation,
  right: Relation,
  conditions: readonly Expression[],
  added: { mark?: Field; value?: number } = {},
): Relation {
  const own = conditions.filter((condition) => covers(right, condition));
  return {
    kind: 'attach',
    attachment,
    input,
    right: own.reduce(where, right),
    conditions: conditions.filter((condition) => !own.includes(condition)),
    mark: added.mark?.id,
    value: added.value,
    ids: [...input.ids, ...(added.mark === undefined ? right.ids : [added.mark.id])],
  };
}

/** Applies a condition as early as it can go. It stops above a window, so that queries can share that. */
export function where(relation: Relation, condition: Expression): Relation {
  switch (relation.kind) {
    case 'filter': {
      const input = where(relation.input, condition);
      const isStuck = input.kind === 'filter' && input.input === relation.input;
      return isStuck ? { ...relation, conditions: [...relation.conditions, condition] } : { ...relation, input };
    }
    case 'extend': {
      // Only new names are seen through: putting a whole expression in each place could multiply its size.
      const renamed = rewrite(condition, (part) => {
        const definition = relation.definitions.find(({ field }) => part.kind === 'column' && field.id === part.index);
        return definition?.expression.kind === 'column' ? definition.expression : undefined;
      });
      if (covers(relation.input, renamed)) return { ...relation, input: where(relation.input, renamed) };
      break;
    }
    case 'join': {
      const { inputs, conditions } = relation;
      const index = inputs.findIndex((input) => covers(input, condition));
      if (index >= 0) return { ...relation, inputs: inputs.with(index, where(inputs[index], condition)) };
      if (!has('now', condition)) return { ...relation, conditions: [...conditions, condition] };
      break;
    }
    case 'attach':
      if (covers(relation.input, condition)) return { ...relation, input: where(relation.input, condition) };
      break;
    case 'group': {
      // A group with no keys has a row however its input is filtered, and FILL would bring back a key that NOW ends.
      const isOnKeys = relation.keys.length > 0 && covers({ ids: relation.keys }, condition) && !has('now', condition);
      if (isOnKeys && !relation.isSealed) return { ...relation, input: where(relation.input, condition) };
      break;
    }
  }
  return { kind: 'filter', input: relation, conditions: [condition], ids: relation.ids };
}

export function renamed(relation: Relation, from: readonly Field[], to: readonly Field[]): Relation {
  return extend(
    relation,
    to.map((field, index) => ({ field, expression: refer(from[index]) })),
  );
}
