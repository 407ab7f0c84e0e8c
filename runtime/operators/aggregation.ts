import { AGGREGATE_FUNCTIONS } from '../aggregates/functions.js';
import { Summary } from '../aggregates/summary.js';
import type { Aggregation } from '../planning/plan.js';
import { offsetOfColumn, TIME } from '../rows.js';
import type { TextPool } from '../state/text-pool.js';

export function summaryOf({ calls }: Aggregation, texts: TextPool): Summary {
  return new Summary(
    calls.map(({ name, operand }) => ({
      aggregate: AGGREGATE_FUNCTIONS[name].create(operand?.type ?? 'TIMESTAMP', texts),
      // COUNT(*) counts the rows' times, which are never NULL.
      operandOffset: operand === undefined ? TIME : offsetOfColumn(operand.index),
    })),
  );
}
