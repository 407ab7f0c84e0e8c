import { Account } from '../../runtime/state/memory.js';
import { Slab } from '../../runtime/state/slab.js';
import { Timers } from '../../runtime/state/timers.js';
import { SECOND_MS } from '../../runtime/time.js';
import { Readers } from './readers.js';
import type { PresenceSettings } from './settings.js';
import { type Read, type SavedSighting, Sighting } from './sighting.js';
import { type Place, Zones } from './zones.js';

/** How much stronger another zone must hear a tag to take it over. Less would let noise toss it between two doors. */
const MARGIN_DB = 3;
/** A zone that hears a tag for longer than this after its own zone last did is no longer just overhearing it. */
const OVERHEARING_MAX_MS = 5 * SECOND_MS;
/** So few reads, and so much weaker than those of the tag's own zone, are an echo of a visit that has just ended. */
const STRAY = { readsMax: 2, weakerDb: 10 };
const ZONES_PER_TAG_MAX = 8;

export interface TrackerEvents {
  /** In time order. */
  onEvent(event: 'arrive' | 'leave', timeMs: number, sighting: Sighting): void;
  /** The tag is forgotten to make room. That is no departure. */
  onEvicted(tag: string): void;
  /** `stayMs` is how long the tag has been in its zone if only its tallies have changed, and otherwise 0. */
  onChanged?(tag: string, stayMs: number): void;
}

export type SavedTag = [home: SavedSighting | null, rivals: SavedSighting[], claimedSinceMs: number | null];

interface Tag {
  readonly name: string;
  readonly timer: number;
  /** The zone that it has arrived in. */
  home: Sighting | undefined;
  /** The other zones that hear it. */
  rivals: Sighting[];
  /** Since when some rival has had a claim on it. */
  claimedSinceMs: number | undefined;
}

/**
 * Turns reads into arrivals and departures. A tag is in one zone at a time: the one that hears it best, once that has
 * held for the settling time. It leaves when another takes it over, or when its zone has watched for `leaveAfterMs`
 * and not heard it. It has no clock of its own. Memory: `tagsMax` tags. A read costs O(1), and an event O(log n).
 */
export class PresenceTracker {
  readonly zones: Zones;
  readonly readers: Readers<Tag>;
  #nowMs = -Infinity;
  /** The one that was read longest ago comes first. */
  readonly #tags = new Map<string, Tag>();
  readonly #tagsByTimer = new Map<number, Tag>();
  readonly #timerRecords: Slab;
  readonly #timers: Timers;
  readonly #settings: PresenceSettings;
  readonly #events: TrackerEvents;

  constructor(settings: PresenceSettings, events: TrackerEvents) {
    const account = new Account();
    this.#timerRecords = new Slab(account, 1);
    this.#timers = new Timers(account, this.#timerRecords, 0);
    this.readers = new Readers(settings.heartbeatMs, (tag) => this.#timers.set(tag.timer, this.#nowMs));
    this.zones = new Zones(settings.zones);
    this.#settings = settings;
    this.#events = events;
  }

  get tagCount(): number {
    return this.#tags.size;
  }

  get tagNames(): Iterable<string> {
    return this.#tags.keys();
  }

  get nowMs(): number {
    return this.#nowMs;
  }

  /** When `passTime` next has something to do. */
  get deadlineMs(): number {
    return this.#timers.earliestMs;
  }

  /** With Infinity, it runs until every tag has left that can. */
  passTime(toMs: number): void {
    while (this.deadlineMs <= toMs && this.deadlineMs < Infinity) {
      this.#nowMs = Math.max(this.#nowMs, this.deadlineMs);
      this.#judge(this.#tagsByTimer.get(this.#timers.takeEarliest()) as Tag);
    }
    this.#nowMs = Math.max(this.#nowMs, toMs);
  }

  setLink(isUp: boolean): void {
    this.readers.setLink(isUp, this.#nowMs);
  }

  /** Any sign of life. */
  hear(reader: string): void {
    this.readers.hear(reader, this.#nowMs);
  }

  setOffline(reader: string): void {
    this.readers.setOffline(reader);
  }

  /** Time must have been passed to the read's own, unless that is behind. */
  add(read: Read, place: Place): void {
    const tag = this.#tags.get(read.tag) ?? this.#admit(read.tag);
    this.#tags.delete(tag.name);
    this.#tags.set(tag.name, tag);
    this.#events.onChanged?.(tag.name, tag.home === undefined ? 0 : this.#nowMs - tag.home.firstMs);
    if (tag.home?.zone.name === place.zone.name) {
      // Its timer is left to run out early, which is cheaper than moving it at each read.
      tag.home.add(read, place);
      if (tag.claimedSinceMs === undefined) return;
    } else {
      this.#rivalFor(tag, read, place).add(read, place);
    }
    this.#judge(tag);
  }

  save(name: string): SavedTag | undefined {
    const tag = this.#tags.get(name);
    return tag && [tag.home?.save() ?? null, tag.rivals.map((rival) => rival.save()), tag.claimedSinceMs ?? null];
  }

  /** It is judged as soon as time is passed. `shiftMs` is added to its times. */
  restore(name: string, [home, rivals, claimedSinceMs]: SavedTag, shiftMs: number): void {
    const revive = (saved: SavedSighting): Sighting =>
      Sighting.restore(name, saved, (zone) => this.zones.named(zone), shiftMs);
    const tag = this.#admit(name);
    this.#tags.set(name, tag);
    tag.home = home === null ? undefined : revive(home);
    tag.rivals = rivals.map(revive);
    tag.claimedSinceMs = claimedSinceMs === null ? undefined : claimedSinceMs + shiftMs;
    this.#timers.set(tag.timer, 0);
  }

  #admit(name: string): Tag {
    if (this.#tags.size === this.#settings.tagsMax) {
      const [oldest] = this.#tags.values();
      this.#forget(oldest);
      this.#events.onEvicted(oldest.name);
    }
    const tag = { name, timer: this.#timerRecords.allocate(), home: undefined, rivals: [], claimedSinceMs: undefined };
    this.#tagsByTimer.set(tag.timer, tag);
    return tag;
  }

  #forget(tag: Tag): void {
    this.#timers.cancel(tag.timer);
    this.#timerRecords.release(tag.timer);
    this.#tagsByTimer.delete(tag.timer);
    this.#tags.delete(tag.name);
    this.readers.forget(tag);
    this.#events.onChanged?.(tag.name, 0);
  }

  #rivalFor(tag: Tag, read: Read, { zone }: Place): Sighting {
    const known = tag.rivals.find((rival) => rival.zone.name === zone.name);
    if (known !== undefined && read.timeMs - known.lastMs < this.#settings.leaveAfterMs) return known;
    this.#events.onChanged?.(tag.name, 0);
    const fresh = new Sighting(zone, read);
    const others = this.#strongestFirst(tag.rivals.filter((rival) => rival !== known));
    tag.rivals = [...others.slice(0, ZONES_PER_TAG_MAX - 1), fresh];
    return fresh;
  }

  /** Makes whatever event is due, and sets the tag's timer for the next that may be. */
  #judge(tag: Tag): void {
    const { leaveAfterMs, settleMs } = this.#settings;
    const nowMs = this.#nowMs;
    if (tag.home !== undefined && this.#leavingMs(tag, tag.home) <= nowMs) this.#leaveInSilence(tag, tag.home);
    const claimant = this.#claimant(tag);
    if (claimant !== undefined || tag.claimedSinceMs !== undefined) this.#events.onChanged?.(tag.name, 0);
    tag.claimedSinceMs = claimant && (tag.claimedSinceMs ?? nowMs);
    const settledMs = (tag.claimedSinceMs ?? Infinity) + settleMs;
    if (claimant !== undefined && settledMs <= nowMs) {
      this.#move(tag, claimant);
      this.#judge(tag);
    } else if (tag.home !== undefined || claimant !== undefined) {
      this.#timers.set(tag.timer, Math.min(settledMs, tag.home ? this.#leavingMs(tag, tag.home) : Infinity));
    } else {
      const staleMs = Math.max(...tag.rivals.map(({ lastMs }) => lastMs)) + leaveAfterMs;
      if (staleMs > nowMs) this.#timers.set(tag.timer, staleMs);
      else this.#forget(tag);
    }
  }

  #leavingMs(tag: Tag, { reader, zone, lastMs }: Sighting): number {
    return this.readers.watchedByMs([reader, ...zone.readers], lastMs, this.#settings.leaveAfterMs, this.#nowMs, tag);
  }

  #claimant({ home, rivals }: Tag): Sighting | undefined {
    const [best] = this.#strongestFirst(rivals.filter(({ readCount }) => readCount >= this.#settings.readsMin));
    const needed = home === undefined ? -Infinity : home.strengthAt(this.#nowMs) + MARGIN_DB;
    return best?.strengthAt(this.#nowMs) > needed ? best : undefined;
  }

  #strongestFirst(sightings: Sighting[]): Sighting[] {
    const nowMs = this.#nowMs;
    // Within a decibel, strengths differ only by which read came last.
    const compare = (left: Sighting, right: Sighting): number =>
      Math.trunc(right.strengthAt(nowMs) - left.strengthAt(nowMs)) || right.readCount - left.readCount;
    return sightings.sort(compare);
  }

  #move(tag: Tag, to: Sighting): void {
    if (tag.home !== undefined) this.#events.onEvent('leave', this.#nowMs, tag.home);
    tag.home = to;
    tag.rivals = tag.rivals.filter((rival) => rival !== to);
    tag.claimedSinceMs = undefined;
    this.#events.onEvent('arrive', this.#nowMs, to);
  }

  /** The zones that only overheard the visit end with it. One that heard the tag afterwards has had a visit of its own. */
  #leaveInSilence(tag: Tag, home: Sighting): void {
    this.#events.onEvent('leave', this.#nowMs, home);
    const overheardUntilMs = home.lastMs + Math.min(OVERHEARING_MAX_MS, this.#settings.leaveAfterMs / 2);
    tag.home = undefined;
    tag.rivals = tag.rivals.filter(
      (rival) => rival.lastMs > overheardUntilMs || (rival.firstMs > home.lastMs && !this.#isStray(rival, home)),
    );
    tag.claimedSinceMs = Math.min(...tag.rivals.map(({ firstMs }) => firstMs));
  }

  #isStray(rival: Sighting, home: Sighting): boolean {
    return (
      rival.readCount <= STRAY.readsMax &&
      rival.lastMs <= home.lastMs + this.#settings.settleMs &&
      rival.strengthAt(this.#nowMs) < home.strengthAt(this.#nowMs) - STRAY.weakerDb
    );
  }
}
