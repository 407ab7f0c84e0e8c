/**
 * Picks from a window's candidates the set in which no gateway appears twice that has the most gateways, and then the most
 * readings. That is set packing, so the search is exact only within `STEPS_MAX` steps. Past that it gives the best so far,
 * which is never worse than taking the best first. The order in which candidates are given makes no difference.
 */
import { byName, type Contributor } from './partial.js';

const STEPS_MAX = 200_000;
const DEPTH_MAX = 1000;

export interface Choosable {
  /** The same for two only if they have the same gateways. */
  readonly name: string;
  readonly contributors: readonly Contributor[];
}

/** What a candidate of several gateways adds to having only those of them that also came singly. */
interface Gain {
  readonly gateways: number;
  readonly readings: number;
}

interface Bid<Candidate> extends Gain {
  readonly candidate: Candidate;
  readonly members: readonly string[];
}

const NO_GAIN: Gain = { gateways: 0, readings: 0 };

export function choose<Candidate extends Choosable>(candidates: readonly Candidate[]): Candidate[] {
  const singles = singlesOf(candidates);
  const bids = candidates
    .filter(({ contributors }) => contributors.length > 1)
    .map((candidate) => bidOf(candidate, singles))
    .filter((bid) => compareGains(bid, NO_GAIN) > 0)
    .sort((left, right) => compareGains(right, left) || byName(left.candidate, right.candidate));
  const budget = { steps: STEPS_MAX };
  const won = knotsOf(bids).flatMap((knot) => search(knot, budget));
  for (const name of won.flatMap(({ members }) => members)) singles.delete(name);
  return [...won.map(({ candidate }) => candidate), ...singles.values()].sort(byName);
}

/** The candidates of one gateway each, by that gateway. */
export function singlesOf<Candidate extends Choosable>(candidates: readonly Candidate[]): Map<string, Candidate> {
  return new Map(
    candidates.filter(({ contributors }) => contributors.length === 1).map((each) => [each.contributors[0].name, each]),
  );
}

function bidOf<Candidate extends Choosable>(candidate: Candidate, singles: Map<string, Candidate>): Bid<Candidate> {
  const gains = candidate.contributors.map(({ name, readings }) => {
    const single = singles.get(name)?.contributors[0];
    return { gateways: single ? 0 : 1, readings: readings - (single?.readings ?? 0) };
  });
  return { ...gains.reduce(plus), candidate, members: candidate.contributors.map(({ name }) => name) };
}

function plus(left: Gain, right: Gain): Gain {
  return { gateways: left.gateways + right.gateways, readings: left.readings + right.readings };
}

function compareGains(left: Gain, right: Gain): number {
  return left.gateways - right.gateways || left.readings - right.readings;
}

/** Splits bids into sets that have no gateway in common, each in the order given. */
function knotsOf<Candidate>(bids: readonly Bid<Candidate>[]): Bid<Candidate>[][] {
  const leaders = bids.map((_, index) => index);
  const leaderOf = (index: number): number => {
    let at = index;
    while (leaders[at] !== at) at = leaders[at] = leaders[leaders[at]];
    return at;
  };
  const holders = new Map<string, number>();
  for (const [index, { members }] of bids.entries()) {
    for (const name of members) {
      leaders[leaderOf(index)] = leaderOf(holders.get(name) ?? index);
      holders.set(name, index);
    }
  }
  const knots: Bid<Candidate>[][] = bids.map(() => []);
  for (const [index, bid] of bids.entries()) knots[leaderOf(index)].push(bid);
  return knots.filter(({ length }) => length > 0);
}

function search<Candidate>(bids: readonly Bid<Candidate>[], budget: { steps: number }): Bid<Candidate>[] {
  const taken = new Set<string>();
  const take = ({ members }: Bid<Candidate>): boolean => {
    budget.steps -= members.length;
    if (members.some((name) => taken.has(name))) return false;
    for (const name of members) taken.add(name);
    return true;
  };
  let best = bids.filter(take);
  let bestGain = best.reduce(plus, NO_GAIN);
  taken.clear();
  // The most that the bids from each place on could add.
  const hopes = [NO_GAIN];
  for (const { gateways, readings } of bids.toReversed())
    hopes.push(plus(hopes[hopes.length - 1], { gateways, readings: Math.max(0, readings) }));
  hopes.reverse();
  const path: Bid<Candidate>[] = [];
  const extend = (from: number, gain: Gain): void => {
    if (compareGains(gain, bestGain) > 0) [best, bestGain] = [[...path], gain];
    for (let index = from; index < bids.length && budget.steps > 0 && path.length < DEPTH_MAX; index++) {
      const bid = bids[index];
      if (compareGains(plus(gain, hopes[index]), bestGain) <= 0) return;
      if (!take(bid)) continue;
      path.push(bid);
      extend(index + 1, plus(gain, bid));
      path.pop();
      for (const name of bid.members) taken.delete(name);
    }
  };
  extend(0, NO_GAIN);
  return best;
}
