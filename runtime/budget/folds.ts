import type { Graph, Node, Owner } from '../graph.js';
import type { Entries } from '../operators/entries.js';
import type { Store } from '../operators/store.js';
import type { TimeWindow } from '../operators/time-window.js';
import type { Plan, PlanOf } from '../planning/plan.js';
import type { Persistent } from '../saving/tape.js';
import type { KeyRoster } from '../state/key-roster.js';
import { MARKS } from '../state/memory.js';
import { firstBeneath } from './burdens.js';

/** How much of a folded aggregate's memory can be had by making its panes coarser. */
const SHRINKABLE_SHARE = 3 / 4;

interface Fold {
  /** What the exact plan took for each group, and for each row in its window besides the store. */
  groupBytes: number;
  rowBytes: number;
  /** A window that nobody reads, which has the store fill up again, and when it will have. */
  refill?: { readonly owner: Owner; readonly window: Node; readonly fullAtMs: number } | undefined;
}

/** Swaps aggregates over sliding windows for their folded plans, and back once their rows fit again. */
export class Folds {
  readonly #folds = new Map<Node, Fold>();
  readonly #graph: Graph;

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  has(node: Node): boolean {
    return this.#folds.has(node);
  }

  /** What is known of a node that is folded, or is about to be loaded as such. */
  of(node: Node): Persistent {
    const fold = this.#folds.get(node) ?? { groupBytes: 0, rowBytes: 0 };
    this.#folds.set(node, fold);
    return {
      persist(tape) {
        fold.groupBytes = tape.number(fold.groupBytes);
        fold.rowBytes = tape.number(fold.rowBytes);
      },
    };
  }

  canFold(node: Node): boolean {
    return node.plan.folded !== undefined && !this.has(node) && node.outlet.throughMs !== undefined;
  }

  fold(node: Node): void {
    const { operator, lapses } = firstBeneath(node, 'window') as Node;
    const { data, recordBytes } = (node.operator.roster as KeyRoster).records;
    const rowBytes = (node.account.bytes - data.byteLength) / Math.max(1, (operator as TimeWindow).length);
    this.#folds.set(node, { groupBytes: recordBytes, rowBytes });
    node.lapses.mergedUntilMs = -Infinity;
    this.#graph.replace(node, node.plan.folded as Plan);
    const entries = firstBeneath(node, 'entries') as Node;
    const { delayMs } = entries.plan as PlanOf<'entries'>;
    entries.lapses.droppedUntilMs = Math.min(lapses.droppedUntilMs, (node.outlet.throughMs as number) + delayMs);
  }

  /** Gives up the rows that were being gathered for a way back. Returns whether there were any. */
  cancelRefills(): boolean {
    const refilling = [...this.#folds.values()].filter(({ refill }) => refill !== undefined);
    for (const fold of refilling) this.#endRefill(fold);
    return refilling.length > 0;
  }

  /** Forgets the nodes that have gone. */
  prune(): void {
    for (const [node, fold] of this.#folds) {
      if (this.#graph.nodes.has(node)) continue;
      this.#endRefill(fold);
      this.#folds.delete(node);
    }
  }

  /**
   * Takes the next step back to exact, if that would fit with a margin. For a while both plans' state is
   * needed, so the panes may have to be made coarser first. Returns the bytes that it has spoken for.
   */
  recover(node: Node, roomBytes: number, rowsAllowed: (window: Plan) => number): number {
    const fold = this.#folds.get(node) as Fold;
    const nowMs = node.outlet.throughMs as number;
    const entries = firstBeneath(node, 'entries') as Node;
    const store = (entries.inputs[0] as Node).operator as Store;
    const rows = (entries.operator as Entries).recent.at(nowMs);
    const window = windowIn(node.plan);
    const heldRows = fold.refill === undefined ? 0 : (fold.refill.window.operator as TimeWindow).length;
    const groups = (node.operator.roster as KeyRoster).records.size;
    const neededBytes = groups * fold.groupBytes + rows * fold.rowBytes + Math.max(0, rows - heldRows) * store.rowBytes;
    const fits = neededBytes <= (MARKS.calm / MARKS.easy) * (roomBytes + SHRINKABLE_SHARE * node.account.bytes);
    if (!fits || Math.max(rows, heldRows) > rowsAllowed(window)) {
      this.#endRefill(fold);
      return 0;
    }
    if (neededBytes > roomBytes) {
      node.operator.relieve(false);
      node.account.trim();
    } else if (fold.refill === undefined) {
      const owner = { plan: window };
      const { rangeMs, delayMs } = entries.plan as PlanOf<'entries'>;
      fold.refill = { owner, window: this.#graph.add(owner) as Node, fullAtMs: nowMs + rangeMs + delayMs };
    } else if (nowMs >= Math.max(fold.refill.fullAtMs, fold.refill.window.lapses.droppedUntilMs)) {
      this.#folds.delete(node);
      Object.assign(node.lapses, { isBlurred: false, isCondensed: false });
      this.#graph.replace(node, node.plan);
      this.#endRefill(fold);
    }
    return Math.max(1, neededBytes);
  }

  #endRefill(fold: Fold): void {
    if (fold.refill !== undefined) this.#graph.remove(fold.refill.owner);
    fold.refill = undefined;
  }
}

function windowIn(plan: Plan): Plan {
  return plan.kind === 'window' ? plan : windowIn(plan.inputs[0]);
}
