import type { BoundQuery, BoundStatement, Scan } from '../binding/bound.js';
import { isRowWise } from '../binding/bound.js';
import type { Steps } from '../calendar.js';
import { unique } from '../unique.js';
import { lagOf, lifetimeOf } from './lower-scan.js';
import type { Reach } from './query.js';

/** The stepped windows that a statement itself writes. */
export function stepsIn({ scans }: BoundStatement): { steps: Steps; delayMs: number }[] {
  const lifetimes = scans.map(({ window }) => lifetimeOf(window, 0));
  return unique(
    lifetimes.flatMap((found) => (found?.kind === 'stepped' ? { steps: found.steps, delayMs: found.delayMs } : [])),
  );
}

/** Whether a statement only filters, projects and merges streams. */
export function passesThrough({ query, subqueries }: BoundStatement): boolean {
  const passes = (part: BoundQuery): boolean => {
    if (part.kind === 'set')
      return part.operator === 'UNION' && part.keepsCopies && !part.limit && passes(part.left) && passes(part.right);
    if (!isRowWise(part) || part.from.kind === 'join') return false;
    return part.from.kind === 'query'
      ? passes(part.from.query)
      : part.from.input.kind === 'stream' && part.from.window.kind === 'unbounded';
  };
  return subqueries.length === 0 && passes(query);
}

export function reachOf(statement: BoundStatement): Reach {
  const isPassing = passesThrough(statement);
  const scans = statement.scans.filter(({ input }) => input.kind !== 'table');
  const inherits = ({ input }: Scan): boolean => isPassing || input.kind === 'view';
  const own = stepsIn(statement);
  const steps =
    own.length > 0 ? own : unique(scans.map((scan) => (inherits(scan) ? (scan.input.reach.step ?? null) : null)));
  const windows = scans.flatMap((scan) => (inherits(scan) ? scan.input.reach.windows : ownWindow(scan)));
  return { step: (steps.length === 1 && steps[0]) || undefined, windows: unique(windows) };
}

function ownWindow({ window, input }: Scan): Reach['windows'] {
  const lifetime = lifetimeOf(window, 0);
  if (lifetime === undefined) return [];
  const depths = input.reach.windows.map(({ lifetime: inner, extraMs }) => {
    return extraMs + inner.delayMs + (inner.kind === 'sliding' ? inner.rangeMs - 1 : inner.steps.rangeMs);
  });
  // The first row that a roll-up takes in was made one inner step after its window opens.
  const headStartMs = lifetime.kind === 'stepped' && lagOf(input) === 1 ? (input.reach.step?.steps.slideMs ?? 0) : 0;
  return [{ lifetime, extraMs: Math.max(0, ...depths.map((depthMs) => depthMs - headStartMs)) }];
}
