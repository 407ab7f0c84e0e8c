import { assert } from '../errors.js';
import type { EvaluationContext } from '../expressions/evaluate.js';
import type { AggregateCall } from '../planning/plan.js';
import { offsetOfColumn, TIME } from '../rows.js';
import type { Aggregate } from './aggregate.js';
import { Summary } from './summary.js';

/** A call, and where its result goes among a group's. */
export interface PlacedCall {
  readonly call: AggregateCall;
  readonly place: number;
}

/** Undefined for a quantile. */
export function aggregateOf(
  { name, operands }: AggregateCall,
  { functions, texts }: EvaluationContext,
): Aggregate | undefined {
  return functions.aggregate(name).create?.(
    operands.map(({ type }) => type),
    texts,
  );
}

/** `columnOf` tells where an input column is in the rows that will be added, if those are not the input's own. */
export function summaryOf(
  calls: readonly PlacedCall[],
  context: EvaluationContext,
  columnOf = (index: number): number => index,
): Summary {
  return new Summary(
    calls.map(({ call, place }) => {
      const aggregate = aggregateOf(call, context);
      assert(aggregate !== undefined, 'only an aggregate with a state of fixed size is summarised');
      // COUNT(*) counts the rows' times, which are never NULL.
      const operandOffsets =
        call.operands.length === 0 ? [TIME] : call.operands.map(({ index }) => offsetOfColumn(columnOf(index)));
      return { aggregate, operandOffsets, resultOffset: place };
    }),
  );
}
