/** All that can be done about a shortage of memory, in the order in which it is tried. */
import { type Graph, type Node, rankOf } from '../graph.js';
import type { Inputs } from '../input/inputs.js';
import { Store } from '../operators/store.js';
import type { Plan } from '../planning/plan.js';
import { type Budget, NOTABLE_SHARE } from '../state/memory.js';
import type { Burdens } from './burdens.js';
import type { Folds } from './folds.js';

export interface Remedy {
  /** The memory that it bears on. */
  readonly bytes: number;
  /** The step that it is applied to, if any. */
  readonly node?: Node;
  /** Lower goes first, place by place. */
  readonly order: readonly number[];
  /** It loses all of a query's state, so it waits until memory has really run out. */
  readonly isLastResort?: boolean;
  /** Returns false if there turned out to be nothing to give. */
  apply(): boolean;
}

export interface RemedyContext {
  readonly budget: Budget;
  readonly graph: Graph;
  readonly inputs: Inputs;
  readonly burdens: Burdens;
  readonly folds: Folds;
  /** Stops or restarts the queries that depend on a node. Returns false if none does. */
  giveUp(node: Node): boolean;
}

// Who pays.
const [NOBODY, QUERIES, QUERIES_FOR_GOOD, ALERTS, ALERTS_FOR_GOOD] = [0, 1, 2, 3, 4];
// How much it costs them.
const [BOUNDS, KEYS, ROWS] = [0, 1, 2];

const HOLDS_ROWS: readonly Plan['kind'][] = ['window', 'entries', 'rows', 'session', 'join', 'attach', 'editions'];
/** Input that waits for other input may take this share of the budget before it is hurried. */
const WAITING_SHARE = 1 / 4;

/** Lowest priority first. One that bears on little memory is passed over, since it would cost accuracy and save nothing. */
export function listRemedies(context: RemedyContext): Remedy[] {
  const all = [
    ...forInputs(context),
    ...[...context.graph.nodes].flatMap((node) => forNode(node, context).map((remedy) => ({ ...remedy, node }))),
  ];
  const worthBytes = Math.min(context.budget.bytesMax * NOTABLE_SHARE, Math.max(...all.map(({ bytes }) => bytes)) / 4);
  const isWorthIt = ({ bytes }: Remedy): number => Number(bytes >= worthBytes);
  return all.sort(
    (left, right) =>
      isWorthIt(right) - isWorthIt(left) ||
      left.order.reduce((sofar, place, index) => sofar || place - (right.order[index] ?? 0) || 0, 0) ||
      right.bytes - left.bytes,
  );
}

function whenWaiting(bytes: number, { bytesMax }: Budget): number[] {
  return [bytes > WAITING_SHARE * bytesMax ? NOBODY : ALERTS, -Infinity];
}

function forInputs({ inputs, budget }: RemedyContext): Remedy[] {
  return inputs.sources.map((source) => ({
    bytes: source.account.bytes + source.account.textBytes,
    order: whenWaiting(source.account.bytes + source.account.textBytes, budget),
    apply: () => source.relieve(),
  }));
}

function forNode(node: Node, context: RemedyContext): Remedy[] {
  const { budget, burdens, folds, inputs } = context;
  const { plan, operator, account, edgeAccount } = node;
  const { isAlert, isExact, priority } = rankOf(node.owners);
  if (operator instanceof Store)
    return [
      {
        bytes: (account.bytes + account.textBytes) * (operator.retainedLength / Math.max(1, operator.length)),
        order: [NOBODY],
        apply: () => operator.relieve(),
      },
    ];
  const bytes = burdens.of(node);
  const payer = isAlert ? ALERTS : QUERIES;
  const remedies: Remedy[] = [
    {
      bytes,
      order: [isAlert ? ALERTS_FOR_GOOD : QUERIES_FOR_GOOD, priority, Number(isExact)],
      isLastResort: true,
      apply: () => context.giveUp(node),
    },
  ];
  if (plan.inputs.length > 1)
    remedies.push({
      bytes: edgeAccount.bytes,
      order: whenWaiting(edgeAccount.bytes, budget),
      apply: () => inputs.level(plan.streams),
    });
  if (isExact || standsForPanes(plan)) return remedies;
  if (folds.canFold(node))
    return [...remedies, { bytes, order: [payer, priority, BOUNDS], apply: () => fold(node, folds) }];
  return [
    ...remedies,
    {
      bytes,
      order: [payer, priority, HOLDS_ROWS.includes(plan.kind) ? ROWS : KEYS],
      apply: () => operator.relieve(!isAlert),
    },
  ];
}

/** Such a window holds one result for each key, which is better dealt with where the keys are. */
function standsForPanes(plan: Plan): boolean {
  return plan.kind === 'window' && plan.inputs[0].inputs[0].kind === 'panes';
}

function fold(node: Node, folds: Folds): true {
  folds.fold(node);
  return true;
}
