import type { Grouping, Scan } from '../binding/bound.js';
import type { Lifetime } from '../calendar.js';
import { columnsIn, has } from '../expressions/expression.js';
import { lagOf, lifetimeOf, timeWindow } from './lower-scan.js';
import type { Lowering } from './lowering.js';
import { type Aggregation, makePlan, type Plan } from './plan.js';
import { type Relation, type RelationOf, scanned } from './relation.js';
import { type Lowered, narrowed, placeOf } from './steps.js';

type Aggregates = Grouping['aggregates'];

/** Where it can, an aggregate takes over its window, and then keeps summaries in place of rows. */
export function lowerGroup(group: RelationOf<'group'>, wanted: readonly number[], lowering: Lowering): Lowered {
  const { input, keys, fill } = group;
  const aggregates = group.aggregates.filter(({ field }) => wanted.includes(field.id));
  const ids = [...keys, ...aggregates.map(({ field }) => field.id)];
  const names = lowering.labels(ids);
  const scan = soleScan(input);
  const lifetime = scan && absorbable(scan, aggregates, lowering);
  // Rows that come straight from a stream or a plain window are in order already.
  const isInOrder = scan !== undefined && (lifetime !== undefined || isOrderKept(scan));
  const needed = aggregates.flatMap(({ expression }) =>
    columnsIn(...operandsOf(expression, isInOrder, lowering).flat()),
  );
  const rows = lowering.atLeast(lifetime === undefined ? input : unwindowed(input), [...keys, ...needed]);
  const aggregation = aggregationOf(rows, keys, aggregates, isInOrder, lowering);

  let plan: Plan;
  if (lifetime?.kind === 'stepped') {
    const { steps, lagMs, delayMs } = lifetime;
    const opens = keys.length === 0;
    const panes = makePlan({ kind: 'panes', steps, lagMs, opens, ...aggregation }, [rows.plan], names);
    plan = narrowed(
      { ids, plan: timeWindow(panes, { kind: 'until-boundary', steps, delayMs }, opens) },
      ids,
      lowering.fields,
    ).plan;
  } else {
    const resets = lifetime?.kind === 'until-boundary' ? lifetime.steps : undefined;
    plan = makePlan({ kind: 'group', resets, ...aggregation }, [rows.plan], names);
  }
  if (fill === undefined) return { ids, plan };
  const filled = makePlan({ kind: 'fill', keyCount: keys.length, mode: fill.mode }, [plan], [...names, fill.mark.name]);
  return { ids: [...ids, fill.mark.id], plan: filled };
}

/** The scan beneath a relation that only filters and computes, row by row. */
function soleScan(relation: Relation): Scan | undefined {
  if (relation.kind === 'scan') return relation.scan;
  if (relation.kind !== 'filter' && relation.kind !== 'extend') return undefined;
  const expressions =
    relation.kind === 'filter' ? relation.conditions : relation.definitions.map(({ expression }) => expression);
  return expressions.some((expression) => has('now', expression)) ? undefined : soleScan(relation.input);
}

function unwindowed(relation: Relation): Relation {
  if (relation.kind === 'scan') return scanned({ ...relation.scan, window: { kind: 'unbounded' } }, relation.plan);
  return relation.kind === 'filter' || relation.kind === 'extend'
    ? { ...relation, input: unwindowed(relation.input) }
    : relation;
}

function isOrderKept({ window, partition, input }: Scan): boolean {
  if (window.kind === 'rows') return partition.length === 0;
  return window.kind !== 'session' && (window.kind !== 'stepped' || lagOf(input) !== undefined);
}

/** The scan's window, if it moves in steps and every aggregate has a state of fixed size. */
function absorbable(
  { window, input }: Scan,
  aggregates: Aggregates,
  { functions, options }: Lowering,
): Lifetime | undefined {
  const lagMs = lagOf(input);
  const isMergeable = aggregates.every(
    ({ expression }) => !expression.isDistinct && functions.aggregate(expression.name).create,
  );
  if (options.isOnce || !isMergeable || lagMs === undefined || window.kind === 'sliding') return undefined;
  return lifetimeOf(window, lagMs);
}

/** An aggregate's own operands, and the columns that put its rows in order if they are needed. */
function operandsOf({ name, operands }: Aggregates[number]['expression'], isInOrder: boolean, { functions }: Lowering) {
  const count = operands.length - (functions.aggregate(name).isOrdered ? 2 : 0);
  return [operands.slice(0, count), isInOrder ? [] : operands.slice(count)] as const;
}

function aggregationOf(
  rows: Lowered,
  keys: readonly number[],
  aggregates: Aggregates,
  isInOrder: boolean,
  lowering: Lowering,
): Aggregation {
  const calls = aggregates.map(({ expression }) => {
    const { name, isDistinct, fraction } = expression;
    const [operands, order] = operandsOf(expression, isInOrder, lowering).map((list) =>
      list.map((operand) => ({ index: placeOf(rows, columnsIn(operand)[0]), type: operand.type })),
    );
    return { name, isDistinct, fraction, operands, order: order.map(({ index }) => index) };
  });
  return { keys: keys.map((id) => placeOf(rows, id)), calls };
}
