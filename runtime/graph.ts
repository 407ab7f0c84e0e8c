import { omitSpan } from './expressions/expression.js';
import type { Source } from './input/source.js';
import { createOperator } from './operators/create.js';
import type { Operator } from './operators/operator.js';
import { type Consumer, type OnFault, Outlet } from './operators/outlet.js';
import { type Plan, type Query, sourceOf, widthOf } from './planning/plan.js';
import { Account } from './state/memory.js';
import type { TextPool } from './state/text-pool.js';

/** A running step, shared by every query whose plan holds the same step over the same input. */
export interface Node {
  readonly operator: Operator;
  readonly account: Account;
  /** The stream whose time it follows. */
  readonly source: Source;
  readonly input: Outlet;
  readonly outlet: Outlet;
  readonly queries: Set<Query>;
}

export interface GraphContext {
  readonly texts: TextPool;
  readonly onFault: OnFault;
  readonly sourceNamed: (stream: string) => Source;
}

/** The operators of all queries, and how they are wired. A derived stream runs once however many queries read it. */
export class Graph {
  /** By canonical form: the step's own fields, and the number of the outlet that it reads. */
  readonly #nodes = new Map<string, Node>();
  readonly #outletNumbers = new WeakMap<Outlet, number>();
  #outletCount = 0;
  readonly #ends = new Map<Query, { readonly input: Outlet; readonly consumer: Consumer }>();
  readonly #context: GraphContext;

  constructor(context: GraphContext) {
    this.#context = context;
  }

  get nodes(): Iterable<Node> {
    return this.#nodes.values();
  }

  add(query: Query, consumer: Consumer): void {
    const input = this.#outletOf(query.plan, query);
    input.connect(consumer);
    this.#ends.set(query, { input, consumer });
  }

  /** Takes a query out, and with it the operators that no other query uses. */
  remove(query: Query): void {
    const end = this.#ends.get(query);
    end?.input.disconnect(end.consumer);
    this.#ends.delete(query);
    for (const [form, node] of this.#nodes) {
      if (!node.queries.delete(query) || node.queries.size > 0) continue;
      node.input.disconnect(node.operator);
      this.#nodes.delete(form);
    }
  }

  /** The queries that cannot go on without a consumer. */
  queriesUsing(consumer: Consumer): Query[] {
    const node = [...this.nodes].find(({ operator }) => operator === consumer);
    if (node !== undefined) return [...node.queries];
    return [...this.#ends].flatMap(([query, end]) => (end.consumer === consumer ? [query] : []));
  }

  #outletOf(plan: Plan, query: Query): Outlet {
    const { texts, onFault, sourceNamed } = this.#context;
    const source = sourceNamed(sourceOf(plan).stream);
    if (plan.kind === 'source') return plan.order === 'time' ? source.ordered : source.arrivals;
    const input = this.#outletOf(plan.input, query);
    const form = JSON.stringify({ ...plan, input: this.#numberOf(input) }, omitSpan);
    let node = this.#nodes.get(form);
    if (node === undefined) {
      const account = new Account();
      const outlet = new Outlet(account, widthOf(plan), onFault);
      const operator = createOperator(plan, { account, texts, outlet, inputWidth: widthOf(plan.input) });
      node = { operator, account, source, input, outlet, queries: new Set() };
      this.#nodes.set(form, node);
      input.connect(operator);
    }
    node.queries.add(query);
    return node.outlet;
  }

  #numberOf(outlet: Outlet): number {
    const number = this.#outletNumbers.get(outlet) ?? this.#outletCount++;
    this.#outletNumbers.set(outlet, number);
    return number;
  }
}
