/** Keepers for rows that never leave, or leave in the order that they came. Each change: amortised O(1). */
import type { Estimator } from '../aggregates/estimator.js';
import type { Extreme } from '../aggregates/extreme.js';
import type { Summary } from '../aggregates/summary.js';
import { TwoStacks } from '../aggregates/two-stacks.js';
import { COUNT } from '../rows.js';
import type { Account } from '../state/memory.js';
import { NONE, Slab } from '../state/slab.js';
import { isNull, NULL } from '../values.js';
import type { Keeper } from './keeper.js';

/** One summary. Rows may leave only if its aggregates are reversible. */
export function running(estimator: Estimator): Keeper {
  const { summary } = estimator;
  return {
    width: summary.width,
    create: (groups, slot) => summary.empty(groups, slot),
    change: (groups, slot, rows, at) => summary.addRow(groups, slot, rows, at),
    results: (groups, slot, into, doubts) => estimator.results(groups, slot, into, 0, doubts),
    moveOut(groups, slot, intoSlot) {
      if (intoSlot !== NONE) summary.merge(groups, intoSlot, groups, slot);
      summary.release(groups, slot);
      summary.empty(groups, slot);
    },
  };
}

/** A summary for each row. */
export function queued(summary: Summary, account: Account): Keeper {
  const queues = new TwoStacks(account, summary);
  return {
    width: queues.queueWidth,
    create: (groups, slot) => queues.create(groups, slot),
    change: (groups, slot, rows, at) => queues.change(groups, slot, rows, at),
    results: (groups, slot, into) => summary.results(queues.merged(groups, slot), 0, into, 0),
  };
}

// A candidate, and the list of them in a group's record.
const [VALUE, NUMBER, OLDER, NEWER] = [0, 1, 2, 3];
const [OLDEST, NEWEST, LENGTH, ENTERED, LEFT] = [0, 1, 2, 3, 4];

/** MIN or MAX, from only the values that no later one beats: a monotonic queue, whose oldest is the answer. */
export function undominated(extreme: Extreme, operandOffset: number, place: number, account: Account): Keeper {
  const candidates = new Slab(account, NEWER + 1);
  const drop = (groups: Float64Array, slot: number, end: number, link: number): void => {
    const candidate = groups[slot + end] | 0;
    groups[slot + end] = candidates.data[candidate + link];
    groups[slot + LENGTH]--;
    candidates.release(candidate);
  };
  const add = (groups: Float64Array, slot: number, value: number, number: number): void => {
    while (groups[slot + LENGTH] > 0 && !extreme.beats(candidates.data[groups[slot + NEWEST] + VALUE], value))
      drop(groups, slot, NEWEST, OLDER);
    const candidate = candidates.allocate();
    const { data } = candidates;
    data[candidate + VALUE] = value;
    data[candidate + NUMBER] = number;
    data[candidate + OLDER] = groups[slot + NEWEST];
    if (groups[slot + LENGTH]++ === 0) groups[slot + OLDEST] = candidate;
    else data[groups[slot + NEWEST] + NEWER] = candidate;
    groups[slot + NEWEST] = candidate;
  };
  return {
    width: LEFT + 1,
    change(groups, slot, rows, at) {
      const value = rows[at + operandOffset];
      if (isNull(value)) return;
      if (rows[at + COUNT] > 0) add(groups, slot, value, groups[slot + ENTERED]++);
      else if (candidates.data[groups[slot + OLDEST] + NUMBER] === groups[slot + LEFT]++)
        drop(groups, slot, OLDEST, NEWER);
    },
    results(groups, slot, into) {
      into[place] = groups[slot + LENGTH] === 0 ? NULL : candidates.data[groups[slot + OLDEST] + VALUE];
    },
  };
}
