/** What is known of a stream's history besides its blocks, and has to outlive them. */
import type { Period } from '../../runtime/history/keeper.js';
import type { Store } from '../store/store.js';
import type { StoredBlock } from './blocks.js';

/** JSON has no infinities. */
const LONG_MS = Number.MAX_SAFE_INTEGER;

/** A place in a stream: just after so many of the readings at one time, with every instant through another complete. */
export interface Position {
  timeMs: number;
  count: number;
  throughMs: number;
}

/** An archive file, and its length as of the blocks that have been removed. */
export interface ArchiveMark {
  readonly file: string;
  readonly bytes: number;
}

interface Entries {
  /** As last declared. A stream that is no longer retained goes on ageing by these. */
  readonly name: string;
  readonly retainMs: number;
  readonly timeBy: string | undefined;
  /** The stream has been kept without a pause since this time. */
  readonly wholeSinceMs: number;
  /** How many readings have been stored in all, the time of the last, and how many had that time. */
  readonly serial: number;
  readonly lastMs: number;
  readonly lastCount: number;
  readonly aroundAlerts: readonly Period[];
  readonly archive: ArchiveMark | undefined;
}

export interface Ledger extends Entries {
  change(entries: Partial<Entries>): void;
  discard(): void;
}

/** If it has been lost, the `newest` block tells enough to go on. */
export function recallLedger(store: Store, key: string, newest: StoredBlock | undefined): Ledger {
  const keptAs = `history ${key}`;
  const ledger: Ledger = {
    name: nameIn(key),
    retainMs: LONG_MS,
    timeBy: undefined,
    wholeSinceMs: -LONG_MS,
    serial: newest === undefined ? 0 : newest.serial + newest.count,
    lastMs: newest?.lastMs ?? -LONG_MS,
    lastCount: LONG_MS,
    aroundAlerts: [],
    archive: undefined,
    ...store.recall<Entries>(keptAs),
    change: (entries) => store.keep(keptAs, Object.assign(ledger, entries)),
    discard: () => store.keep(keptAs, undefined),
  };
  return ledger;
}

/** Blocks whose key is damaged are shown under what is left of it, until the quota takes them. */
function nameIn(key: string): string {
  try {
    return String(JSON.parse(key));
  } catch {
    return String(key);
  }
}
