/** Works out which steps of a new query are to be run over history before it starts, and from when. */
import type { Feed } from '../graph.js';
import type { Store } from '../operators/store.js';
import { readableOf } from '../planning/catalog.js';
import { memoryMsOf } from '../planning/memory-span.js';
import { hasStep, holdsItsRows, overPlans, type Plan } from '../planning/plan.js';
import type { Workings } from '../run.js';
import { unique } from '../unique.js';
import type { KeptStream } from './keeper.js';
import type { Retention } from './retention.js';

/** A step that goes by the last few readings, and not by time, is given about so many. */
const FEW_READINGS = 100_000;
/** Steps that give a result for each reading take several times as long as panes do, and are given no more than this. */
const UNSTEPPED_READINGS_MAX = 2_000_000;
/** These remember, and what they gave in the past is of no use to a reader that starts now. */
const PASSING: readonly Plan['kind'][] = ['panes', 'lag', 'join', 'tally'];

/** A stream that is running. The new steps read a stand-in for it until they have caught up. */
export interface Splice {
  readonly plan: Plan;
  readonly live: Feed;
  readonly throughMs: number;
  /** With none, its past is worked out again from that of the streams which it reads. */
  readonly kept: KeptStream | undefined;
}

export interface WarmPlan {
  /** The topmost of those steps. The rest of the query joins them as it would any that were running. */
  readonly roots: readonly Plan[];
  readonly splices: readonly Splice[];
  /** The first instant that is not complete. */
  readonly nowMs: number;
  /** An alert joins so long before the present that a hold which has lasted ends now, and none ends earlier. */
  readonly joinMs: number;
  readonly fromMs: number;
  /** Earlier readings count as of `fromMs`. That is how a silence alert learns of keys that have long been silent. */
  readonly readFromMs: number;
}

export interface WarmLimits {
  readonly readingsMax: number;
  /** False for an alert that takes over another's keys, and their timers with them. */
  readonly mayBackdate: boolean;
}

/** Undefined where history has nothing to give. */
export function planWarmUp(
  top: Plan,
  limits: WarmLimits,
  engine: Workings,
  retention: Retention,
): WarmPlan | undefined {
  const { graph, inputs } = engine;
  const spliceOf = overPlans<Splice | undefined>((plan) => {
    const ordered = plan.kind === 'source' ? readableOf(inputs.source(plan.name).schema).plan : plan;
    const feedOf = (step: Plan) => (step.kind === 'stream' ? graph.running(step) : engine.feedOf(step));
    const throughMs = plan.kind === 'table' ? undefined : feedOf(ordered)?.outlet.throughMs;
    if (throughMs === undefined) return undefined;
    return { plan, live: feedOf(plan) as Feed, throughMs, kept: retention.survey(ordered, throughMs) };
  });
  const hasPast = overPlans<boolean>(
    (plan, of) => spliceOf(plan)?.kept !== undefined || (plan.kind !== 'source' && plan.inputs.every(of)),
  );
  const isShared = (plan: Plan): boolean =>
    (holdsItsRows(plan) || plan.kind === 'panes') && graph.running(plan) !== undefined;
  const isHeld = (plan: Plan): boolean => {
    const store = plan.kind === 'window' ? graph.running(plan.inputs[0]) : undefined;
    return (
      store !== undefined && (store.operator as Store).heldSinceMs <= (store.outlet.throughMs ?? 0) - memoryMsOf(plan)
    );
  };
  const isFresh = overPlans<boolean>((plan, of) => {
    if (plan.streams.length === 0 || spliceOf(plan) !== undefined || plan.kind === 'source') return hasPast(plan);
    return !isShared(plan) && !isHeld(plan) && plan.inputs.every(of);
  });
  const rootsOf = overPlans<Plan[]>((plan, of) => {
    if (plan.streams.length === 0 || spliceOf(plan) !== undefined || isShared(plan)) return [];
    const remembers = holdsItsRows(plan) || (PASSING.includes(plan.kind) && plan.discipline === 'append-only');
    return remembers && isFresh(plan) ? [plan] : distinct(plan.inputs.flatMap(of));
  });
  const splicesOf = overPlans<Plan[]>((plan, of) => {
    const splice = spliceOf(plan);
    return distinct([...(splice ? [plan] : []), ...(splice?.kept ? [] : plan.inputs.flatMap(of))]);
  });

  if (graph.running(top) !== undefined) return undefined;
  const roots = rootsOf(top);
  const holdMs = limits.mayBackdate && isFresh(top) ? holdMsOf(top) : 0;
  const splices = distinct((holdMs > 0 ? [top] : roots).flatMap(splicesOf)).map((plan) => spliceOf(plan) as Splice);
  const kepts = splices.flatMap(({ kept }) => kept ?? []);
  if (kepts.length === 0) return undefined;

  const nowMs = Math.min(...splices.map(({ throughMs }) => throughMs)) + 1;
  const sinceLast = (count: number): number =>
    Math.max(...kepts.flatMap((kept) => [kept.heldSinceMs, kept.sinceLast(Math.min(count, limits.readingsMax))]));
  const spanMsOf = overPlans<number>((plan, of) => {
    if (spliceOf(plan)?.kept !== undefined) return 0;
    const goesByFew = plan.kind === 'lag' || (plan.kind !== 'group' && memoryMsOf(plan) === Infinity);
    return (
      (goesByFew ? Math.max(0, nowMs - sinceLast(FEW_READINGS)) : memoryMsOf(plan)) +
      Math.max(0, ...plan.inputs.map(of))
    );
  });
  const fromMs = Math.max(
    sinceLast(roots.every((root) => hasStep(root, 'panes')) ? Infinity : UNSTEPPED_READINGS_MAX),
    nowMs - holdMs - Math.max(...(holdMs > 0 ? [top] : roots).map(spanMsOf)),
  );
  const learnsKeys = top.kind === 'silence-alert' && roots.length === 0 && splices.every(({ kept }) => kept);
  const readFromMs = learnsKeys ? Math.min(fromMs, sinceLast(FEW_READINGS)) : fromMs;
  return fromMs > nowMs
    ? undefined
    : { roots, splices, nowMs, joinMs: Math.max(fromMs, nowMs - holdMs), fromMs, readFromMs };
}

function holdMsOf(plan: Plan): number {
  return plan.kind === 'silence-alert' ? plan.silentMs : 'holdMs' in plan ? plan.holdMs : 0;
}

function distinct(plans: readonly Plan[]): Plan[] {
  return unique(plans, ({ fingerprint }) => fingerprint);
}
