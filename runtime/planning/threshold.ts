/** Recognises "the right row lies beyond the left row", which can be answered without comparing each with each. */
import { canonical, columnsIn, conjunctsOf, type Expression, operandsOf } from '../expressions/expression.js';
import { covers, type Relation } from './relation.js';

export interface Term {
  readonly left: Expression;
  readonly right: Expression;
  readonly isRightGreater: boolean;
}

/**
 * The values compared, most significant first, if the condition is `r.a > l.a` or, with any number of tie-breaks,
 * `r.a > l.a OR (r.a = l.a AND r.b > l.b)`. Each comparison may point either way, and the last may allow equality.
 */
export function thresholdTerms(condition: Expression, left: Relation, right: Relation): Term[] | undefined {
  const termOf = (comparison: Expression, operators: readonly string[]): Term | undefined => {
    if (comparison.kind !== 'operation' || !operators.includes(comparison.operator)) return undefined;
    const isOf = (side: Relation, part: Expression): boolean => columnsIn(part).length > 0 && covers(side, part);
    const [first, second] = comparison.operands;
    const isFirstGreater = comparison.operator.startsWith('>');
    if (isOf(right, first) && isOf(left, second)) return { right: first, left: second, isRightGreater: isFirstGreater };
    if (isOf(left, first) && isOf(right, second))
      return { left: first, right: second, isRightGreater: !isFirstGreater };
    return undefined;
  };
  const last = termOf(condition, ['<', '<=', '>', '>=']);
  if (last !== undefined) return [last];

  const alternatives = operandsOf(condition, 'OR') ?? [];
  for (const [strict, tied] of alternatives.length === 2 ? [alternatives, alternatives.toReversed()] : []) {
    const term = termOf(strict, ['<', '>']);
    const parts = conjunctsOf(tied);
    if (term === undefined || parts.length !== 2) continue;
    const isTie = (part: Expression): boolean => {
      const tie = termOf(part, ['=']);
      return (
        tie !== undefined &&
        canonical(tie.left) === canonical(term.left) &&
        canonical(tie.right) === canonical(term.right)
      );
    };
    const tieBreak = parts.some(isTie) ? thresholdTerms(parts[isTie(parts[0]) ? 1 : 0], left, right) : undefined;
    if (tieBreak !== undefined) return [term, ...tieBreak];
  }
  return undefined;
}
