import type { Feed, Graph } from '../graph.js';
import type { Program } from '../planning/compile.js';
import { makePlan, type Plan } from '../planning/plan.js';
import type { Workings } from '../run.js';
import type { KeptStream, RetainedStream } from './keeper.js';
import { retainedStreams } from './retained.js';

interface Tap {
  readonly stream: RetainedStream;
  readonly feed: Feed;
  remove(): void;
}

/** Has the streams that say RETAIN kept: by the host if it offers to, and otherwise in memory. */
export class Retention {
  #taps: Tap[] = [];
  #reviewed: readonly [program: Program, graphVersion: number] | undefined;
  readonly #engine: Workings;

  constructor(engine: Workings) {
    this.#engine = engine;
  }

  /** Follows the program and the graph, where either has changed. To be called when no operator is running. */
  review(): void {
    const { program, graph } = this.#engine;
    if (this.#reviewed?.[0] === program && this.#reviewed[1] === graph.version) return;
    const before = this.#taps;
    this.#taps = retainedStreams(program).flatMap((stream) => {
      const feed = this.#feedOf(stream);
      const isSame = (tap: Tap): boolean => tap.feed === feed && describe(tap.stream) === describe(stream);
      return feed === undefined ? [] : (before.find(isSame) ?? { stream, feed, remove: this.#tap(stream, feed) });
    });
    for (const tap of before) if (!this.#taps.includes(tap)) tap.remove();
    this.#reviewed = [program, graph.version];
  }

  /** What the host has of the stream that a step gives, if it keeps that. */
  survey({ fingerprint }: Plan, timeMs: number): KeptStream | undefined {
    const [longest] = this.#taps
      .filter(({ stream }) => stream.plan.fingerprint === fingerprint)
      .sort((first, second) => second.stream.retainMs - first.stream.retainMs);
    return longest && this.#engine.settings.history?.survey(longest.stream.name, timeMs);
  }

  /** A derived stream has none while its query is paused or stopped. */
  #feedOf({ plan }: RetainedStream): Feed | undefined {
    const node = this.#engine.graph.running(plan);
    const isWanted = node !== undefined && [...node.owners].some(({ consumer }) => consumer !== undefined);
    return isWanted ? node : this.#engine.feedOf(plan);
  }

  /** Returns what undoes it. */
  #tap(stream: RetainedStream, { outlet }: Feed): () => void {
    const { graph, pools, settings } = this.#engine;
    if (settings.history === undefined) return retainInMemory(graph, stream, settings.retainBytesMax);
    const consumer = settings.history.open(stream, pools);
    if (outlet.throughMs !== undefined) {
      consumer.begin(outlet.throughMs + 1);
      consumer.advance(outlet.throughMs);
    }
    outlet.connect(consumer);
    return () => outlet.disconnect(consumer);
  }
}

/** Returns what undoes it. */
export function retainInMemory(
  graph: Graph,
  { plan, retainMs }: Pick<RetainedStream, 'plan' | 'retainMs'>,
  bytesMax: number,
): () => void {
  const owner = { plan: makePlan({ kind: 'store' }, [plan]) };
  graph.add(owner);
  graph.storeOf(plan)?.retain(retainMs, bytesMax);
  return () => graph.remove(owner);
}

function describe({ name, columns, retainMs }: RetainedStream): string {
  return JSON.stringify([name, columns, retainMs]);
}
