/** Works out who is below a gateway from what its children last said. */
import type { Acquaintance } from './child.js';
import type { Offer } from './parents.js';
import { HOPS_MAX, MEMBERS_MAX } from './wire.js';

export interface Listing {
  readonly name: string;
  /** Undefined if it has never spoken. */
  readonly known: Acquaintance | undefined;
}

/** The gateways with inputs below `own` that send a query, or with no query all of them, each with its fewest hops. */
export function membersBelow(own: string, children: Iterable<Listing>, query?: string): Map<string, number> {
  const members = new Map<string, number>();
  for (const child of children) {
    for (const [name, hops] of membersOf(child, query)) {
      // In a loop, a gateway hears of itself, and of one that has left from further away each time round.
      if (name === own || hops >= HOPS_MAX || members.size >= MEMBERS_MAX - 1) continue;
      members.set(name, Math.min(hops + 1, members.get(name) ?? Infinity));
    }
  }
  return members;
}

function membersOf({ name, known }: Listing, query: string | undefined): Offer['members'] {
  if (known === undefined) return [[name, 0]];
  if (known.elsewhere) return [];
  if (query === undefined) return known.members;
  const sent = known.queries.find(([each]) => each === query);
  if (sent === undefined) return [];
  const lacking = new Set(sent[2]);
  return known.members.filter(([member]) => !lacking.has(member));
}

/** What a gateway tells its parent, given the fingerprints of the queries that it sends. */
export function offerOf(
  { name, hasInputs }: { readonly name: string; readonly hasInputs: boolean },
  children: readonly Listing[],
  fingerprints: ReadonlyMap<string, string>,
): Offer {
  const below = [...membersBelow(name, children)];
  return {
    members: hasInputs ? [[name, 0], ...below] : below,
    queries: [...fingerprints].map(([query, fingerprint]) => {
      const sending = membersBelow(name, children, query);
      return [query, fingerprint, below.flatMap(([member]) => (sending.has(member) ? [] : member))];
    }),
  };
}
