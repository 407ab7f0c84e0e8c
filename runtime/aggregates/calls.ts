import type { EvaluationContext } from '../expressions/evaluate.js';
import type { AggregateFunction } from '../functions/aggregates.js';
import type { Functions } from '../functions/registry.js';
import type { AggregateCall } from '../planning/plan.js';
import { offsetOfColumn, TIME } from '../rows.js';
import { persistOptional } from '../saving/tape.js';
import { Blocks } from '../state/blocks.js';
import type { SynopsisContext } from '../synopses/synopsis.js';
import type { Aggregate } from './aggregate.js';
import { ofEstimates } from './of-estimates.js';
import { Summary, type SummaryPart } from './summary.js';

/** A call, and where its result goes among a group's. */
export interface PlacedCall {
  readonly call: AggregateCall;
  readonly place: number;
}

/** What the aggregates of one operator have in common. */
export type AggregateContext = EvaluationContext & SynopsisContext;

export function aggregateContext(context: EvaluationContext): AggregateContext {
  const precision: SynopsisContext['precision'] = { exactMax: Infinity };
  context.account.parts.add({
    persist(tape) {
      precision.exactMax = tape.number(precision.exactMax);
      precision.binsMax = persistOptional(tape, precision.binsMax);
    },
  });
  return { ...context, blocks: new Blocks(context.account), precision };
}

export function placed(calls: readonly AggregateCall[]): PlacedCall[] {
  return calls.map((call, place) => ({ call, place }));
}

type Named = Pick<AggregateCall, 'name' | 'isDistinct'>;

/** Undefined for a call whose states cannot be merged, as those of most DISTINCT aggregates cannot. */
export function mergeableOf({ name, isDistinct }: Named, functions: Functions): AggregateFunction | undefined {
  const definition = functions.aggregate(name);
  return isDistinct ? definition.distinct : definition;
}

export function takesEstimates({ operands }: AggregateCall, { mayEstimate }: EvaluationContext): boolean {
  return operands.some(({ index }) => mayEstimate?.[index]);
}

export function aggregateOf(call: AggregateCall, definition: AggregateFunction, context: AggregateContext): Aggregate {
  const types = call.operands.map(({ type }) => type);
  const aggregate = definition.create(types, call.constants, context);
  if (!takesEstimates(call, context)) return aggregate;
  const { response = 'unknown' } = definition;
  return ofEstimates(aggregate, types[0] === 'TEXT' && response === 'monotone' ? 'unknown' : response, context);
}

/** COUNT(*) counts the rows' times, which are never NULL. */
export function operandOffsetsOf({ operands }: AggregateCall, columnOf = (index: number): number => index): number[] {
  return operands.length === 0 ? [TIME] : operands.map(({ index }) => offsetOfColumn(columnOf(index)));
}

/**
 * For rows that are distinct already where a call asks for that. `columnOf` tells where an input column is in the rows
 * that will be added, if those are not the input's own.
 */
export function summaryOf(
  calls: readonly PlacedCall[],
  context: AggregateContext,
  columnOf?: (index: number) => number,
): Summary {
  const partOf = ({ call, place }: PlacedCall): SummaryPart => ({
    aggregate: aggregateOf(call, context.functions.aggregate(call.name), context),
    operandOffsets: operandOffsetsOf(call, columnOf),
    resultOffset: place,
  });
  return new Summary(calls.map(partOf));
}
