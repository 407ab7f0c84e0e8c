/** How much memory each step is answerable for, which is more than it holds itself. */
import { isNode, type Node } from '../graph.js';
import { Entries } from '../operators/entries.js';
import type { Operator } from '../operators/operator.js';
import { TimeWindow } from '../operators/time-window.js';
import { isAggregation } from '../planning/plan.js';

/** A step's rows are held again by the steps after it, up to the next that summarises them. */
export class Burdens {
  readonly #readers = new Map<Node, Node[]>();
  readonly #holders = new Map<Node, Node[]>();
  readonly #bursting: readonly { readonly operator: Operator; readonly holders: readonly Node[] }[];

  constructor(nodes: ReadonlySet<Node>) {
    for (const node of nodes) this.#readers.set(node, []);
    for (const node of nodes) for (const input of node.inputs.filter(isNode)) this.#readers.get(input)?.push(node);
    this.#bursting = [...nodes]
      .filter(({ operator }) => operator.burstRows !== undefined)
      .map((node) => ({ operator: node.operator, holders: this.#holdersAfter(node) }));
  }

  /** What would be gained if it had no rows. */
  of(node: Node): number {
    const own = [node, ...this.#holdersAfter(node)].reduce(
      (bytes, { account }) => bytes + account.bytes + account.textBytes,
      0,
    );
    const isReader =
      node.operator instanceof TimeWindow || (node.operator instanceof Entries && node.operator.length > 0);
    const window = isReader ? node : node.plan.folded && windowBeneath(node);
    if (window === undefined) return own;
    const [store] = window.inputs as Node[];
    return own + (window.operator as TimeWindow | Entries).heldBytes + store.account.textBytes;
  }

  /** What steps, and those after them, will need and do not have yet, when they next send all their rows at once. */
  reservedBytes(): number {
    let bytes = 0;
    for (const { operator, holders } of this.#bursting) {
      const rows = operator.burstRows?.() ?? 0;
      bytes += operator.reservedBytes?.() ?? 0;
      if (rows > 0) for (const { account } of holders) bytes += Math.max(0, rows * account.recordBytes - account.bytes);
    }
    return bytes;
  }

  #holdersAfter(node: Node): Node[] {
    let holders = this.#holders.get(node);
    if (holders !== undefined) return holders;
    const readers = (this.#readers.get(node) ?? []).filter(
      ({ plan }) => !['panes', 'folded', 'extremes'].includes(plan.kind),
    );
    const passesOn = ({ plan }: Node): boolean => !isAggregation(plan) && plan.kind !== 'stream';
    holders = [
      ...new Set(readers.flatMap((reader) => [reader, ...(passesOn(reader) ? this.#holdersAfter(reader) : [])])),
    ];
    this.#holders.set(node, holders);
    return holders;
  }
}

/** The window, or its stand-in, whose rows an aggregate takes. */
export function firstBeneath(node: Node, kind: 'window' | 'entries'): Node | undefined {
  const [input] = node.inputs;
  if (!isNode(input) || input.plan.kind === 'store') return undefined;
  return input.plan.kind === kind ? input : firstBeneath(input, kind);
}

function windowBeneath(node: Node): Node | undefined {
  return firstBeneath(node, 'window');
}
