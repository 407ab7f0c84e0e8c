import { createOperator } from './create-operator.js';
import { Lapses } from './estimates/lapses.js';
import type { Functions } from './functions/registry.js';
import { Gaps } from './input/gaps.js';
import { ORDINARY, type Standing } from './language/syntax.js';
import type { Holder, Operator } from './operators/operator.js';
import { type Consumer, type OnFault, Outlet } from './operators/outlet.js';
import { Store } from './operators/store.js';
import { memoryMsOf } from './planning/memory-span.js';
import { mayEstimate } from './planning/origins.js';
import { holdsItsRows, isAggregation, isStreamEnd, makePlan, type Plan } from './planning/plan.js';
import type { Pools } from './pools.js';
import { COUNT, HEADER_WIDTH, TIME } from './rows.js';
import type { Sizes } from './sizing/sizes.js';
import { NO_KEY_LIMITS } from './state/key-roster.js';
import { Account, type Budget, MARKS } from './state/memory.js';

/** Where a step's rows come out. */
export interface Feed {
  readonly outlet: Outlet;
  /** If it can tell a reader that joins late what it has sent so far. */
  readonly holder?: Holder | undefined;
}

/** The part of a node that is changed when another plan takes its place. */
interface Works {
  operator: Operator;
  account: Account;
  inputs: readonly (Feed | Node)[];
  holder?: Holder | undefined;
}

/** A running step, shared by every plan that holds the same step over the same inputs. */
export interface Node extends Feed, Works {
  holder?: Holder | undefined;
  readonly plan: Plan;
  /** For its outlet, and for rows that wait in its queues. */
  readonly edgeAccount: Account;
  readonly lapses: Lapses;
  readonly owners: Set<Owner>;
  /** The time from which it has seen every reading, where that is before its own start. */
  informedSinceMs: number;
}

/** Whatever a plan is run for. It takes the plan's rows. */
export interface Owner {
  readonly plan: Plan;
  readonly consumer?: Consumer;
  readonly standing?: Standing;
  readonly isAlert?: boolean;
  /** A reader that comes later is to share its last step, though that cannot replay its rows. */
  readonly isShared?: boolean;
  /** Hears that one of its steps has thrown. */
  readonly onFault?: () => void;
}

/** Picks the feed for a step, which may be a new node that is `running` on some plan. Undefined leaves it to the graph. */
export type Choose = (plan: Plan, open: (running: Plan) => Node) => Feed | undefined;

export interface GraphContext {
  readonly budget: Budget;
  readonly pools: Pools;
  readonly functions: Functions;
  readonly isAdaptive: boolean;
  /** Left out, no declaration is enforced. */
  sizes?: Sizes;
  readonly gaps?: Gaps;
  readonly workMax?: number;
  readonly lentBytesMax?: number;
  readonly onFault: OnFault;
  isPaced?(): boolean;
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
  /** Where each plan's rows come out. */
  readonly ends = new Map<Owner, Feed>();
  /** Goes up whenever the nodes, their wiring or their owners change. */
  version = 0;
  /** The newest node for each fingerprint. */
  readonly #byFingerprint = new Map<string, Node>();
  readonly #context: GraphContext;

  constructor(context: GraphContext) {
    this.#context = context;
  }

  /** The step for a plan, if one is running that a new reader could share. */
  running(plan: Plan): Node | undefined {
    const node = this.#byFingerprint.get(plan.fingerprint);
    const isUnused = node?.outlet.throughMs === undefined && !(plan.isUnordered && plan.kind === 'attach');
    const isJoinable = JOINABLE.includes(plan.kind) || (plan.kind === 'sample' && isStreamEnd(plan.inputs[0]));
    if (isUnused || holdsItsRows(plan) || isJoinable) return node;
    return [...this.ends].find(([owner]) => owner.isShared && owner.plan.fingerprint === plan.fingerprint)?.[1] as
      | Node
      | undefined;
  }

  /** The store of a stream's rows, if a window or RETAIN keeps one. */
  storeOf(stream: Plan): Store | undefined {
    return this.running(makePlan({ kind: 'store' }, [stream]))?.operator as Store | undefined;
  }

  /** `beforeStart` is shown where the plan's rows come out, before any is sent. */
  add(owner: Owner, beforeStart?: (end: Feed) => void, choose?: Choose): Feed {
    const edges: [Feed, Consumer][] = [];
    try {
      const end = this.#build(owner.plan, edges, choose);
      this.ends.set(owner, end);
      claim(end, owner);
      if (owner.consumer !== undefined) edges.push([end, owner.consumer]);
      this.version++;
      beforeStart?.(end);
      this.#connect(edges);
      return end;
    } catch (error) {
      this.remove(owner);
      throw error;
    }
  }

  /** Adds a plan whose steps are all running, for a consumer that has had their rows so far. */
  resume(owner: Owner, end: Feed): void {
    this.ends.set(owner, end);
    claim(end, owner);
    if (owner.consumer !== undefined) end.outlet.connect(owner.consumer);
    this.version++;
  }

  /** Adds one step, by the plan that it was `running` on, for `load` to give its state. It has had its inputs' rows so far. */
  revive(keeper: Owner, plan: Plan, running: Plan, inputs: readonly Feed[], load: (node: Node) => void): Node {
    const edges: [Feed, Consumer][] = [];
    const node = this.#open(plan, running, inputs, edges);
    try {
      load(node);
    } catch (error) {
      this.#dropUnowned();
      throw error;
    }
    node.owners.add(keeper);
    for (const [{ outlet }, consumer] of edges) outlet.connect(consumer);
    return node;
  }

  /** Takes a plan out, and with it the operators that no other uses. */
  remove(owner: Owner): void {
    if (owner.consumer !== undefined) this.ends.get(owner)?.outlet.disconnect(owner.consumer);
    this.ends.delete(owner);
    for (const node of this.nodes) node.owners.delete(owner);
    this.#dropUnowned();
  }

  /**
   * Has a node go on by another plan that gives the same rows. The old rows leave and the new enter in one instant, so
   * those that read it see only the difference. The new plan starts from what the stores hold.
   */
  replace(node: Node, plan: Plan): void {
    const { outlet } = node;
    const withdrawal = new Outlet(new Account(), outlet.width, this.#context.onFault);
    withdrawal.connect(negating(outlet));
    node.holder?.replay(withdrawal, (outlet.throughMs as number) + 1);
    withdrawal.flush();
    retire(node);
    const edges: [Feed, Consumer][] = [];
    Object.assign(node, this.#buildWorks(plan, node, this.#buildInputs(plan, edges), edges));
    for (const { owners } of this.nodes) owners.clear();
    for (const [owner, end] of this.ends) claim(end, owner);
    this.#dropUnowned();
    this.#renewLapses();
    this.#connect(edges);
  }

  /** Has the steps that read one feed go on with another, which has given the same rows so far. */
  rewire(from: Feed, to: Feed): void {
    for (const node of this.nodes) {
      for (const [place, input] of node.inputs.entries()) {
        if (input !== from) continue;
        from.outlet.disconnect(node.operator.port(place));
        to.outlet.connect(node.operator.port(place));
        node.inputs = node.inputs.with(place, to);
        for (const owner of node.owners) claim(to, owner);
        if (isNode(to)) node.lapses.addInput(to.lapses);
      }
    }
    this.version++;
    this.#renewLapses();
  }

  /** Those that cannot go on without a consumer. */
  ownersOf(consumer: Consumer): Owner[] {
    const node = [...this.nodes].find(({ operator, inputs }) =>
      inputs.some((_, input) => operator.port(input) === consumer),
    );
    return node === undefined ? [...this.ends.keys()].filter((owner) => owner.consumer === consumer) : [...node.owners];
  }

  #build(plan: Plan, edges: [Feed, Consumer][], choose?: Choose): Feed {
    const open = (running: Plan): Node => this.#open(plan, running, this.#buildInputs(running, edges, choose), edges);
    return choose?.(plan, open) ?? this.#context.feedOf(plan) ?? this.running(plan) ?? open(plan);
  }

  #buildInputs(plan: Plan, edges: [Feed, Consumer][], choose?: Choose): Feed[] {
    return plan.inputs.map((input) => this.#build(input, edges, choose));
  }

  #open(plan: Plan, running: Plan, inputs: readonly Feed[], edges: [Feed, Consumer][]): Node {
    const edgeAccount = this.#openAccount();
    const outlet = new Outlet(edgeAccount, plan.names.length, this.#context.onFault);
    const shell = { plan, edgeAccount, outlet, lapses: new Lapses(), owners: new Set<Owner>() };
    try {
      const works = this.#buildWorks(running, shell, inputs, edges);
      // A literal that starts with a spread may get a hidden class of its own, which would slow every pass over the nodes.
      const node = { informedSinceMs: Math.max(...works.inputs.map(informedSince)), ...shell, ...works };
      this.nodes.add(node);
      this.#byFingerprint.set(plan.fingerprint, node);
      return node;
    } catch (error) {
      edgeAccount.close();
      throw error;
    }
  }

  #buildWorks(
    plan: Plan,
    { edgeAccount, outlet, lapses, owners }: Omit<Node, keyof Works | 'informedSinceMs'>,
    inputs: readonly Feed[],
    edges: [Feed, Consumer][],
  ): Works {
    const { pools, functions, isAdaptive, sizes, lentBytesMax = 0, gaps = new Gaps() } = this.#context;
    const size = sizes?.of(plan);
    const account = this.#openAccount();
    lapses.inherit(
      inputs.flatMap((input) => (isNode(input) ? input.lapses : [])),
      memoryMsOf(plan),
      isAggregation(plan),
    );
    try {
      const operator = createOperator(plan, {
        texts: pools.texts,
        estimates: pools.estimates,
        functions,
        isAdaptive,
        lentBytesMax,
        account,
        queueAccount: edgeAccount,
        outlet,
        lapses,
        gaps,
        keyLimits: size?.keyLimits ?? NO_KEY_LIMITS,
        mayEstimate: plan.inputs.flatMap((input) => input.names.map((_, column) => mayEstimate(input, column))),
        upstream: isNode(inputs[0]) ? inputs[0].operator : undefined,
        isForAlert: () => rankOf(owners).isAlert,
        isPaced: () => this.#context.isPaced?.() ?? false,
      });
      if (size !== undefined && plan.kind !== 'store')
        account.allowedBytes = (account.bytes + account.bytesFor(size.records) + (size.otherBytes ?? 0)) / MARKS.easy;
      for (const [input, feed] of inputs.entries()) edges.push([feed, operator.port(input)]);
      return { operator, account, inputs, holder: holdsItsRows(plan) ? (operator as Operator & Holder) : undefined };
    } catch (error) {
      account.close();
      throw error;
    }
  }

  #renewLapses(): void {
    const renewed = new Set<Lapses>();
    for (const { lapses } of this.nodes) lapses.renew(renewed);
  }

  #openAccount(): Account {
    const account = new Account(this.#context.budget);
    account.workMax = this.#context.workMax ?? Infinity;
    return account;
  }

  #connect(edges: readonly [Feed, Consumer][]): void {
    const late = edges.filter(([{ outlet }]) => outlet.throughMs !== undefined);
    for (const [{ outlet }, consumer] of edges) outlet.connect(consumer);
    for (const [feed, consumer] of late) this.#catchUp(feed, consumer);
  }

  #dropUnowned(): void {
    this.version++;
    for (const node of this.nodes) {
      if (node.owners.size > 0) continue;
      retire(node);
      node.edgeAccount.close();
      this.nodes.delete(node);
    }
    this.#byFingerprint.clear();
    for (const node of this.nodes) this.#byFingerprint.set(node.plan.fingerprint, node);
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

export function isNode(feed: Feed): feed is Node {
  return 'operator' in feed;
}

/** A step that several queries share is treated as the most demanding of them asks. */
export function rankOf(owners: Iterable<Owner>): Standing & { readonly isAlert: boolean } {
  const all = [...owners].filter(({ consumer }) => consumer !== undefined);
  return {
    isAlert: all.some(({ isAlert }) => isAlert),
    isExact: all.some(({ standing }) => standing?.isExact),
    priority: Math.max(...all.map(({ standing = ORDINARY }) => standing.priority)),
  };
}

function claim(feed: Feed, owner: Owner): void {
  if (!isNode(feed) || feed.owners.has(owner)) return;
  feed.owners.add(owner);
  for (const input of feed.inputs) claim(input, owner);
}

function retire({ operator, account, inputs }: Works): void {
  for (const [input, { outlet }] of inputs.entries()) outlet.disconnect(operator.port(input));
  operator.close();
  account.close();
}

/** Takes out of an outlet's relation the rows that it is given. */
function negating(outlet: Outlet): Consumer {
  return {
    begin() {},
    advance() {},
    push(rows, start, end) {
      for (let at = start; at < end; at += outlet.stride)
        outlet.send(rows[at + TIME], -rows[at + COUNT], rows, at + HEADER_WIDTH);
    },
  };
}

/** Infinity where a new reader knows of nothing before its own start. */
export function informedSince(feed: Feed): number {
  if (!isNode(feed)) return feed.holder === undefined ? Infinity : -Infinity;
  const { startMs } = feed.outlet;
  if (startMs === undefined) return feed.informedSinceMs;
  if (feed.operator instanceof Store) return feed.operator.heldSinceMs;
  return feed.plan.kind === 'stream' || feed.plan.kind === 'sample'
    ? Infinity
    : Math.min(feed.informedSinceMs, startMs);
}
