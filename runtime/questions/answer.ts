import { refuse } from '../errors.js';
import { EstimatePool } from '../estimates/pool.js';
import { Functions } from '../functions/registry.js';
import { Graph, type GraphContext } from '../graph.js';
import { type Consumer, Outlet, rethrow } from '../operators/outlet.js';
import { Pools } from '../pools.js';
import { Publisher, type Result } from '../results.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { Account, Budget } from '../state/memory.js';
import { rowOrder } from '../state/row-order.js';
import { TextPool } from '../state/text-pool.js';
import type { Column } from '../values.js';
import type { Question } from './question.js';

export interface Answer {
  /** The instant that it is true of. */
  readonly time: number;
  readonly columns: readonly Column[];
  /** A window reaches further back than what is held. */
  readonly partial: boolean;
  readonly results: Result[];
}

export interface QuestionLimits {
  readonly bytesMax: number;
  /** The rows handled and pairs compared, in each step. */
  readonly workMax: number;
  readonly resultsMax: number;
}

const DEFAULT_LIMITS: QuestionLimits = { bytesMax: 64 * 1024 * 1024, workMax: 20_000_000, resultsMax: 100_000 };

/** Runs a question's plan for one instant, on the same operators as a standing query. Throws past any of the limits. */
export function answer(question: Question, given: Partial<QuestionLimits> = {}, functions = new Functions()): Answer {
  const { query, timeMs, isPartial } = question;
  const limits = { ...DEFAULT_LIMITS, ...given };
  const budget = new Budget(limits.bytesMax);
  const pools = new Pools(budget, TextPool.from(question.texts), EstimatePool.from(question.estimates));
  const bag = evaluate(question, { budget, pools, functions, workMax: limits.workMax });
  const order = rowOrder(question.order, pools);
  const entries = bag
    .entries()
    .sort((first, second) => order(bag.data, first + bag.rowAt, bag.data, second + bag.rowAt));
  if (entries.reduce((count, entry) => count + bag.copies(entry), 0) > limits.resultsMax) {
    refuse(
      'too-large',
      undefined,
      `the answer has more than ${limits.resultsMax} rows`,
      'aggregate them, or add a LIMIT',
    );
  }
  const results: Result[] = [];
  const onResult = (result: Result): number => results.push(isPartial ? { ...result, partial: true } : result);
  const publisher = new Publisher(query, { pools, functions, engineName: '', onResult });
  for (const entry of entries) {
    bag.data[entry + bag.rowAt + TIME] = timeMs;
    publisher.push(bag.data, entry + bag.rowAt, bag.valuesAt(entry) + query.plan.names.length);
  }
  return { time: timeMs, columns: query.columns, partial: isPartial, results };
}

function evaluate(
  { query: { plan }, rows, timeMs }: Question,
  context: Pick<GraphContext, 'budget' | 'pools' | 'functions' | 'workMax'>,
): IndexedBag {
  const bag = new IndexedBag(new Account(context.budget), plan.names.length, [[]]);
  const consumer: Consumer = {
    begin() {},
    push(changes, start, end) {
      for (let at = start; at < end; at += HEADER_WIDTH + plan.names.length)
        bag.change(changes, at, changes[at + COUNT]);
    },
    advance() {},
  };
  const feeds = new Map<string, Outlet>();
  const graph = new Graph({
    ...context,
    isAdaptive: true,
    onFault: rethrow,
    feedOf({ fingerprint, names }) {
      if (!rows.has(fingerprint)) return undefined;
      const outlet = feeds.get(fingerprint) ?? new Outlet(new Account(), names.length, rethrow);
      feeds.set(fingerprint, outlet);
      return { outlet };
    },
  });
  graph.add({ plan, consumer });
  for (const outlet of feeds.values()) outlet.begin(timeMs);
  for (const [fingerprint, outlet] of feeds) {
    const held = rows.get(fingerprint) as Float64Array;
    if (held.length > 0) outlet.forward(held, 0, held.length);
    outlet.advance(timeMs);
  }
  return bag;
}
