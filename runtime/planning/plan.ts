/** A plan is plain data: a tree of steps that says what to compute and holds no state. */
import type { AggregateName } from '../aggregates/functions.js';
import { NOTICE_WIDTH } from '../alerts/notice.js';
import type { Expression } from '../expressions/expression.js';
import type { Column, Type } from '../values.js';

/** How long a window holds each row. */
export type Lifetime =
  | { readonly kind: 'sliding'; readonly rangeMs: number }
  | ({ readonly kind: 'stepped' } & Steps)
  /** From its own instant to the next boundary: this turns one result a boundary into a relation. */
  | { readonly kind: 'until-boundary'; readonly slideMs: number };

export interface Steps {
  readonly rangeMs: number;
  readonly slideMs: number;
  /** A row counts as this much earlier than its instant: 1 for rows that an earlier SLIDE made, otherwise 0. */
  readonly lagMs: number;
}

export interface AggregateCall {
  readonly name: AggregateName;
  /** A column of the input; none for COUNT(*). */
  readonly operand: { readonly index: number; readonly type: Type } | undefined;
}

/** Makes one row for each group: its keys, then its aggregates. With no keys there is always exactly one group. */
export interface Aggregation {
  readonly keys: readonly number[];
  readonly calls: readonly AggregateCall[];
}

export interface AlertCondition {
  readonly keys: readonly number[];
  /** Left out, the alert fires for any row and clears when there is none. */
  readonly fire: Expression | undefined;
  readonly clear: Expression;
  readonly holdMs: number;
}

/** A declared stream: in time order, or as its readings arrive, late ones included. */
export interface SourcePlan {
  readonly kind: 'source';
  readonly stream: string;
  readonly order: 'time' | 'arrival';
  readonly width: number;
}

export type Step = { readonly input: Plan } & (
  | { readonly kind: 'filter'; readonly condition: Expression }
  | { readonly kind: 'project'; readonly expressions: readonly Expression[] }
  | { readonly kind: 'window'; readonly lifetime: Lifetime }
  /** A stepped window and its aggregation in one. `opens` asks for the empty result at the start too. */
  | ({ readonly kind: 'panes'; readonly steps: Steps; readonly opens: boolean } & Aggregation)
  | ({ readonly kind: 'group' } & Aggregation)
  | { readonly kind: 'net'; readonly keep: 'all' | 'gained' }
  | { readonly kind: 'rstream'; readonly slideMs: number }
  | ({ readonly kind: 'reading-alert' } & AlertCondition)
  | ({ readonly kind: 'relation-alert' } & AlertCondition)
  | { readonly kind: 'silence-alert'; readonly silentMs: number }
);

export type Plan = SourcePlan | Step;

export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>;

/** The stretch of time that a result speaks for. */
export interface Reach {
  /** Where results come from a window that slides in steps. */
  readonly step: { readonly rangeMs: number; readonly slideMs: number } | undefined;
  /** How far before its instant, or before its step's boundary, the oldest reading behind a result can lie. */
  readonly lookBackMs: number;
}

/** A named standing query. */
export interface Query {
  readonly name: string;
  readonly kind: 'stream' | 'view' | 'alert';
  readonly columns: readonly Column[];
  readonly plan: Plan;
  readonly reach: Reach;
  readonly alert?: { readonly keys: readonly number[]; readonly severity: string };
}

/** The columns in each row that a plan makes. */
export function widthOf(plan: Plan): number {
  switch (plan.kind) {
    case 'source':
      return plan.width;
    case 'project':
      return plan.expressions.length;
    case 'panes':
    case 'group':
      return plan.keys.length + plan.calls.length;
    case 'reading-alert':
    case 'relation-alert':
    case 'silence-alert':
      return widthOf(plan.input) + NOTICE_WIDTH;
    default:
      return widthOf(plan.input);
  }
}

/** What a consumer may rely on: rows never leave, they leave whole and in the order that they came, or nothing. */
export type Discipline = 'append-only' | 'first-in-first-out' | 'general';

export function disciplineOf(plan: Plan): Discipline {
  switch (plan.kind) {
    case 'filter':
    case 'project':
      return disciplineOf(plan.input);
    case 'window':
      return 'first-in-first-out';
    case 'group':
      return 'general';
    case 'net':
      return plan.keep === 'gained' ? 'append-only' : 'general';
    default:
      return 'append-only';
  }
}

export function sourceOf(plan: Plan): SourcePlan {
  return plan.kind === 'source' ? plan : sourceOf(plan.input);
}
