/** Which of a derived stream's rows a SLIDE made, and so count a millisecond early for a later one. */
import type { Steps } from '../calendar.js';
import { constant, type Expression, operation, test } from '../expressions/expression.js';
import { overPlans, type Plan } from './plan.js';
import type { Readable } from './query.js';
import { filter } from './steps.js';

const NOW: Expression = { kind: 'now', type: 'TIMESTAMP' };

/** For a stream with stepped windows of its own. Rows that it gives between boundaries count by their own instant. */
export function splitAtBoundaries(stream: Plan, boundaries: readonly Steps[]): Readable['byLag'] {
  if (movesOnlyAtBoundaries()(stream.inputs[0])) return [undefined, stream];
  const isBoundary = boundaries.map(isBoundaryOf).reduce((either, next) => test('OR', either, next));
  return [filter(stream, [test('NOT', isBoundary)]), filter(stream, [isBoundary])];
}

function isBoundaryOf({ slideMs, zone }: Steps): Expression {
  if (zone === undefined) return test('=', operation('%', [NOW, constant(slideMs, 'INT')], 'INT'), constant(0, 'INT'));
  const operands = [constant('day', 'TEXT'), NOW, constant(zone, 'TEXT')];
  return test('=', NOW, { kind: 'function', name: 'DATE_TRUNC', operands, type: 'TIMESTAMP' });
}

function movesOnlyAtBoundaries(): (plan: Plan) => boolean {
  return overPlans((plan, of) => {
    switch (plan.kind) {
      case 'rstream':
      case 'panes':
        return true;
      case 'gathered':
        return plan.steps !== undefined;
      case 'window':
        return (
          plan.lifetime.kind !== 'sliding' &&
          plan.lifetime.delayMs === 0 &&
          !plan.opens &&
          (plan.lifetime.kind === 'stepped' || of(plan.inputs[0]))
        );
      case 'group':
        return plan.keys.length > 0 && of(plan.inputs[0]);
      case 'source':
      case 'stream':
      case 'table':
      case 'temporal':
      case 'session':
        return false;
      default:
        return plan.inputs.every(of);
    }
  });
}
