/** What an engine asks of a host that keeps retained streams for it, outside its memory. */
import type { Consumer } from '../operators/outlet.js';
import type { Plan } from '../planning/plan.js';
import type { Pools } from '../pools.js';
import type { Column } from '../values.js';

/** A declared or derived stream that says RETAIN. */
export interface RetainedStream {
  readonly name: string;
  /** One for each of the plan's. */
  readonly columns: readonly Column[];
  readonly retainMs: number;
  /** The column that holds each reading's time, if one does. */
  readonly timeBy?: string | undefined;
  readonly plan: Plan;
}

/** Both ends are included. */
export interface Period {
  readonly fromMs: number;
  readonly throughMs: number;
}

/** How much of a stream's past is at hand. */
export interface Extent {
  /** Every reading from this time on is there. */
  readonly heldSinceMs: number;
  readonly length: number;
  /** The time of the oldest; Infinity if there is none. */
  readonly oldestMs: number;
}

export interface BlockPlace {
  readonly id: number;
  /** How many readings its stream had had before the block's first. */
  readonly serial: number;
}

/** Where to find some of a stream's readings. It is plain data, and small however many they are. */
export interface Past {
  readonly columns: readonly Column[];
  /** The readings that are meant. Blocks may hold others. In order and apart. */
  readonly periods: readonly Period[];
  readonly blocks: readonly BlockPlace[];
  /** One more block, of the readings that are not stored in any yet. */
  readonly latest: Uint8Array;
  /** No reading is earlier than this, and there are no more than so many. */
  readonly firstMs: number;
  readonly countMax: number;
}

/** The bytes of each block in turn, or undefined for one that is damaged or gone. */
export type FetchBlocks = (places: readonly BlockPlace[]) => Iterable<Uint8Array | undefined>;

export interface KeptStream extends Extent {
  /** The time of the last reading that the engine has sent, and how many it has sent with that time. */
  readonly latest: { readonly timeMs: number; readonly count: number };
  /** A time from which there are about so many readings; -Infinity if there are no more in all. */
  sinceLast(count: number): number;
  select(period: Period): Past;
}

export interface HistoryKeeper {
  /** Where a stream's readings are to be sent. Their texts and estimates are in `pools`. */
  open(stream: RetainedStream, pools: Pools): Consumer;
  /** An opened stream, as of an instant. */
  survey(name: string, timeMs: number): KeptStream;
  readonly fetch: FetchBlocks;
}
