import { createOperator } from './create-operator.js';
import type { Holder, Operator, OperatorContext } from './operators/operator.js';
import { type Consumer, type OnFault, Outlet } from './operators/outlet.js';
import { Store } from './operators/store.js';
import { holdsItsRows, makePlan, type Plan } from './planning/plan.js';
import { Account, type AccountLimits } from './state/memory.js';

/** Where a step's rows come out. */
export interface Feed {
  readonly outlet: Outlet;
  /** If it can tell a reader that joins late what it has sent so far. */
  readonly holder?: Holder | undefined;
}

/** A running step, shared by every plan that holds the same step over the same inputs. */
export interface Node extends Feed {
  readonly plan: Plan;
  readonly operator: Operator;
  readonly account: Account;
  readonly inputs: readonly (Feed | Node)[];
  readonly owners: Set<Owner>;
  /** The time from which it has seen every reading, where that is before its own start. */
  readonly informedSinceMs: number;
}

/** Whatever a plan is run for. It takes the plan's rows. */
export interface Owner {
  readonly plan: Plan;
  readonly consumer?: Consumer;
}

export interface GraphContext extends Pick<OperatorContext, 'texts' | 'functions' | 'isAdaptive'> {
  readonly limits: AccountLimits;
  readonly onFault: OnFault;
  /** The rows of a step that needs no operator, such as a source. */
  feedOf(plan: Plan): Feed | undefined;
}

/** A reader that joins one of these late misses nothing that it wants. An alert's plan has its name, and so one reader. */
const JOINABLE: readonly Plan['kind'][] = ['store', 'stream', 'reading-alert', 'relation-alert', 'silence-alert'];

/**
 * The operators of all plans, and how they are wired.
 *
 * A plan that is added while others run shares each step that can bring it up to date, and starts its own copy of any
 * other. So it starts warm from the windows that are there, and disturbs none of them.
 */
export class Graph {
  readonly nodes = new Set<Node>();
  /** The newest node for each fingerprint. */
  readonly #byFingerprint = new Map<string, Node>();
  readonly #ends = new Map<Owner, Feed>();
  readonly #context: GraphContext;

  constructor(context: GraphContext) {
    this.#context = context;
  }

  /** The step for a plan, if one is running that a new reader could share. */
  running(plan: Plan): Node | undefined {
    const node = this.#byFingerprint.get(plan.fingerprint);
    const isUnused = node?.outlet.throughMs === undefined && !(plan.isUnordered && plan.kind === 'attach');
    return isUnused || holdsItsRows(plan) || JOINABLE.includes(plan.kind) ? node : undefined;
  }

  /** The store of a stream's rows, if a window or RETAIN keeps one. */
  storeOf(stream: Plan): Store | undefined {
    return this.running(makePlan({ kind: 'store' }, [stream]))?.operator as Store | undefined;
  }

  /** `beforeStart` hears the time from which the plan will know of every reading, before any row is sent. */
  add(owner: Owner, beforeStart?: (informedSinceMs: number) => void): void {
    const edges: [Feed, Consumer][] = [];
    const end = this.#build(owner.plan, owner, edges);
    this.#ends.set(owner, end);
    if (owner.consumer !== undefined) edges.push([end, owner.consumer]);
    beforeStart?.(informedSince(end));
    const late = edges.filter(([{ outlet }]) => outlet.throughMs !== undefined);
    for (const [{ outlet }, consumer] of edges) outlet.connect(consumer);
    for (const [feed, consumer] of late) this.#catchUp(feed, consumer);
  }

  /** Takes a plan out, and with it the operators that no other uses. */
  remove(owner: Owner): void {
    if (owner.consumer !== undefined) this.#ends.get(owner)?.outlet.disconnect(owner.consumer);
    this.#ends.delete(owner);
    for (const node of this.nodes) {
      if (!node.owners.delete(owner) || node.owners.size > 0) continue;
      for (const [input, { outlet }] of node.inputs.entries()) outlet.disconnect(node.operator.port(input));
      node.operator.close();
      this.nodes.delete(node);
      if (this.#byFingerprint.get(node.plan.fingerprint) === node) this.#byFingerprint.delete(node.plan.fingerprint);
    }
  }

  /** Those that cannot go on without a consumer. */
  ownersOf(consumer: Consumer): Owner[] {
    const node = [...this.nodes].find(({ operator, inputs }) =>
      inputs.some((_, input) => operator.port(input) === consumer),
    );
    return node === undefined
      ? [...this.#ends.keys()].filter((owner) => owner.consumer === consumer)
      : [...node.owners];
  }

  #build(plan: Plan, owner: Owner, edges: [Feed, Consumer][]): Feed {
    const context = this.#context;
    const found = context.feedOf(plan) ?? this.running(plan);
    if (found !== undefined) return claim(found, owner);
    const inputs = plan.inputs.map((input) => this.#build(input, owner, edges));
    const account = new Account(context.limits);
    const outlet = new Outlet(account, plan.names.length, context.onFault);
    const upstream = isNode(inputs[0]) ? inputs[0].operator : undefined;
    const operator = createOperator(plan, { ...context, account, outlet, upstream });
    const holder = holdsItsRows(plan) ? (operator as Operator & Holder) : undefined;
    const informedSinceMs = Math.max(...inputs.map(informedSince));
    const node = { plan, operator, account, outlet, holder, inputs, owners: new Set([owner]), informedSinceMs };
    this.nodes.add(node);
    this.#byFingerprint.set(plan.fingerprint, node);
    for (const [input, feed] of inputs.entries()) edges.push([feed, operator.port(input)]);
    return node;
  }

  #catchUp({ outlet, holder }: Feed, consumer: Consumer): void {
    const timeMs = (outlet.throughMs as number) + 1;
    const own = new Outlet(new Account(), outlet.width, this.#context.onFault);
    own.connect(consumer);
    own.begin(timeMs);
    holder?.replay(own, timeMs);
    own.advance(timeMs - 1);
  }
}

function isNode(feed: Feed): feed is Node {
  return 'operator' in feed;
}

function claim(feed: Feed, owner: Owner): Feed {
  if (!isNode(feed) || feed.owners.has(owner)) return feed;
  feed.owners.add(owner);
  for (const input of feed.inputs) claim(input, owner);
  return feed;
}

/** Infinity where a new reader knows of nothing before its own start. */
export function informedSince(feed: Feed): number {
  if (!isNode(feed)) return feed.holder === undefined ? Infinity : -Infinity;
  const { startMs } = feed.outlet;
  if (startMs === undefined) return feed.informedSinceMs;
  if (feed.operator instanceof Store) return feed.operator.heldSinceMs;
  return feed.plan.kind === 'stream' ? Infinity : Math.min(feed.informedSinceMs, startMs);
}
