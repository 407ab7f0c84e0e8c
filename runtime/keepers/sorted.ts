/** Keepers for rows that leave in any order. They hold each group's distinct operands in a tree: O(log n) a change. */
import { type AggregateContext, type PlacedCall, summaryOf } from '../aggregates/calls.js';
import { exactly, OVERFLOW } from '../estimates/estimate.js';
import { COUNT, HEADER_WIDTH } from '../rows.js';
import { copyValues } from '../state/memory.js';
import { rowOrder } from '../state/row-order.js';
import { NONE } from '../state/slab.js';
import { SortedBags } from '../state/sorted-bags.js';
import { finiteOrNull, isNull, NULL } from '../values.js';
import type { Keeper } from './keeper.js';

export interface SortedKeeper extends Keeper {
  readonly bags: SortedBags;
  /** Empties a group's tree, and hands over each of its rows, laid out as those of the input are. */
  drain(groups: Float64Array, slot: number, take: (rows: Float64Array, at: number) => void): void;
}

/** Bags of just some columns of the input, sorted by those in turn. */
function bagsOf(columns: readonly number[], isDistinct: boolean, cacheWidth: number, context: AggregateContext) {
  const { account } = context;
  const width = columns.length;
  const bags = new SortedBags(account, { width, order: rowOrder([], context, width), isDistinct, cacheWidth });
  const row = account.floats(HEADER_WIDTH + width);
  const drained = account.floats(HEADER_WIDTH + Math.max(0, ...columns) + 1);
  const change: Keeper['change'] = (groups, slot, rows, at) => {
    for (let index = 0; index < width; index++) row[HEADER_WIDTH + index] = rows[at + HEADER_WIDTH + columns[index]];
    bags.change(groups, slot, row, 0, rows[at + COUNT]);
  };
  const drain: SortedKeeper['drain'] = (groups, slot, take) =>
    bags.drain(groups, slot, row, () => {
      drained[COUNT] = row[COUNT];
      for (let index = 0; index < width; index++) drained[HEADER_WIDTH + columns[index]] = row[HEADER_WIDTH + index];
      take(drained, 0);
    });
  const moveOut: Keeper['moveOut'] = (groups, slot, intoSlot) =>
    drain(groups, slot, (rows, at) => intoSlot !== NONE && change(groups, intoSlot, rows, at));
  return { width: 1, bags, change, drain, moveOut };
}

function columnsOf(calls: readonly PlacedCall[]): number[] {
  return [
    ...new Set([...calls[0].call.order, ...calls.flatMap(({ call }) => call.operands.map(({ index }) => index))]),
  ];
}

/** Calls that share an order and are all DISTINCT or all not. Each node caches the summary of its subtree. */
export function summarised(calls: readonly PlacedCall[], context: AggregateContext): SortedKeeper {
  const columns = columnsOf(calls);
  const summary = summaryOf(calls, context, (index) => columns.indexOf(index));
  const keeper = bagsOf(columns, calls[0].call.isDistinct, 1 + summary.width, context);
  const { bags } = keeper;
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
    ...keeper,
    results(groups, slot, into) {
      const root = bags.root(groups, slot);
      if (root === NONE) summary.results(nothing, 0, into, 0);
      else summary.results(bags.data, summarise(root), into, 0);
    },
  };
}

/** For synopses, which cannot be cached in a tree or have a row taken out. Each result costs O(n). */
export function rescanned(calls: readonly PlacedCall[], context: AggregateContext): SortedKeeper {
  const columns = columnsOf(calls);
  const summary = summaryOf(calls, context, (index) => columns.indexOf(index));
  const keeper = bagsOf(columns, calls[0].call.isDistinct, 0, context);
  const { bags } = keeper;
  const state = context.account.floats(summary.width);
  return {
    ...keeper,
    results(groups, slot, into) {
      summary.empty(state, 0);
      bags.forRanks(bags.root(groups, slot), 0, Infinity, (node) => summary.addRow(state, 0, bags.data, node));
      summary.results(state, 0, into, 0);
      summary.release(state, 0);
    },
  };
}

/** Exact quantiles of one operand, interpolated between the two values on either side. */
export function quantiles(calls: readonly PlacedCall[], context: AggregateContext): SortedKeeper {
  const { estimates } = context;
  const { operands, isDistinct } = calls[0].call;
  const keeper = bagsOf([operands[0].index], isDistinct, 0, context);
  const { bags } = keeper;
  // After the tree come the number of estimates in it, and their methods.
  const [ESTIMATES, METHODS] = [1, 2];
  const quantile = (root: number, fraction: number): number => {
    const position = fraction * (bags.size(root) - 1);
    const [below, above] = [Math.floor(position), Math.ceil(position)].map((rank) =>
      estimates.point(bags.data[bags.at(root, rank) + HEADER_WIDTH]),
    );
    return finiteOrNull(below + (above - below) * (position - Math.floor(position)));
  };
  const change: Keeper['change'] = (groups, slot, rows, at) => {
    const value = rows[at + HEADER_WIDTH + operands[0].index];
    if (isNull(value) || value === OVERFLOW) return;
    keeper.change(groups, slot, rows, at);
    if (value < OVERFLOW) return;
    groups[slot + ESTIMATES] += rows[at + COUNT];
    groups[slot + METHODS] |= estimates.open(value).methods;
  };
  return {
    ...keeper,
    width: METHODS + 1,
    change,
    moveOut(groups, slot, intoSlot) {
      keeper.drain(groups, slot, (rows, at) => intoSlot !== NONE && change(groups, intoSlot, rows, at));
      groups[slot + ESTIMATES] = 0;
    },
    results(groups, slot, into) {
      const root = bags.root(groups, slot);
      for (const { call, place } of calls) {
        into[place] = root === NONE ? NULL : quantile(root, call.constants[0] ?? 0.5);
        if (groups[slot + ESTIMATES] > 0)
          into[place] = estimates.wrap({
            ...exactly(into[place]),
            low: -Infinity,
            high: Infinity,
            methods: groups[slot + METHODS],
          });
      }
    },
  };
}

/** For rows that never leave: exact until its operator lowers its precision, and synopses from then on. */
export function condensable(exact: SortedKeeper, synopses: Keeper, { precision }: AggregateContext): Keeper {
  const offset = exact.width;
  const isExact = (): boolean => precision.exactMax === Infinity;
  return {
    width: offset + synopses.width,
    create: (groups, slot) => synopses.create?.(groups, slot + offset),
    change: (groups, slot, rows, at) =>
      isExact() ? exact.change(groups, slot, rows, at) : synopses.change(groups, slot + offset, rows, at),
    results: (groups, slot, into, doubts) =>
      isExact() ? exact.results(groups, slot, into, doubts) : synopses.results(groups, slot + offset, into, doubts),
    moveOut(groups, slot, intoSlot) {
      exact.moveOut?.(groups, slot, intoSlot);
      synopses.moveOut?.(groups, slot + offset, intoSlot === NONE ? NONE : intoSlot + offset);
    },
    exactValues: () => exact.bags.nodeCount,
    condense: (groups, slot) =>
      exact.drain(groups, slot, (rows, at) => synopses.change(groups, slot + offset, rows, at)),
  };
}
