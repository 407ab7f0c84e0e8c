/** How much memory each step is answerable for, which is more than it holds itself. */
import { isNode, type Node } from '../graph.js';
import { Entries } from '../operators/entries.js';
import { TimeWindow } from '../operators/time-window.js';
import { isAggregation } from '../planning/plan.js';

/** A step's rows are held again by the steps after it, up to the next that summarises them. */
export class Burdens {
  readonly #readers = new Map<Node, Node[]>();
  readonly #holders = new Map<Node, Node[]>();

  constructor(nodes: ReadonlySet<Node>) {
    for (const node of nodes) this.#readers.set(node, []);
    for (const node of nodes) for (const input of node.inputs.filter(isNode)) this.#readers.get(input)?.push(node);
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

  /** What it, and the steps after it, will need and do not have yet, when it next sends all its rows at once. */
  reservedFor(node: Node): number {
    const rows = node.operator.burstRows();
    let bytes = node.operator.reservedBytes();
    if (rows === 0) return bytes;
    for (const { account } of this.#holdersAfter(node))
      bytes += Math.max(0, rows * account.recordBytes - account.bytes);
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
