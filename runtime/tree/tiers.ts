/** Where each query of a program runs, once some are sent up a tree of gateways. */

import { STATUS_STREAM } from '../budget/status-stream.js';
import { type Problem, WeirError } from '../errors.js';
import { findByName, foldName, isAmong } from '../names.js';
import { definitionOf, type Program, unplaced } from '../planning/program.js';
import type { Query } from '../planning/query.js';
import type { Placement } from './route.js';
import { type Routing, routingOf } from './routing.js';

export type Tier =
  /** Every gateway does its part, and the root puts those together. */
  | { readonly kind: 'sent'; readonly routing: Routing }
  /** It reads queries that are sent, and no other stream. */
  | { readonly kind: 'root'; readonly sent: readonly string[] }
  /** It reads nothing that is sent, so each gateway runs it over its own readings. */
  | { readonly kind: 'each'; readonly streams: readonly string[] }
  /** It reads both: at the root, the whole tree's rows of some and just the root's own readings of the others. */
  | { readonly kind: 'mixed'; readonly sent: readonly string[]; readonly streams: readonly string[] };

/** By folded name. A listed query is not sent if it has no route, or if it reads one that is. */
export function tiersOf(placed: Program, listed: readonly string[]): Map<string, Tier> {
  const program = unplaced(placed);
  const wanted = new Set(listed.map(foldName));
  const tiers = new Map<string, Tier>();
  for (const query of program.queries) {
    const tier = tierByInputs(query, program, tiers);
    const routing = tier.kind === 'each' && wanted.has(foldName(query.name)) && routingOf(program, query.name);
    tiers.set(foldName(query.name), routing && 'route' in routing ? { kind: 'sent', routing } : tier);
  }
  return tiers;
}

function tierByInputs({ reads = [] }: Query, { catalog }: Program, tiers: ReadonlyMap<string, Tier>): Tier {
  const [sent, streams] = [new Set<string>(), new Set<string>()];
  for (const name of reads) {
    const tier = tiers.get(name) ?? { kind: 'each', streams: findByName(catalog.readables, name)?.plan.streams ?? [] };
    if (tier.kind === 'sent') sent.add(tier.routing.route.name);
    for (const each of 'sent' in tier ? tier.sent : []) sent.add(each);
    for (const each of 'streams' in tier ? tier.streams : []) streams.add(each);
  }
  if (sent.size === 0) return { kind: 'each', streams: [...streams] };
  return streams.size === 0
    ? { kind: 'root', sent: [...sent] }
    : { kind: 'mixed', sent: [...sent], streams: [...streams] };
}

export function isAtRoot({ kind }: Tier): boolean {
  return kind === 'sent' || kind === 'root';
}

/** Whether a query goes by a gateway's own readings, and this one has an input for none of them. */
export function isUnfed(tier: Tier, { fed }: Placement): boolean {
  if (fed === undefined || tier.kind !== 'each' || tier.streams.length === 0) return false;
  return !tier.streams.some((name) => isAmong([...fed, STATUS_STREAM.name], name));
}

/** With the query that it is about. One with no `span` is about a name that the program lacks. */
export type QueryProblem = Problem & { readonly query: string };

export interface SentCheck {
  /** Any of these is a reason not to start. */
  readonly errors: readonly QueryProblem[];
  readonly warnings: readonly QueryProblem[];
}

/** What is wrong, or worth knowing, if a gateway lists these under `uplink.queries`. */
export function checkSent(program: Program, listed: readonly string[]): SentCheck {
  const errors: QueryProblem[] = [];
  const warnings: QueryProblem[] = [];
  const tiers = tiersOf(program, listed);
  for (const name of listed) {
    const kind = tiers.get(foldName(name))?.kind;
    if (kind === undefined || kind === 'each') errors.push({ ...(routingOf(program, name) as Problem), query: name });
  }
  for (const query of program.queries) {
    const { name } = query;
    const tier = tiers.get(foldName(name)) as Tier;
    const isListed = isAmong(listed, name);
    const about = { query: name, span: definitionOf(program, query).name.span };
    if (tier.kind === 'sent') warnings.push(...tier.routing.assumptions.map((each) => ({ ...each, query: name })));
    else if (tier.kind === 'mixed' && (isListed || query.kind === 'alert'))
      errors.push({ ...about, ...mixed(name, tier) });
    else if (tier.kind === 'root' && isListed) {
      const message = `${name} reads ${tier.sent.join(' and ')}, so it runs at the root, and is not sent itself`;
      warnings.push({ ...about, code: 'runs-at-root', message, hint: 'it need not be listed' });
    }
  }
  return { errors, warnings };
}

function mixed(name: string, tier: Extract<Tier, { kind: 'mixed' }>): Problem {
  const [sent, streams] = [tier.sent, tier.streams].map((names) => names.join(' and '));
  return {
    code: 'mixed-tiers',
    message: `no one gateway has all that ${name} reads: only the root has the whole of ${sent}, and ${streams} is not sent there`,
    hint: `uplink a query with what it needs of ${streams}, and have it read that`,
  };
}

/** Throws if a change to a program makes a mistake that was not there. A sent query may be dropped. */
export function refuseWorse(before: Program, after: Program, listed: readonly string[]): void {
  if (listed.length === 0) return;
  const old = checkSent(before, listed).errors.map(({ code, query }) => `${code} ${query}`);
  const made = checkSent(after, listed).errors.find(
    ({ code, query }) => code !== 'unknown-name' && !old.includes(`${code} ${query}`),
  );
  if (made !== undefined) throw new WeirError(made);
}
