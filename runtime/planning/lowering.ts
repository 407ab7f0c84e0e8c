import type { Fields } from '../binding/bound.js';
import type { Functions } from '../functions/registry.js';
import type { Plan } from './plan.js';
import type { Relation } from './relation.js';
import type { Lowered } from './steps.js';

/** What a named query asks of its plan. */
export interface Manner {
  /** Left out, the plan has no step at which its readings could be sampled. */
  readonly priority?: number | undefined;
  /** Its stepped aggregate is shared out between gateways, so all that is below it has to be done reading by reading. */
  readonly isSplit?: boolean;
}

export interface LoweringOptions extends Manner {
  /** A one-time question reads rows that are there already, so it has no use for panes. */
  readonly isOnce?: boolean;
  /** Whether a closed session stays in its window until the next closes. */
  readonly lingers: boolean;
}

/** What the lowering of each kind of relation can call on. Wanted ids that a relation does not have are ignored. */
export interface Lowering {
  readonly fields: Fields;
  readonly functions: Functions;
  readonly options: LoweringOptions;
  /** The session windows planned so far. */
  readonly sessions: Plan[];
  /** The wanted columns, and any others that cost nothing. */
  atLeast(relation: Relation, wanted: readonly number[]): Lowered;
  /** No others: for the input of a step that holds its rows. */
  just(relation: Relation, wanted: readonly number[]): Lowered;
  /** These, in this order. */
  exactly(relation: Relation, ids: readonly number[]): Lowered;
  labels(ids: readonly number[]): string[];
}
