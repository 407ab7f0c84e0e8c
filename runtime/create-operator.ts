import { ReadingAlert } from './alerts/reading-alert.js';
import { RelationAlert } from './alerts/relation-alert.js';
import { SilenceAlert } from './alerts/silence-alert.js';
import { Verdict } from './alerts/verdict.js';
import { Attach, AttachOnArrival } from './joins/attach.js';
import { Join } from './joins/join.js';
import { Threshold } from './joins/threshold.js';
import { Entries } from './operators/entries.js';
import { Fill } from './operators/fill.js';
import { Filter } from './operators/filter.js';
import { FoldedAggregate } from './operators/folded-aggregate.js';
import { Editions, Gathered } from './operators/gathered.js';
import { GroupAggregate } from './operators/group-aggregate.js';
import { Lag } from './operators/lag.js';
import { Net } from './operators/net.js';
import type { Operator, OperatorContext } from './operators/operator.js';
import { PaneAggregate } from './operators/pane-aggregate.js';
import { Keep, Stamp, StreamEnd, Union } from './operators/passing.js';
import { Project } from './operators/project.js';
import { RowsWindow } from './operators/rows-window.js';
import { Rstream } from './operators/rstream.js';
import { Sample } from './operators/sample.js';
import { SessionWindow } from './operators/session-window.js';
import { SlidingExtremes } from './operators/sliding-extremes.js';
import { Store } from './operators/store.js';
import { Tally } from './operators/tally.js';
import { Temporal } from './operators/temporal.js';
import { TimeWindow } from './operators/time-window.js';
import { Top } from './operators/top.js';
import type { Plan, PlanOf } from './planning/plan.js';

type Kind = Exclude<Plan['kind'], 'source' | 'table'>;
type Constructor<Planned> = new (plan: Planned, context: OperatorContext) => Operator;

const OPERATORS: { readonly [Each in Kind]: Constructor<PlanOf<Each>> } = {
  filter: Filter,
  project: Project,
  temporal: Temporal,
  stamp: Stamp,
  lag: Lag,
  store: Store,
  window: TimeWindow,
  rows: RowsWindow,
  session: SessionWindow,
  panes: PaneAggregate,
  group: GroupAggregate,
  entries: Entries,
  extremes: SlidingExtremes,
  folded: FoldedAggregate,
  sample: Sample,
  fill: Fill,
  join: Join,
  attach: Attach,
  threshold: Threshold,
  union: Union,
  tally: Tally,
  top: Top,
  net: Net,
  rstream: Rstream,
  gathered: Gathered,
  editions: Editions,
  keep: Keep,
  stream: StreamEnd,
  verdict: Verdict,
  'reading-alert': ReadingAlert,
  'relation-alert': RelationAlert,
  'silence-alert': SilenceAlert,
};

/** For any step but a source or a table, which belong to the engine. */
export function createOperator(plan: Plan, context: OperatorContext): Operator {
  if (plan.kind === 'attach' && plan.isUnordered) return new AttachOnArrival(plan, context);
  return new (OPERATORS[plan.kind as Kind] as Constructor<Plan>)(plan, context);
}
