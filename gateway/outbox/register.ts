/** Outputs have no names, and a config may be edited between two starts. This tells which of today's is which of the last's. */
import { plural } from '../../drivers/text.js';
import { fingerprint } from '../../runtime/fingerprint.js';
import { foldName } from '../../runtime/names.js';
import { describeTransport, isOverNetwork, type OutputSetup } from '../config/setup.js';
import type { Log } from '../log.js';
import type { Store } from '../store/store.js';
import { allowanceNameOf } from './allowance.js';
import { clearShelf, shelvesIn } from './shelf.js';

const KEPT_AS = 'outputs';

interface Likeness {
  /** Where it leads, as the log has it. Outputs that differ in this are never the same. */
  readonly to: string;
  /** A digest, since a URL's path may hold a token. */
  readonly url: string;
  readonly from: string;
}

type Registered = Likeness & { readonly number: number; readonly isOverNetwork: boolean };

/** What else has to be alike, at each try. */
const TRIES = [['url', 'from'], ['url'], ['from'], []] as const;

function likenessOf({ transport, takesAll, queries }: OutputSetup): Likeness {
  const url = 'url' in transport && transport.url !== undefined ? new URL(transport.url) : undefined;
  return {
    to: describeTransport(transport),
    url: fingerprint([url?.pathname, url?.search]),
    from: fingerprint(takesAll ? [] : queries.map(({ name }) => foldName(name)).sort()),
  };
}

/** Gives each output the number that it had, or a new one. What was kept for outputs that are gone is dropped. */
export function numberOutputs(setups: readonly OutputSetup[], store: Store, log: Log): Map<OutputSetup, number> {
  const before = store.recall<Registered[]>(KEPT_AS) ?? [];
  const unclaimed = new Set(before);
  const numbers = new Map<OutputSetup, number>();
  for (const traits of TRIES) {
    for (const setup of setups.filter((each) => !numbers.has(each))) {
      const likeness = likenessOf(setup);
      const same = [...unclaimed].find(
        (old) => old.to === likeness.to && traits.every((key) => old[key] === likeness[key]),
      );
      if (same === undefined) continue;
      unclaimed.delete(same);
      numbers.set(setup, same.number);
    }
  }
  let lastNumber = Math.max(0, ...before.map(({ number }) => number));
  const registered = setups.map((setup): Registered => {
    const number = numbers.get(setup) ?? ++lastNumber;
    numbers.set(setup, number);
    return { ...likenessOf(setup), number, isOverNetwork: isOverNetwork(setup.transport) };
  });
  for (const { number } of unclaimed) store.keep(allowanceNameOf(number), undefined);
  for (const number of shelvesIn(store).filter((each) => !registered.some((output) => output.number === each))) {
    const gone = before.find((old) => old.number === number);
    const backlog = plural(clearShelf(store, number), 'result');
    if (gone?.isOverNetwork !== false)
      log(
        'warn',
        `the output to ${gone?.to ?? 'an unknown place'} is gone from the config, so its backlog of ${backlog} is dropped`,
      );
  }
  if (JSON.stringify(registered) !== JSON.stringify(before)) store.keep(KEPT_AS, registered);
  return numbers;
}
