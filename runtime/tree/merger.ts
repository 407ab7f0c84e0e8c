import { bitOf, type Method } from '../estimates/estimate.js';
import type { Functions } from '../functions/registry.js';
import { type Precision, Summaries, WHOLE } from '../partials/summaries.js';
import { originOf } from '../planning/origins.js';
import type { Plan, PlanOf } from '../planning/plan.js';
import { Slab } from '../state/slab.js';
import type { Value } from '../values.js';
import type { PartialsRoute } from './route.js';
import { isWindowState } from './well-formed.js';
import type { Group, WindowState } from './window-state.js';

const BYTES_MAX = 16 * 1024 * 1024;
/** A group travels with so many distinct values at most, and past that as a synopsis. Each later one is for lack of room. */
const PRECISIONS: readonly Precision[] = [{ exactMax: 1024 }, { exactMax: 128 }, { exactMax: 32, binsMax: 256 }];
/** New keys may fill this share of the limit. The rest is for the synopses of those that are in to grow. */
const KEYS_SHARE = 3 / 4;
/** An entry, its place in the map, and its key. */
const ENTRY_BYTES = 200;

interface Entry {
  readonly key: readonly Value[];
  readonly record: number;
  doubts: number;
  weight: number;
  /** For each of `HIDERS`: in how many of the states that had it this key had a group. */
  readonly shownCounts: number[];
}

/** By these a gateway can have had readings of a key for which it has no group. */
const HIDERS = ['overflow', 'sampling', 'truncation'] as const;

/**
 * Merges the states that several gateways have of one window, with no engine. Each must be added once.
 *
 * Memory: about `bytesMax`. Near that, synopses are condensed, and then new keys go to the overflow group. An EXACT route
 * gives up nothing: a state that is not exact, or that comes when there is no room, is refused.
 */
export class Merger {
  #window: Omit<WindowState, 'groups'> | undefined;
  #overflow: Entry | undefined;
  /** How many states have had each of `HIDERS`. */
  readonly #hidingCounts = HIDERS.map(() => 0);
  #weightMax = 1;
  #keyBytes = 0;
  #step = 0;
  #relievedBytes = 0;
  #isClosedToKeys = false;
  readonly #entries = new Map<string, Entry>();
  readonly #summaries: Summaries;
  readonly #records: Slab;
  readonly #route: PartialsRoute;
  readonly #functions: Functions;
  readonly #bytesMax: number;

  constructor(route: PartialsRoute, functions: Functions, bytesMax = BYTES_MAX) {
    this.#summaries = new Summaries(route.panes, functions, route.isExact ? WHOLE : PRECISIONS[0]);
    this.#records = new Slab(this.#summaries.account, Math.max(1, this.#summaries.estimator.summary.width));
    [this.#route, this.#functions, this.#bytesMax] = [route, functions, bytesMax];
  }

  get bytes(): number {
    return this.#summaries.account.budget.bytes + this.#keyBytes;
  }

  /** Takes what has come over a network. Returns false, and changes nothing, if it is malformed or of another window. */
  add(state: WindowState): boolean {
    return this.#addIf(state, (window) => state.start === window.start && state.end === window.end);
  }

  /** The same for a window after those so far, which makes a span of them. */
  extend(state: WindowState): boolean {
    return this.#addIf(state, (window) => state.start >= window.end);
  }

  /** Its groups are in order of key, whatever the order of adding. With nothing added, it starts and ends at 0. */
  take(): WindowState {
    const entries = [...this.#entries.values()].sort((left, right) => compareKeys(left.key, right.key));
    const groups = [...entries, ...(this.#overflow ? [this.#overflow] : [])].map((entry) => this.#groupOf(entry));
    return { ...(this.#window ?? { start: 0, end: 0, readings: 0, isPartial: false }), groups };
  }

  #addIf(state: WindowState, fits: (window: Omit<WindowState, 'groups'>) => boolean): boolean {
    if (!isWindowState(this.#route, state)) return false;
    const before = this.#window;
    if ((before !== undefined && !fits(before)) || !this.#mayTake(state.groups)) return false;
    this.#window = {
      start: before?.start ?? state.start,
      end: state.end,
      readings: Math.min(Number.MAX_SAFE_INTEGER, (before?.readings ?? 0) + state.readings),
      isPartial: state.isPartial || (before?.isPartial ?? false),
    };
    const hiding = this.#hidersIn(state.groups);
    for (const hider of hiding) this.#hidingCounts[hider]++;
    for (const group of state.groups) this.#merge(group, hiding);
    return true;
  }

  /** As places in `HIDERS`. */
  #hidersIn(groups: readonly Group[]): number[] {
    const isDoubted = (method: Method): boolean => groups.some(({ doubts = 0 }) => doubts & bitOf(method));
    const found = {
      overflow: groups.some(({ overflow }) => overflow),
      sampling: isDoubted('sampling') && !keepsEveryGroup(this.#route.panes),
      truncation: isDoubted('truncation'),
    };
    return HIDERS.flatMap((hider, place) => (found[hider] ? place : []));
  }

  /** A state is spoilt by a merge that fails half way, so each group is tried on a spare one first. */
  #mayTake(groups: readonly Group[]): boolean {
    const isInexact = ({ overflow, doubts }: Group): boolean => Boolean(overflow || doubts);
    if (this.#route.isExact && (this.bytes > this.#bytesMax || groups.some(isInexact))) return false;
    const trial = new Summaries(this.#route.panes, this.#functions, this.#summaries.precision);
    return groups.every((group) => trial.isSound(group));
  }

  #merge(group: Group, hiding: readonly number[]): void {
    const entry = this.#entryFor(group);
    const weight = this.#summaries.merge(this.#records.data, entry.record, group) as number;
    entry.weight = Math.max(entry.weight, weight);
    entry.doubts |= group.doubts ?? 0;
    this.#weightMax = Math.max(this.#weightMax, weight);
    for (const hider of hiding) entry.shownCounts[hider]++;
    if (!this.#route.isExact && this.bytes > Math.max(KEYS_SHARE * this.#bytesMax, this.#relievedBytes))
      this.#relieve();
  }

  #entryFor({ key, overflow }: Group): Entry {
    const name = JSON.stringify(key);
    const known = overflow ? undefined : this.#entries.get(name);
    const isFull = this.#isClosedToKeys && this.bytes > this.#bytesMax && this.#summaries.estimator.summary.hasGrown;
    if (known !== undefined && (!isFull || key.length === 0)) return known;
    if (known !== undefined) known.doubts |= bitOf('overflow');
    if (overflow || this.#isClosedToKeys) {
      this.#overflow ??= this.#create(key.map(() => null));
      return this.#overflow;
    }
    const entry = this.#create(key);
    this.#entries.set(name, entry);
    this.#keyBytes += ENTRY_BYTES + 2 * name.length;
    return entry;
  }

  #create(key: readonly Value[]): Entry {
    const record = this.#records.allocate();
    this.#summaries.estimator.summary.empty(this.#records.data, record);
    return { key, record, doubts: 0, weight: 1, shownCounts: HIDERS.map(() => 0) };
  }

  /** Once a key has been turned away no other is let in, so that those which are in lack nothing. */
  #relieve(): void {
    const { estimator, precision, pools, account } = this.#summaries;
    const isTight = (): boolean => this.bytes > KEYS_SHARE * this.#bytesMax;
    pools.sweep([account]);
    while (isTight() && this.#step + 1 < PRECISIONS.length) {
      Object.assign(precision, PRECISIONS[++this.#step]);
      for (const { record } of this.#entries.values()) estimator.summary.condense(this.#records.data, record);
      pools.sweep([account]);
    }
    this.#isClosedToKeys ||= isTight();
    this.#relievedBytes = this.bytes + this.#bytesMax / 16;
  }

  #groupOf(entry: Entry): Group {
    const { estimator } = this.#summaries;
    const { key, record, shownCounts } = entry;
    const isOverflow = entry === this.#overflow;
    const hiders = HIDERS.filter((_, place) => shownCounts[place] < this.#hidingCounts[place]);
    const doubts = hiders.reduce((bits, hider) => bits | bitOf(hider), entry.doubts);
    const weight = hiders.includes('sampling') ? this.#weightMax : entry.weight;
    const states = estimator.encode(this.#records.data, record);
    if (doubts & bitOf('sampling') && weight < Infinity)
      states.push(estimator.encodeSampling(this.#records.data, record, weight));
    return { key, states, ...(isOverflow && { overflow: true }), ...(doubts !== 0 && { doubts }) };
  }
}

/** Sampling keeps some rows of each of its own keys, so a group of such keys outlives it unless a filter follows. */
function keepsEveryGroup({ keys, inputs: [input] }: PlanOf<'panes'>): boolean {
  const isKept = (plan: Plan, column: number): boolean => {
    if (plan.kind === 'sample') return plan.keys.includes(column);
    const origin = originOf(plan, column);
    const passes = (plan.kind === 'project' || plan.kind === 'stamp') && origin.kind === 'copy';
    return passes && isKept(origin.of[0].input, origin.of[0].column);
  };
  return keys.every((key) => isKept(input, key));
}

/** NULL comes first. */
function compareKeys(left: readonly Value[], right: readonly Value[]): number {
  const index = left.findIndex((value, place) => value !== right[place]);
  if (index < 0) return 0;
  const [one, other] = [left[index], right[index]];
  return one === null || (other !== null && one < other) ? -1 : 1;
}
