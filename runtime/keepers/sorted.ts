/** Keepers for rows that leave in any order. They hold each group's distinct operands in a tree: O(log n) a change. */
import { type PlacedCall, summaryOf } from '../aggregates/calls.js';
import type { EvaluationContext } from '../expressions/evaluate.js';
import { COUNT, HEADER_WIDTH } from '../rows.js';
import { copyValues } from '../state/memory.js';
import { rowOrder } from '../state/row-order.js';
import { NONE } from '../state/slab.js';
import { SortedBags } from '../state/sorted-bags.js';
import { finiteOrNull, isNull, NULL } from '../values.js';
import type { Keeper } from './keeper.js';

/** Bags of just some columns of the input, sorted by those in turn. */
function bagsOf(
  columns: readonly number[],
  isDistinct: boolean,
  cacheWidth: number,
  { account, texts }: EvaluationContext,
) {
  const width = columns.length;
  const bags = new SortedBags(account, { width, order: rowOrder([], texts, width), isDistinct, cacheWidth });
  const row = account.floats(HEADER_WIDTH + width);
  const change: Keeper['change'] = (groups, slot, rows, at) => {
    for (let index = 0; index < width; index++) row[HEADER_WIDTH + index] = rows[at + HEADER_WIDTH + columns[index]];
    bags.change(groups, slot, row, 0, rows[at + COUNT]);
  };
  return { bags, change };
}

/** Calls that share an order and are all DISTINCT or all not. Each node caches the summary of its subtree. */
export function summarised(calls: readonly PlacedCall[], context: EvaluationContext): Keeper {
  const { order, isDistinct } = calls[0].call;
  const columns = [...new Set([...order, ...calls.flatMap(({ call }) => call.operands.map(({ index }) => index))])];
  const summary = summaryOf(calls, context, (index) => columns.indexOf(index));
  const { bags, change } = bagsOf(columns, isDistinct, 1 + summary.width, context);
  const nothing = context.account.floats(summary.width);
  summary.empty(nothing, 0);

  /** Brings a subtree's summary up to date, and returns where it is. */
  const summarise = (node: number): number => {
    const { data } = bags;
    const state = node + bags.cacheAt + 1;
    if (data[node + bags.cacheAt] === 1) return state;
    if (bags.left(node) === NONE) summary.empty(data, state);
    else copyValues(data, state, data, summarise(bags.left(node)), summary.width);
    summary.addRow(data, state, data, node);
    if (bags.right(node) !== NONE) summary.merge(data, state, data, summarise(bags.right(node)));
    data[node + bags.cacheAt] = 1;
    return state;
  };
  return {
    width: 1,
    change,
    results(groups, slot, into) {
      const root = bags.root(groups, slot);
      if (root === NONE) summary.results(nothing, 0, into, 0);
      else summary.results(bags.data, summarise(root), into, 0);
    },
  };
}

/** Exact quantiles of one operand, interpolated between the two values on either side. */
export function quantiles(calls: readonly PlacedCall[], context: EvaluationContext): Keeper {
  const { operands, isDistinct } = calls[0].call;
  const { bags, change } = bagsOf([operands[0].index], isDistinct, 0, context);
  const quantile = (root: number, fraction: number): number => {
    const position = fraction * (bags.size(root) - 1);
    const [below, above] = [Math.floor(position), Math.ceil(position)].map(
      (rank) => bags.data[bags.at(root, rank) + HEADER_WIDTH],
    );
    return finiteOrNull(below + (above - below) * (position - Math.floor(position)));
  };
  return {
    width: 1,
    change(groups, slot, rows, at) {
      if (!isNull(rows[at + HEADER_WIDTH + operands[0].index])) change(groups, slot, rows, at);
    },
    results(groups, slot, into) {
      const root = bags.root(groups, slot);
      for (const { call, place } of calls) into[place] = root === NONE ? NULL : quantile(root, call.fraction ?? 0.5);
    },
  };
}
