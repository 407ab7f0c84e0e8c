import { SECOND_MS } from '../../runtime/time.js';
import type { Place, Zone } from './zones.js';

/** How fast the memory of a strong read fades. It is what lets a door keep a tag through a few missed reads. */
const FADE_DB_PER_MS = 1 / SECOND_MS;
const RANKS_MAX = 32;
/** Orders the reads of one millisecond. */
const TIE_BREAK_MS = 1e-6;

export interface Read {
  readonly tag: string;
  readonly reader: string;
  readonly antenna: string;
  readonly rssi: number | null;
  readonly timeMs: number;
}

/** Times after the first count from it. */
export type SavedSighting = [
  zone: string,
  firstMs: number,
  lastMs: number,
  readCount: number,
  strength: number,
  reader: string,
  strongest: [reader: string, antenna: string, rssi: number | null, timeMs: number],
  passes: [rank: number, weight: number, meanMs: number][],
];

/** What one zone has heard of one tag. Memory: fixed. */
export class Sighting {
  readonly zone: Zone;
  readonly firstMs: number;
  lastMs = -Infinity;
  readCount = 0;
  strongest: Read;
  /** The reader that heard it last. */
  reader: string;
  /** A fading peak, taken back to `firstMs`. */
  #strength = -Infinity;
  /** When each antenna heard it: the mean of the times of its reads, weighted by their power. */
  readonly #passes = new Map<number, { weight: number; meanMs: number }>();

  constructor(zone: Zone, first: Read) {
    this.zone = zone;
    this.firstMs = first.timeMs;
    this.strongest = first;
    this.reader = first.reader;
  }

  static restore(tag: string, saved: SavedSighting, zoneOf: (name: string) => Zone, shiftMs: number): Sighting {
    const [zone, savedMs, lastMs, readCount, strength, lastReader, [reader, antenna, rssi, timeMs], passes] = saved;
    const firstMs = savedMs + shiftMs;
    const sighting = new Sighting(zoneOf(zone), { tag, reader: lastReader, antenna, rssi, timeMs: firstMs });
    sighting.strongest = { tag, reader, antenna, rssi, timeMs: firstMs + timeMs };
    [sighting.lastMs, sighting.readCount, sighting.#strength] = [firstMs + lastMs, readCount, strength];
    for (const [rank, weight, meanMs] of passes) sighting.#passes.set(rank, { weight, meanMs });
    return sighting;
  }

  save(): SavedSighting {
    const { firstMs } = this;
    const { reader, antenna, rssi, timeMs } = this.strongest;
    return [
      this.zone.name,
      firstMs,
      this.lastMs - firstMs,
      this.readCount,
      this.#strength,
      this.reader,
      [reader, antenna, rssi, timeMs - firstMs],
      Array.from(this.#passes, ([rank, { weight, meanMs }]) => [rank, weight, meanMs]),
    ];
  }

  /** `in` if it passed the zone's antennas in their order, and `out` if the other way. */
  get direction(): 'in' | 'out' | null {
    const ranks = [...this.#passes].sort(([, left], [, right]) => left.meanMs - right.meanMs).map(([rank]) => rank);
    if (ranks.length < 2) return null;
    return ranks[0] < (ranks.at(-1) as number) ? 'in' : 'out';
  }

  /** Reads with no rssi count as equally strong. */
  strengthAt(timeMs: number): number {
    return this.#strength - (timeMs - this.firstMs) * FADE_DB_PER_MS;
  }

  add(read: Read, { rank }: Place): void {
    const { rssi, timeMs } = read;
    const sinceMs = timeMs - this.firstMs;
    this.readCount++;
    if (timeMs >= this.lastMs) this.reader = read.reader;
    this.lastMs = Math.max(this.lastMs, timeMs);
    if ((rssi ?? -Infinity) > (this.strongest.rssi ?? -Infinity)) this.strongest = read;
    this.#strength = Math.max(this.#strength, (rssi ?? 0) + sinceMs * FADE_DB_PER_MS);

    if (!this.#passes.has(rank) && this.#passes.size < RANKS_MAX) this.#passes.set(rank, { weight: 0, meanMs: 0 });
    const pass = this.#passes.get(rank);
    if (pass === undefined) return;
    const weight = powerOf(rssi);
    pass.weight += weight;
    pass.meanMs += ((sinceMs + this.readCount * TIE_BREAK_MS - pass.meanMs) * weight) / pass.weight;
  }
}

/** No tag answers with more than 0 dBm, so a positive strength is in some reader's own linear units. */
function powerOf(rssi: number | null): number {
  if (rssi === null) return 1;
  return rssi > 0 ? Math.min(rssi, 1e9) : 10 ** (Math.max(rssi, -200) / 10);
}
