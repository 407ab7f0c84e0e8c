/** Which of the inputs of the last run each input is, so that it finds what it left in the store and at its broker. */
import { isDeepStrictEqual } from 'node:util';
import { fingerprint } from '../../runtime/fingerprint.js';
import { foldName } from '../../runtime/names.js';
import { describeTransport, type InputSetup } from '../config/setup.js';
import type { Store } from '../store/store.js';

const KEPT_AS = 'inputs';

export interface Identified {
  readonly setup: InputSetup;
  readonly id: string;
  readonly isNew: boolean;
}

interface Identity {
  readonly id: string;
  readonly stream: string;
  readonly kind: string;
  readonly source: string;
}

/**
 * An id for each input. The order of the config does not matter, and an input whose topic, broker or port has been edited
 * takes over from one of its stream and kind that is no longer there.
 */
export function identify(inputs: readonly InputSetup[], store: Store, random: () => number): Identified[] {
  const recalled = store.recall<Identity[]>(KEPT_AS) ?? [];
  const unclaimed = new Set(recalled);
  const claim = (fits: (former: Identity) => boolean): string | undefined => {
    const former = [...unclaimed].find(fits);
    if (former !== undefined) unclaimed.delete(former);
    return former?.id;
  };
  const identities = inputs
    .map(({ stream: { name }, transport }) => {
      const [stream, kind, source] = [foldName(name), transport.kind, describeTransport(transport)];
      return { stream, kind, source, id: claim((former) => former.stream === stream && former.source === source) };
    })
    .map((input, index) => ({
      ...input,
      id:
        input.id ??
        claim(({ stream, kind }) => stream === input.stream && kind === input.kind) ??
        fingerprint([random(), input, index]),
    }));
  if (!isDeepStrictEqual(identities, recalled)) store.keep(KEPT_AS, identities);
  return identities.map(({ id }, index) => ({
    setup: inputs[index],
    id,
    isNew: !recalled.some((former) => former.id === id),
  }));
}
