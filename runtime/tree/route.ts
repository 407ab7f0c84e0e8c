/** How a query's work is shared between a gateway and those above it. */
import type { Steps } from '../calendar.js';
import type { Plan, PlanOf } from '../planning/plan.js';
import type { Column } from '../values.js';

/** A gateway's part in a tree. Queries go by their folded names. */
export interface Placement {
  /** Those that it sends to a parent. The alerts that depend on them do not run here. */
  readonly sent: readonly string[];
  /** At the root, those whose readers see the whole tree's rows. */
  readonly gathered: readonly string[];
  /** Stepped aggregates whose states `onWindow` is to have even if they are neither. That changes no query's plan. */
  readonly reported?: readonly string[] | undefined;
  /** The streams that have an input here; left out, all do. An alert that reads only others does not run here. */
  readonly fed?: readonly string[] | undefined;
  /** How long forwarded rows may take to reach the root. */
  readonly waitMs: number;
}

export const ALONE: Placement = { sent: [], gathered: [], waitMs: 0 };

interface Named {
  readonly name: string;
  /** Equal on two gateways only if what they send can be put together. */
  readonly fingerprint: string;
  /** The most by which its streams may be late. */
  readonly latenessMs: number;
}

/** A stepped aggregate: each gateway sends its groups' states, and the root makes the results. */
export interface PartialsRoute extends Named {
  readonly kind: 'partials';
  /** The aggregate over this gateway's own readings. */
  readonly panes: PlanOf<'panes'>;
  readonly steps: Steps;
  /** The query is EXACT, so its values travel whole, however many, and must never be condensed into a synopsis. */
  readonly isExact: boolean;
  /** The types of its keys. */
  readonly keys: readonly Column[];
}

/** A stream whose `rows` each come of one reading, or a `view` whose rows each come of one gateway. The root pools them. */
export interface ForwardRoute extends Named {
  readonly kind: 'rows' | 'view';
  readonly columns: readonly Column[];
  /** What makes this gateway's own rows. */
  readonly plan: Plan;
}

export type Route = PartialsRoute | ForwardRoute;

/** What a gateway runs to make what it sends. */
export function ownPlanOf(route: Route): Plan {
  return route.kind === 'partials' ? route.panes : route.plan;
}
