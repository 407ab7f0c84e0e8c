import { formatBytes } from '../bytes.js';
import { messageOf } from '../errors.js';
import { type Graph, isNode, type Node, rankOf } from '../graph.js';
import type { Inputs } from '../input/inputs.js';
import { Entries } from '../operators/entries.js';
import { Sample } from '../operators/sample.js';
import { TimeWindow } from '../operators/time-window.js';
import type { Plan } from '../planning/plan.js';
import type { Tape } from '../saving/tape.js';
import type { Sizes } from '../sizing/sizes.js';
import { type Account, type Budget, MARKS } from '../state/memory.js';
import { SECOND_MS } from '../time.js';
import { Burdens, firstBeneath } from './burdens.js';
import { Folds } from './folds.js';
import { listRemedies, type Remedy } from './remedies.js';

/** After a remedy, memory may grow by this share of the budget before the next. */
const STEP_SHARE = 0.02;
/** Text is put down to whoever is first found to hold it, so a burden can seem to grow by this share of the budget. */
const NOISE_SHARE = 1 / 32;
/** The least that a remedy gives is a sixteenth, so this many bring state down a thousandfold. */
const SHRINKING_ROUNDS_MAX = 128;
/** Nothing is taken back for this long after something was given up, by the streams' time, and then only once a second. */
const CALM_MS = 5 * SECOND_MS;
/** Each priority starts to be sampled once the one below it keeps only one reading in this many. */
const SAMPLING_RATIO = 8;
const WEIGHT_MAX = 64;
/** A sliding window has to be folded before it can be sampled, which pays only from this weight on. */
const FOLDING_WEIGHT = 4;

export interface GovernorContext {
  readonly budget: Budget;
  readonly graph: Graph;
  readonly inputs: Inputs;
  sizes(): Sizes;
  accounts(): Account[];
  /** Forgets the text and estimates that nothing refers to. */
  sweep(): void;
  /** Stops or restarts the queries that depend on a node, or just the EXACT ones. Returns false if there are none. */
  giveUp(node: Node, reason: string, isExactOnly?: boolean): boolean;
}

/**
 * Keeps state within the budget and each query within its declarations. It acts between slices of input, and only on what
 * the accounts say, so the same input always leads to the same steps.
 *
 * It steps in at 80% of the budget and steps back only below 60%, and then only where the exact state would leave
 * a margin as wide. That gap is what keeps it from flapping.
 */
export class Governor {
  readonly folds: Folds;
  #burdens: Burdens;
  readonly #lastBurdens = new WeakMap<Node, number>();
  #version = -1;
  #limited: { readonly node: Node; readonly window: TimeWindow; readonly rowsAllowed: number }[] = [];
  /** Those whose declarations allow them only so many bytes, and that can give some back. */
  #allowanced: Node[] = [];
  /** The next remedy comes when this is passed. */
  #markBytes: number;
  #recoverAtMs = -Infinity;
  #keepOneIn = 1;
  #seed = 0;
  #isSamplingStale = false;
  /** Each priority at which something can be sampled. */
  #sampledPriorities: number[] = [];
  readonly #context: GovernorContext;

  constructor(context: GovernorContext) {
    this.#context = context;
    this.folds = new Folds(context.graph);
    this.#burdens = new Burdens(context.graph.nodes);
    this.#markBytes = context.budget.bytesAt('easy');
  }

  /** Has the lowest priority keep one reading in so many. */
  sample(keepOneIn: number, seed: number): void {
    this.#isSamplingStale ||= keepOneIn !== this.#keepOneIn;
    [this.#keepOneIn, this.#seed] = [keepOneIn, seed];
  }

  /** To be called when no operator is running. */
  govern(): void {
    const { budget, graph, inputs } = this.#context;
    this.#followGraph();
    this.#enforceDeclarations();
    const easyBytes = budget.bytesAt('easy');
    const pressure = this.#pressure();
    this.#markBytes = Math.max(easyBytes, Math.min(this.#markBytes, pressure + STEP_SHARE * budget.bytesMax));
    if (pressure > this.#markBytes) this.#relieve();
    else if (inputs.tableTimeMs >= this.#recoverAtMs) this.#recover();
    if (graph.version !== this.#version) this.#followGraph();
  }

  /** Ends the budget's leniency, once what is held fits it. */
  bringWithin(): void {
    const { budget } = this.#context;
    // The mark that was saved may be that of a larger budget.
    this.#markBytes = Math.min(this.#markBytes, budget.bytesAt('last'));
    for (let round = 0; round < SHRINKING_ROUNDS_MAX && budget.bytesBelow('common') < 0; round++) this.govern();
    // What is left has nothing to give, and would have been refused.
    for (const { isLastResort, apply } of budget.bytesBelow('all') < 0 ? this.#remedies() : [])
      if (isLastResort && budget.bytesBelow('all') < 0 && apply()) this.#context.sweep();
    budget.isLenient = false;
    budget.peakBytes = budget.bytes;
  }

  persist(tape: Tape): void {
    this.#markBytes = tape.number(this.#markBytes);
    this.#recoverAtMs = tape.number(this.#recoverAtMs);
    this.#keepOneIn = tape.number(this.#keepOneIn);
    this.#seed = tape.number(this.#seed);
  }

  /** What is held, and what is spoken for. */
  #pressure(): number {
    this.#followGraph();
    return this.#context.budget.bytes + this.#burdens.reservedBytes();
  }

  #followGraph(): void {
    const { graph } = this.#context;
    if (graph.version !== this.#version) this.folds.prune();
    if (graph.version !== this.#version || this.#isSamplingStale) this.#applySampling();
    if (graph.version === this.#version) return;
    this.#version = graph.version;
    this.#burdens = new Burdens(graph.nodes);
    this.#limited = [...graph.nodes].flatMap((node) => {
      const rowsAllowed = this.#rowsAllowed(node.plan);
      return node.operator instanceof TimeWindow && rowsAllowed < Infinity
        ? { node, window: node.operator, rowsAllowed }
        : [];
    });
    this.#allowanced = [...graph.nodes].filter(
      ({ account, operator, plan }) =>
        account.allowedBytes < Infinity && (operator.roster !== undefined || plan.kind === 'join'),
    );
    for (const { account, edgeAccount, owners } of graph.nodes)
      account.ceiling = edgeAccount.ceiling = rankOf(owners).isAlert ? 'all' : 'common';
  }

  #rowsAllowed(window: Plan): number {
    return this.#context.sizes().of(window).rowsAllowed ?? Infinity;
  }

  /** How many readings each one that is kept stands for, at a node. Alerts, EXACT queries and all that feeds them keep every one. */
  #weightAt(node: Node): number {
    const { isAlert, isExact, priority } = rankOf(node.owners);
    if (this.#keepOneIn === 1 || isAlert || isExact) return 1;
    const below = this.#sampledPriorities.filter((other) => other < priority);
    return Math.max(1, Math.min(WEIGHT_MAX, Math.floor(this.#keepOneIn / SAMPLING_RATIO ** below.length)));
  }

  #applySampling(): void {
    const { nodes } = this.#context.graph;
    this.#isSamplingStale = false;
    const ranks = [...nodes].flatMap(({ plan, owners }) =>
      plan.kind === 'sample' || plan.folded !== undefined ? rankOf(owners) : [],
    );
    this.#sampledPriorities = [
      ...new Set(ranks.flatMap(({ isAlert, isExact, priority }) => (isAlert || isExact ? [] : priority))),
    ];
    for (const node of [...nodes])
      if (this.folds.canFold(node) && this.#weightAt(node) >= FOLDING_WEIGHT)
        this.#attempt(node, () => this.folds.fold(node));
    for (const node of [...nodes]) {
      const { operator } = node;
      if (!(operator instanceof Sample)) continue;
      if (isFolding(node)) this.#isSamplingStale = true;
      else this.#attempt(node, () => operator.setWeight(this.#weightAt(node), this.#seed));
    }
  }

  /** A step that fails for lack of memory costs its own queries, and no others. */
  #attempt<Outcome>(node: Node, step: () => Outcome): Outcome | undefined {
    try {
      return step();
    } catch (error) {
      this.#context.giveUp(node, messageOf(error));
      return undefined;
    }
  }

  /** More is coming than was declared, so the query is held to what it was foretold to need. */
  #enforceDeclarations(): void {
    const { graph, giveUp } = this.#context;
    const reason = 'more is coming than its streams declare';
    for (const { node, window, rowsAllowed } of this.#limited) {
      if (window.length <= rowsAllowed || !graph.nodes.has(node)) continue;
      giveUp(node, reason, true);
      for (const reader of [...graph.nodes])
        if (this.folds.canFold(reader) && firstBeneath(reader, 'window') === node)
          this.#attempt(reader, () => this.folds.fold(reader));
      if (graph.nodes.has(node)) window.limitTo(rowsAllowed);
    }
    for (const node of this.#allowanced) {
      if (node.account.bytes <= MARKS.easy * node.account.allowedBytes || !graph.nodes.has(node)) continue;
      giveUp(node, reason, true);
      if (graph.nodes.has(node)) this.#attempt(node, () => node.operator.relieve(!rankOf(node.owners).isAlert));
      node.account.trim();
    }
  }

  #relieve(): void {
    const { budget, graph, inputs } = this.#context;
    this.#recoverAtMs = inputs.tableTimeMs + CALM_MS;
    this.folds.cancelRefills();
    this.#context.sweep();
    this.#trim();
    // Some remedies free their memory only as the next rows pass, so each is taken at an eighth of what it bears on.
    let expected = this.#pressure();
    const isTight = (): boolean => expected > budget.bytesAt('tight');
    let wantsOne = expected > this.#markBytes;
    for (const { bytes, isLastResort, apply, node } of this.#remedies()) {
      if (!(wantsOne || isTight()) || (isLastResort && !(wantsOne && expected > budget.bytesAt('last')))) break;
      if (node !== undefined && !graph.nodes.has(node)) continue;
      // Taking its state from a query that has stopped growing would be no kinder than refusing the one that has not.
      if (isLastResort && bytes <= (this.#lastBurdens.get(node as Node) ?? 0) + NOISE_SHARE * budget.bytesMax) continue;
      if ((node === undefined ? apply() : this.#attempt(node, apply)) === false) continue;
      wantsOne = false;
      if (isLastResort) this.#context.sweep();
      this.#trim();
      // This near to a refusal only what was really freed counts, or a higher priority would never be asked.
      const pressure = this.#pressure();
      expected = budget.bytesBelow('last') < 0 ? pressure : Math.min(expected - bytes / 8, pressure);
    }
    for (const node of graph.nodes) this.#lastBurdens.set(node, this.#burdens.of(node));
    this.#markBytes = Math.min(budget.bytesAt('last'), this.#pressure() + STEP_SHARE * budget.bytesMax);
  }

  #remedies(): Remedy[] {
    const { budget, graph, inputs } = this.#context;
    const reason = `it does not fit in the budget of ${formatBytes(budget.bytesMax)}`;
    const giveUp = (node: Node): boolean => graph.nodes.has(node) && this.#context.giveUp(node, reason);
    return listRemedies({ budget, graph, inputs, burdens: this.#burdens, folds: this.folds, giveUp });
  }

  #trim(): void {
    for (const account of this.#context.accounts()) account.trim();
  }

  /** Highest priority first, each with half of the room that those before it have left. */
  #recover(): void {
    const { budget, graph, inputs } = this.#context;
    this.#recoverAtMs = inputs.tableTimeMs + SECOND_MS;
    const wanting = [...graph.nodes].filter((node) => this.folds.has(node) || node.operator.isNarrowed);
    if (wanting.length + inputs.sources.filter(({ isNarrowed }) => isNarrowed).length === 0) return;
    for (const { account } of wanting) if (account.isSparse) account.trim();
    let roomBytes = budget.bytesAt('easy') - this.#pressure();
    const isCalm = (): boolean => roomBytes >= budget.bytesAt('easy') - budget.bytesAt('calm');
    if (isCalm()) for (const source of inputs.sources) source.recover(roomBytes / 2);
    const ranked = wanting.map((node) => ({ node, ...rankOf(node.owners) }));
    ranked.sort((left, right) => Number(right.isAlert) - Number(left.isAlert) || right.priority - left.priority || 0);
    for (const { node } of ranked) {
      const mayUnfold = this.folds.has(node) && this.#weightAt(node) === 1;
      const claimedBytes = mayUnfold
        ? this.#attempt(node, () => this.folds.recover(node, roomBytes, (window) => this.#rowsAllowed(window)))
        : 0;
      const { allowedBytes, bytes } = node.account;
      if (claimedBytes === 0 && isCalm())
        node.operator.recover(Math.max(0, Math.min(roomBytes / 2, MARKS.easy * allowedBytes - bytes)));
      roomBytes -= claimedBytes ?? 0;
    }
  }
}

/** Whether rows that a window held are still on their way to a node. They were all kept, so none should be sampled away. */
function isFolding({ operator, inputs }: Node): boolean {
  return operator instanceof Entries ? operator.isMidChore : inputs.filter(isNode).some(isFolding);
}
