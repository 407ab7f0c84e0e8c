import type { Encoded } from '../aggregates/aggregate.js';
import type { Consumer } from '../operators/outlet.js';
import type { Pane } from './pane.js';

/** Its key is as the rows have it. */
export type RecentPane = Omit<Pane, 'plan' | 'key' | 'overflow'> & {
  readonly key: Float64Array;
  /** It is the row that an aggregate with no keys gives for no readings. */
  readonly isEmpty: boolean;
  /** If it was sampled: see `Estimator.encodeSampling`. */
  readonly sampling: Encoded | undefined;
};

/**
 * The states behind the rows that a pane aggregate has sent since it last advanced. Rows wait in buffers on their way to a
 * publisher, by which time the states themselves are gone. They are numbered, so that each reader keeps its own place.
 */
export class RecentPanes {
  firstNumber = 0;
  readonly list: RecentPane[] = [];
  /** They are shown the aggregate's input. */
  readonly watchers = new Set<Pick<Consumer, 'push'>>();

  clear(): void {
    this.firstNumber += this.list.length;
    this.list.length = 0;
  }
}
