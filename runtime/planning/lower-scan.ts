import type { Scan } from '../binding/bound.js';
import { type Lifetime, today } from '../calendar.js';
import { refuse } from '../errors.js';
import type { Expression } from '../expressions/expression.js';
import type { WindowShape } from '../language/syntax.js';
import type { Lowering } from './lowering.js';
import { makePlan, type Plan } from './plan.js';
import type { Readable } from './query.js';
import type { RelationOf } from './relation.js';
import { type Lowered, placed } from './steps.js';

/** Undefined for a window that does not go by time alone. */
export function lifetimeOf(window: WindowShape, lagMs: number): Lifetime | undefined {
  if (window.kind === 'sliding') return { kind: 'sliding', rangeMs: window.rangeMs, delayMs: window.delayMs };
  if (window.kind === 'today') return { kind: 'until-boundary', steps: today(window.zone), delayMs: 0 };
  if (window.kind !== 'stepped') return undefined;
  const { rangeMs, slideMs, zone, delayMs } = window;
  return { kind: 'stepped', steps: { rangeMs, slideMs, zone }, lagMs, delayMs };
}

/** How much earlier a SLIDE counts a stream's rows; undefined if that differs from row to row. */
export function lagOf({ byLag }: Readable): number | undefined {
  if (byLag?.[1] === undefined) return 0;
  return byLag[0] === undefined ? 1 : undefined;
}

export function timeWindow(stream: Plan, lifetime: Lifetime, opens = false): Plan {
  const store = makePlan({ kind: 'store' }, [stream]);
  return makePlan({ kind: 'window', lifetime, opens }, [store], [...stream.names, '#time', '#ordinal']);
}

export function lowerScan(
  { scan, plan, ids }: RelationOf<'scan'>,
  wanted: readonly number[],
  lowering: Lowering,
): Lowered {
  const { input, window, partition, hidden } = scan;
  if (input.kind !== 'stream') return { plan, ids };
  const names = lowering.labels(ids);
  const lagMs = window.kind === 'stepped' ? lagOf(input) : 0;
  if (lagMs === undefined) return { ids, plan: makePlan({ kind: 'union' }, windowsByLag(scan), names) };
  const stream = withLags(scan, plan, lowering);
  const lifetime = lifetimeOf(window, lagMs);
  if (lifetime !== undefined) return { ids, plan: timeWindow(stream.plan, lifetime) };
  if (window.kind === 'rows') {
    return {
      ids,
      plan: makePlan({ kind: 'rows', partition, size: window.size, slide: window.slide }, [stream.plan], names),
    };
  }
  if (window.kind === 'session') {
    const step = { kind: 'session', partition, gapMs: window.gapMs, lingers: lowering.options.lingers } as const;
    lowering.sessions.push(makePlan(step, [stream.plan], names));
    return { ids, plan: lowering.sessions[lowering.sessions.length - 1] };
  }
  return hidden.some(({ id }) => wanted.includes(id))
    ? { ids, plan: makePlan({ kind: 'stamp' }, [stream.plan], names) }
    : stream;
}

/** A merge of rows that a SLIDE made with rows that none did has a window for each sort. */
function windowsByLag({ input, window, lags, span }: Scan): Plan[] {
  if (lags.length > 0) {
    refuse(
      'unsupported',
      span,
      `${input.name} merges stepped results with readings`,
      'use LAG or INCREASE before merging them',
    );
  }
  return (input.byLag ?? []).map((part, lagMs) => timeWindow(part as Plan, lifetimeOf(window, lagMs) as Lifetime));
}

export function withLags({ fields, lags }: Scan, plan: Plan, lowering: Lowering): Lowered {
  const own = fields.map(({ id }) => id);
  const place = (expression: Expression): Expression => placed({ ids: own }, expression);
  return lags.reduce<Lowered>(
    (rows, { field, operand, keys = [], distance, conditions }) => {
      const ids = [...rows.ids, field.id];
      const step = {
        kind: 'lag',
        operand: place(operand),
        keys: keys.map(place),
        distance,
        conditions: conditions.map(place),
      } as const;
      return { ids, plan: makePlan(step, [rows.plan], lowering.labels(ids)) };
    },
    { ids: own, plan },
  );
}
