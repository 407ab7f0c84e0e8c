import { ReadingAlert } from '../alerts/reading-alert.js';
import { RelationAlert } from '../alerts/relation-alert.js';
import { SilenceAlert } from '../alerts/silence-alert.js';
import type { Step } from '../planning/plan.js';
import { Filter } from './filter.js';
import { GroupAggregate } from './group-aggregate.js';
import { Net } from './net.js';
import type { Operator, OperatorContext } from './operator.js';
import { PaneAggregate } from './pane-aggregate.js';
import { Project } from './project.js';
import { Rstream } from './rstream.js';
import { TimeWindow } from './time-window.js';

export function createOperator(step: Step, context: OperatorContext): Operator {
  switch (step.kind) {
    case 'filter':
      return new Filter(step, context);
    case 'project':
      return new Project(step, context);
    case 'window':
      return new TimeWindow(step, context);
    case 'panes':
      return new PaneAggregate(step, context);
    case 'group':
      return new GroupAggregate(step, context);
    case 'net':
      return new Net(step, context);
    case 'rstream':
      return new Rstream(step, context);
    case 'reading-alert':
      return new ReadingAlert(step, context);
    case 'relation-alert':
      return new RelationAlert(step, context);
    case 'silence-alert':
      return new SilenceAlert(step, context);
  }
}
