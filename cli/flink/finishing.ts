/** What a query does above its aggregate: HAVING and the SELECT list. */
import { refuse, type Span } from '../../runtime/errors.js';
import type { Plan } from '../../runtime/planning/plan.js';
import type { Query } from '../../runtime/planning/query.js';
import { type Scope, type Term, translate } from './expressions.js';

/** These only hold each window's rows until the next, and give them again in order. */
const PASSING: readonly Plan['kind'][] = ['stream', 'rstream', 'window', 'store'];
const CLAUSES: Partial<Record<Plan['kind'], string>> = {
  top: 'LIMIT',
  fill: 'FILL',
  tally: 'DISTINCT',
  net: 'ISTREAM or DSTREAM',
  temporal: 'NOW beside ORDER BY or DELAY',
};

export interface Finishing {
  readonly columns: readonly Term[];
  readonly conditions: readonly string[];
}

/** `merged` are the keys and the results of the query's aggregate. */
export function finishingOf(query: Query, merged: readonly Term[], span: Span): Finishing {
  const conditions: string[] = [];
  const now = query.reach.step?.delayMs === 0 ? 'CAST(weir_end AS DOUBLE)' : undefined;
  const columnsOf = (plan: Plan): readonly Term[] => {
    if (plan.kind === 'panes') return merged;
    const scopeBelow = (): Scope => ({ query: query.name, span, columns: columnsOf(plan.inputs[0]), now });
    if (PASSING.includes(plan.kind)) return scopeBelow().columns;
    if (plan.kind === 'filter') {
      const scope = scopeBelow();
      conditions.push(...plan.conditions.map((condition) => translate(condition, scope, 'BOOLEAN')));
      return scope.columns;
    }
    if (plan.kind === 'project') {
      const scope = scopeBelow();
      return plan.expressions.map((expression) => ({ sql: translate(expression, scope), type: expression.type }));
    }
    const clause = CLAUSES[plan.kind] ?? 'a join or a further aggregate above its own';
    const hint = 'export a query without it, and do that in Flink, over the view that is written';
    return refuse('not-for-flink', span, `${query.name} cannot be exported: it has ${clause}`, hint);
  };
  return { columns: columnsOf(query.plan), conditions };
}
