import type { Choose, Feed, Node, Owner } from '../graph.js';
import { type OnFault, Outlet } from '../operators/outlet.js';
import { memoryMsOf } from '../planning/memory-span.js';
import { overPlans, type Plan } from '../planning/plan.js';
import type { Workings } from '../run.js';
import { Account, type Budget } from '../state/memory.js';
import { Feeder } from './feeder.js';
import type { FetchBlocks } from './keeper.js';
import type { Retention } from './retention.js';
import { planWarmUp, type WarmPlan } from './warm-plan.js';

/** The engine does nothing else meanwhile. A query that is only being followed has a work limit, and gets less. */
const STANDING = { readingsMax: 10_000_000, workMax: 20_000_000 };
const FOLLOWED = { readingsMax: 100_000, workMax: 1_000_000 };
/** Of the readings that fitted in memory at one try, the next is given this share. */
const FITTING_SHARE = 0.6;

export interface Warming extends Workings {
  readonly budget: Budget;
  readonly retention: Retention;
  readonly onFault: OnFault;
  accounts(): Account[];
  resetWork(): void;
}

/**
 * Adds a plan with its steps as they would be had it been running all along, as far as history and memory go. It gives no
 * result for any instant before the present. If its rows do not fit, it is tried folded, then with less, and then cold.
 */
export function addWarm(
  owner: Owner,
  beforeStart: (end: Feed) => void,
  { workMax, hasKeys }: { workMax: number; hasKeys: boolean },
  engine: Warming,
): void {
  const limits = workMax < Infinity ? FOLLOWED : STANDING;
  const fetch = engine.settings.history?.fetch;
  const canFold = overPlans<boolean>((plan, of) => plan.folded !== undefined || plan.inputs.some(of))(owner.plan);
  let { readingsMax } = limits;
  for (const attempt of canFold ? ['exact', 'folded', 'less'] : ['exact', 'less']) {
    const plan = fetch && planWarmUp(owner.plan, { readingsMax, mayBackdate: !hasKeys }, engine, engine.retention);
    if (fetch === undefined || plan === undefined) break;
    const warmUp = new WarmUp(plan, { folds: attempt !== 'exact', workMax: limits.workMax }, fetch, engine);
    try {
      if (warmUp.runRoots()) {
        warmUp.join(owner, beforeStart);
        return;
      }
    } finally {
      warmUp.close();
    }
    if (attempt === 'folded' || !canFold) readingsMax = Math.floor(FITTING_SHARE * warmUp.readingCount);
  }
  engine.graph.add(owner, beforeStart);
}

interface Way {
  /** Whether aggregates over sliding windows run on their folded plans. */
  readonly folds: boolean;
  readonly workMax: number;
}

/** One try. The new steps read stand-ins for their streams, and are wired to the live ones once they have caught up. */
class WarmUp {
  readingCount = 0;
  #hasFailed = false;
  /** All by fingerprint. */
  readonly #standIns = new Map<string, Feed>();
  readonly #opened = new Map<string, Feed>();
  /** By the outlet of the live one. A table has no past, so its present rows stand for that. */
  readonly #tables = new Map<Outlet, { readonly live: Feed; readonly outlet: Outlet }>();
  readonly #feeders: Feeder[] = [];
  /** They keep the steps alive until the query has claimed them. */
  readonly #owners: Owner[] = [];
  readonly #plan: WarmPlan;
  readonly #way: Way;
  readonly #engine: Warming;

  constructor(plan: WarmPlan, way: Way, fetch: FetchBlocks, engine: Warming) {
    [this.#plan, this.#way, this.#engine] = [plan, way, engine];
    for (const { plan: stream, kept, throughMs } of plan.splices) {
      const outlet = new Outlet(new Account(), stream.names.length, engine.onFault);
      this.#standIns.set(stream.fingerprint, { outlet });
      if (kept !== undefined) this.#feeders.push(new Feeder(outlet, throughMs, kept, plan.readFromMs, fetch));
    }
  }

  /** Returns false if they do not fit in memory. */
  runRoots(): boolean {
    const { roots, splices, fromMs, joinMs, nowMs } = this.#plan;
    try {
      for (const { plan } of splices.filter(({ kept }) => kept === undefined)) {
        const { outlet } = this.#standIns.get(plan.fingerprint) as Feed;
        const [begin, push, advance] = [
          outlet.begin.bind(outlet),
          outlet.forward.bind(outlet),
          outlet.advance.bind(outlet),
        ];
        this.#add({ plan, consumer: { begin, push, advance } }, plan);
      }
      for (const plan of roots) this.#add({ plan });
    } catch {
      return false;
    }
    for (const { live, outlet } of this.#tables.values()) {
      live.outlet.flush();
      outlet.begin(fromMs - 1);
      live.holder?.replay(outlet, fromMs - 1);
      outlet.advance(live.outlet.throughMs as number);
    }
    for (const { plan, kept } of splices)
      if (kept !== undefined && !plan.isUnordered) this.#standIns.get(plan.fingerprint)?.outlet.begin(fromMs);
    const hasRoom = (): boolean => !this.#hasFailed && this.#engine.budget.bytesBelow('easy') >= 0;
    return joinMs === fromMs && joinMs < nowMs
      ? hasRoom()
      : this.#feed(joinMs < nowMs ? joinMs - 1 : Infinity, hasRoom);
  }

  join(owner: Owner, beforeStart: (end: Feed) => void): void {
    const { graph } = this.#engine;
    const { roots, splices, nowMs } = this.#plan;
    const isRoot = (plan: Plan): boolean => roots.some(({ fingerprint }) => fingerprint === plan.fingerprint);
    const choose: Choose = (plan, open) => {
      const isOwn = isRoot(plan) || (plan.isUnordered && this.#plan.joinMs < nowMs);
      return this.#standIns.get(plan.fingerprint) ?? (isOwn ? this.#own(plan, open) : undefined);
    };
    graph.add(owner, beforeStart, choose);
    this.#feed(Infinity, () => true);
    for (const { plan, live } of splices) graph.rewire(this.#standIns.get(plan.fingerprint) as Feed, live);
    for (const standIn of this.#tables.values()) graph.rewire(standIn, standIn.live);
    if (this.#feeders.every(({ lostCount }) => lostCount === 0)) return;
    for (const node of graph.nodes)
      if (this.#opened.get(node.plan.fingerprint) === node && memoryMsOf(node.plan) > 0)
        node.lapses.droppedUntilMs = nowMs + memoryMsOf(node.plan);
  }

  close(): void {
    for (const owner of this.#owners) this.#engine.graph.remove(owner);
    this.#engine.resetWork();
  }

  /** A running stream that is `copied` is opened again, in place of its stand-in. */
  #add(parts: Owner, copied?: Plan): void {
    const onFault = (): void => {
      this.#hasFailed = true;
    };
    const choose: Choose = (plan, open) => {
      if (plan === copied) return open(plan);
      if (plan.kind === 'table') return this.#standInFor(this.#engine.feedOf(plan) as Feed);
      return this.#standIns.get(plan.fingerprint) ?? this.#own(plan, open);
    };
    const owner = { ...parts, onFault };
    this.#owners.push(owner);
    this.#engine.graph.add(owner, undefined, choose);
  }

  #standInFor(live: Feed): Feed {
    const standIn = this.#tables.get(live.outlet) ?? {
      live,
      outlet: new Outlet(new Account(), live.outlet.width, this.#engine.onFault),
    };
    this.#tables.set(live.outlet, standIn);
    return standIn;
  }

  #own(plan: Plan, open: (running: Plan) => Node): Feed {
    const known = this.#opened.get(plan.fingerprint);
    if (known !== undefined) return known;
    const running = (this.#way.folds && plan.folded) || plan;
    const node = open(running);
    node.account.workMax = node.edgeAccount.workMax = this.#way.workMax;
    if (running !== plan) this.#engine.governor.folds.of(node);
    this.#opened.set(plan.fingerprint, node);
    return node;
  }

  /** The stream that is furthest behind goes next, so that none has to wait long for another. */
  #feed(untilMs: number, mayGoOn: () => boolean): boolean {
    const { pools } = this.#engine;
    for (const open = new Set(this.#feeders); open.size > 0; ) {
      const feeder = [...open].reduce((least, each) => (each.throughMs < least.throughMs ? each : least));
      const count = feeder.step(untilMs, pools);
      if (count === 0) open.delete(feeder);
      this.readingCount += count;
      if (pools.isSweepDue) pools.sweep([...this.#engine.accounts(), ...this.#feeders.map(({ account }) => account)]);
      if (!mayGoOn()) return false;
    }
    return true;
  }
}
