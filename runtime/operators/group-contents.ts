import type { Summary } from '../aggregates/summary.js';
import { TwoStacks } from '../aggregates/two-stacks.js';
import { COUNT } from '../rows.js';
import type { Account } from '../state/memory.js';

/** What a group must keep of its rows to give their summary. It starts at `slot`, within the group's record. */
export interface GroupContents {
  readonly width: number;
  create(groups: Float64Array, slot: number): void;
  change(groups: Float64Array, slot: number, rows: Float64Array, at: number): void;
  results(groups: Float64Array, slot: number, into: Float64Array, intoAt: number): void;
}

/** For rows that never leave: one summary. */
export function runningContents(summary: Summary): GroupContents {
  return {
    width: summary.width,
    create: (groups, slot) => summary.empty(groups, slot),
    change: (groups, slot, rows, at) => summary.addRow(groups, slot, rows, at),
    results: (groups, slot, into, intoAt) => summary.results(groups, slot, into, intoAt),
  };
}

/** For rows that leave in the order that they came: a queue with one summary for each. */
export function queuedContents(summary: Summary, account: Account): GroupContents {
  const queues = new TwoStacks(account, summary);
  const single = account.floats(summary.width);
  return {
    width: queues.queueWidth,
    create: (groups, slot) => queues.create(groups, slot),
    change(groups, slot, rows, at) {
      if (rows[at + COUNT] < 0) {
        queues.dropOldest(groups, slot);
        return;
      }
      summary.empty(single, 0);
      summary.addRow(single, 0, rows, at);
      queues.push(groups, slot, single, 0, 0);
    },
    results: (groups, slot, into, intoAt) => summary.results(queues.merged(groups, slot), 0, into, intoAt),
  };
}
