import type { Graph, Node } from './graph.js';
import { SLICE_ROWS_MAX, type Source } from './input/source.js';
import type { Piecemeal, UnaryOperator } from './operators/operator.js';
import type { OnFault } from './operators/outlet.js';

type Worker = Node & { readonly operator: UnaryOperator & Piecemeal };

/**
 * Spreads the work of one instant over slices, for a host that sets a pace. A stream stops just short of that instant, the
 * operators do their chores a slice at a time, and then it goes on. Those that read them see what they always may: one
 * instant's rows, in several pushes. If the stream cannot wait, the rest is done as it passes.
 */
export class Chores {
  #version = -1;
  #workers: Worker[] = [];
  readonly #graph: Graph;
  readonly #onFault: OnFault;

  constructor(graph: Graph, onFault: OnFault) {
    this.#graph = graph;
    this.#onFault = onFault;
  }

  /** Does one slice of a stream's work: chores if any are due, and otherwise readings. Returns how many groups or rows. */
  releaseSlice(source: Source, wantedRows: number): number {
    const workers = this.#currentWorkers().filter(({ plan }) => plan.streams.includes(source.schema.name));
    if (workers.reduce((size, { operator }) => size + operator.choreSize, 0) <= SLICE_ROWS_MAX)
      return source.releaseSlice(wantedRows);
    let count = 0;
    let stopMs = Infinity;
    for (const worker of workers) {
      if (worker.operator.choreMs === source.releasedToMs) count += this.#work(worker, SLICE_ROWS_MAX - count);
      if (count >= SLICE_ROWS_MAX) break;
      const { choreMs } = worker.operator;
      if (choreMs > source.releasedToMs) stopMs = Math.min(stopMs, choreMs);
    }
    return count > 0 ? count : source.releaseSlice(wantedRows, stopMs);
  }

  /** Ends those that are under way, so that a new query does not start with half of a window's results. */
  finish(): void {
    for (const worker of this.#currentWorkers()) if (worker.operator.isMidChore) this.#work(worker, Infinity);
  }

  #work(worker: Worker, sizeMax: number): number {
    const { operator, outlet } = worker;
    if (outlet.throughMs !== operator.choreMs - 1 || !this.#graph.nodes.has(worker)) return 0;
    try {
      return operator.doChore(sizeMax);
    } catch (error) {
      this.#onFault(operator, error);
      return 0;
    }
  }

  #currentWorkers(): Worker[] {
    const { nodes, version } = this.#graph;
    if (version !== this.#version)
      this.#workers = [...nodes].filter((node): node is Worker => 'doChore' in node.operator);
    this.#version = version;
    return this.#workers;
  }
}
