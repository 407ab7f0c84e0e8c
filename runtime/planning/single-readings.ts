import { type BoundFrom, type BoundQuery, type BoundStatement, isRowWise, type Scan } from '../binding/bound.js';
import { contains, type Expression, has } from '../expressions/expression.js';
import type { Lowerer } from './lower.js';
import { makePlan, type Plan } from './plan.js';
import { QueryPlanner } from './plan-query.js';
import { type Relation, scanned } from './relation.js';

export const ORDERINGS: readonly string[] = ['<', '<=', '>', '>=', 'BETWEEN'];

/** The one stream with no window whose readings a query takes one by one, whatever it looks up for each. */
export function soleStream(query: BoundQuery): Scan | undefined {
  const streamsIn = (from: BoundFrom): (Scan | undefined)[] => {
    if (from.kind === 'scan') return from.input.kind === 'stream' && from.window.kind === 'unbounded' ? [from] : [];
    if (from.kind === 'query') return isRowWise(from.query) ? streamsIn(from.query.from) : [];
    // On the optional side of an outer join, a reading changes other rows, so it cannot be taken singly.
    return [...streamsIn(from.left), ...streamsIn(from.right).map((scan) => (from.keepsLeft ? undefined : scan))];
  };
  const streams = isRowWise(query) ? streamsIn(query.from) : [];
  return streams.length === 1 ? streams[0] : undefined;
}

/** Whether a condition sets NOW against a time of the reading's own, and so can come true long after it arrived. */
export function ages(condition: Expression, { fields }: Scan): boolean {
  const isOwnTime = (part: Expression): boolean =>
    part.kind === 'column' && part.type === 'TIMESTAMP' && fields.some(({ id }) => id === part.index);
  return contains(condition, (part) => {
    const isComparison = part.kind === 'operation' && ORDERINGS.includes(part.operator);
    return isComparison && has('now', part) && contains(part, isOwnTime);
  });
}

/** A declared stream is read ahead of its reorder buffer, unless its readings are set against something that has a time. */
export function asTheyArrive(probe: Scan, { scans }: BoundStatement): Plan {
  const { plan } = probe.input;
  const isAlone = scans.every((scan) => scan === probe || scan.input.plan.streams.length === 0);
  if (plan.kind !== 'source' || probe.lags.length > 0 || !isAlone) return plan;
  return makePlan({ kind: 'source', name: plan.name, key: plan.key, order: 'arrival' }, [], plan.names);
}

/** Plans a statement in which one stream's readings are probes. */
export function planProbing(
  statement: BoundStatement,
  lowerer: Lowerer,
  probe: Scan | undefined,
  plan = probe?.input.plan,
): Relation {
  const scan = (found: Scan): Relation => (found === probe ? scanned(found, plan, true) : scanned(found));
  return new QueryPlanner(statement, lowerer, scan).plan(statement.query);
}
