import type { BoundSelect, Grouping } from '../binding/bind-select.js';
import { type Expression, placeIn } from '../expressions/expression.js';
import type { Window } from '../language/syntax.js';
import type { Column } from '../values.js';
import { type Aggregation, disciplineOf, type Lifetime, type Plan, type Reach, type Steps, widthOf } from './plan.js';

/** A stream that a query can read: declared or derived. */
export interface Stream {
  readonly name: string;
  readonly columns: readonly Column[];
  readonly plan: Plan;
  readonly reach: Reach;
}

/** A SELECT over one windowed stream, ready to plan. */
export interface Selection extends BoundSelect {
  readonly from: Stream;
  readonly window: Window;
}

/**
 * Plans the changes to a selection's relation, not yet netted.
 * A time window treats each row by itself, so WHERE and the projection run before it and it holds less.
 */
export function planRelation(selection: Selection): Plan {
  const { window, grouping } = selection;
  if (grouping === undefined) return windowed(project(filtered(selection), selection.outputs), selection);
  if (window.kind === 'stepped') {
    const input = planPanes(selection, grouping, stepsOf(window, selection.from), grouping.keys.length === 0);
    return { kind: 'window', input, lifetime: { kind: 'until-boundary', slideMs: window.slideMs } };
  }
  const { input, ...aggregation } = planOperands(filtered(selection), grouping, window.kind === 'sliding');
  return finishGroups({ kind: 'group', input: windowed(input, selection), ...aggregation }, selection, grouping);
}

/** Plans a derived stream: all rows at each boundary where the window has a SLIDE, and otherwise the rows gained. */
export function planStream(selection: Selection): Plan {
  const { window, grouping } = selection;
  if (window.kind !== 'stepped') return netted(planRelation(selection), 'gained');
  if (grouping !== undefined) return planPanes(selection, grouping, stepsOf(window, selection.from), false);
  return { kind: 'rstream', input: planRelation(selection), slideMs: window.slideMs };
}

export function netted(input: Plan, keep: 'all' | 'gained'): Plan {
  return disciplineOf(input) === 'append-only' ? input : { kind: 'net', input, keep };
}

export function reachOf({ window, grouping, from }: Selection): Reach {
  const { step, lookBackMs } = from.reach;
  switch (window.kind) {
    case 'unbounded':
      return grouping === undefined ? from.reach : { step: undefined, lookBackMs: 0 };
    case 'sliding':
      return { step: undefined, lookBackMs: window.rangeMs - 1 + lookBackMs };
    case 'stepped': {
      const { rangeMs, slideMs } = window;
      // The first row that a roll-up takes in was made one inner step after its window opens.
      return { step: { rangeMs, slideMs }, lookBackMs: rangeMs + Math.max(0, lookBackMs - (step?.slideMs ?? 0)) };
    }
  }
}

export function filter(input: Plan, condition: Expression | undefined): Plan {
  return condition === undefined ? input : { kind: 'filter', input, condition };
}

export function project(input: Plan, expressions: readonly Expression[]): Plan {
  const changesNothing =
    expressions.length === widthOf(input) &&
    expressions.every((expression, index) => expression.kind === 'column' && expression.index === index);
  return changesNothing ? input : { kind: 'project', input, expressions };
}

function filtered(selection: Selection): Plan {
  return filter(selection.from.plan, selection.where);
}

function windowed(input: Plan, { window, from }: Selection): Plan {
  if (window.kind === 'unbounded') return input;
  const lifetime: Lifetime = window.kind === 'sliding' ? window : { kind: 'stepped', ...stepsOf(window, from) };
  return { kind: 'window', input, lifetime };
}

function stepsOf({ rangeMs, slideMs }: Extract<Window, { kind: 'stepped' }>, from: Stream): Steps {
  return { rangeMs, slideMs, lagMs: from.reach.step === undefined ? 0 : 1 };
}

function planPanes(selection: Selection, grouping: Grouping, steps: Steps, opens: boolean): Plan {
  const operands = planOperands(filtered(selection), grouping, false);
  return finishGroups({ kind: 'panes', ...operands, steps, opens }, selection, grouping);
}

function finishGroups(groups: Plan, selection: Selection, grouping: Grouping): Plan {
  return project(filter(groups, grouping.having), selection.outputs);
}

/**
 * Aggregating operators read keys and operands straight from columns, so expressions are computed by a projection
 * first. Plain columns need one only where `isStored`: a window should not hold the columns that nothing reads.
 */
function planOperands(rows: Plan, { keys, aggregates }: Grouping, isStored: boolean): Aggregation & { input: Plan } {
  const used = [...keys, ...aggregates.flatMap(({ operands }) => operands)];
  const isProjected = isStored || used.some(({ kind }) => kind !== 'column');
  const projected: Expression[] = [];
  const indexOf = (expression: Expression): number =>
    expression.kind === 'column' && !isProjected ? expression.index : placeIn(projected, expression);
  return {
    keys: keys.map(indexOf),
    calls: aggregates.map(({ name, operands: [operand] }) => ({
      name,
      operand: operand && { index: indexOf(operand), type: operand.type },
    })),
    input: isProjected ? project(rows, projected) : rows,
  };
}
