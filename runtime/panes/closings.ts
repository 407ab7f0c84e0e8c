import type { Graph, Node } from '../graph.js';
import { SLICE_ROWS_MAX, type Source } from '../input/source.js';
import type { OnFault } from '../operators/outlet.js';
import { PaneAggregate } from '../operators/pane-aggregate.js';

type PaneNode = Node & { readonly operator: PaneAggregate };

/**
 * Spreads the closing of many groups over slices, for a host that sets a pace. A stream stops just short of the instant at
 * which panes end, they close a slice of groups at a time, and then it goes on. Those that read the results see what they
 * always may: one instant's rows, in several pushes. If the stream cannot wait, the rest close as it passes.
 */
export class Closings {
  #version = -1;
  #nodes: PaneNode[] = [];
  readonly #graph: Graph;
  readonly #onFault: OnFault;

  constructor(graph: Graph, onFault: OnFault) {
    this.#graph = graph;
    this.#onFault = onFault;
  }

  /** Does one slice of a stream's work: groups if any are due, and otherwise readings. Returns how many. */
  releaseSlice(source: Source, wantedRows: number): number {
    const nodes = this.#paneNodes().filter(({ plan }) => plan.streams.includes(source.schema.name));
    const groupCount = nodes.reduce((count, { operator }) => count + operator.roster.records.size, 0);
    if (groupCount <= SLICE_ROWS_MAX) return source.releaseSlice(wantedRows);
    let count = 0;
    let stopMs = Infinity;
    for (const node of nodes) {
      if (node.outlet.throughMs === source.releasedToMs - 1) count += this.#close(node, SLICE_ROWS_MAX - count);
      if (count === SLICE_ROWS_MAX) break;
      const { closingMs } = node.operator;
      if (closingMs > source.releasedToMs) stopMs = Math.min(stopMs, closingMs);
    }
    return count > 0 ? count : source.releaseSlice(wantedRows, stopMs);
  }

  /** Ends those that are under way, so that a new query does not start with half of a window's results. */
  finish(): void {
    for (const node of this.#paneNodes()) if (node.operator.isClosing) this.#close(node, Infinity);
  }

  #close(node: PaneNode, groupsMax: number): number {
    const { operator, outlet } = node;
    if (outlet.throughMs !== operator.closingMs - 1 || !this.#graph.nodes.has(node)) return 0;
    try {
      return operator.closeSome(groupsMax);
    } catch (error) {
      this.#onFault(operator, error);
      return 0;
    }
  }

  #paneNodes(): PaneNode[] {
    const { nodes, version } = this.#graph;
    if (version !== this.#version)
      this.#nodes = [...nodes].filter((node): node is PaneNode => node.operator instanceof PaneAggregate);
    this.#version = version;
    return this.#nodes;
  }
}
