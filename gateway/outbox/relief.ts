import type { Latest } from '../../drivers/transport.js';
import type { Program } from '../../runtime/planning/compile.js';
import type { Result } from '../../runtime/results.js';
import { lineOf, resultOf } from './entries.js';
import { Gaps } from './gaps.js';
import { LANES, type Lane, type Shelf, type Slot, TIDIED } from './shelf.js';
import { Widener } from './widener.js';

/** So many small bundles in a row are made into one, which deflates far better. Fewer will do when the shelf is full. */
const TIDY_ROWS = 32;
const TIDY_ROWS_WHEN_FULL = 4;
const DROP_ORDER = [LANES.plain, LANES.exact, LANES.panes, LANES.alerts];
/** How much text one commit may go through to merge panes, unless that is both needed and making room. */
const EFFORT_MAX = 4 * 1024 * 1024;
/** Superseded results are weeded out whenever the backlog has doubled, and grown by at least so many. */
const WEEDED_MIN = 64;
const WEEDED_ROWS_MAX = 512;

export interface ReliefHost {
  readonly latest: Latest | undefined;
  currentProgram(): Program;
  lastOpenedId(lane: Lane): number;
  onLost(count: number, reason: string): void;
}

/**
 * Keeps a shelf within its size, by the step that loses least. It leaves alone the bundles that are being sent.
 * It must work just before a commit, so that nothing it makes is sent and then undone by a crash.
 */
export class Relief {
  #weededCount = 0;
  /** How many results were left after the last weeding. */
  #latestCount = 0;
  readonly #gaps = new Gaps();
  readonly #widener: Widener;
  readonly #shelf: Shelf;
  readonly #host: ReliefHost;

  constructor(shelf: Shelf, host: ReliefHost) {
    [this.#shelf, this.#host] = [shelf, host];
    this.#widener = new Widener(shelf, host.currentProgram);
  }

  get mergedCount(): number {
    return this.#widener.mergedCount + this.#weededCount;
  }

  /** `added` are the lanes that have just had a bundle added. */
  work(added: readonly Lane[], bytesMax: number, panesMax: number): void {
    const isFull = (): boolean => this.#shelf.bytes > bytesMax;
    for (const lane of added) this.#tidy(lane, isFull() ? TIDY_ROWS_WHEN_FULL : TIDY_ROWS);
    if (added.includes(LANES.panes)) this.#widener.noteNewPanes();
    if (added.length > 0 && this.#host.latest !== undefined) this.#weed(this.#host.latest, isFull());
    this.#storeGaps();
    for (let effort = 0; effort < EFFORT_MAX && (isFull() || this.#shelf.countOf(LANES.panes) > panesMax); ) {
      const [wasFull, bytes] = [isFull(), this.#shelf.bytes];
      const textLength = this.#widener.widen(this.#host.lastOpenedId(LANES.panes));
      if (textLength === 0) break;
      if (!wasFull || this.#shelf.bytes >= bytes) effort += textLength;
    }
    while (isFull() && this.#dropOldest()) this.#storeGaps();
  }

  /** Counts them, and has the next commit store a gap in their place. */
  drop(results: readonly Result[], reason: string): void {
    const real = results.filter(({ op }) => op !== 'gap');
    if (real.length > 0) this.#host.onLost(real.length, reason);
    // A gap would take the place of a row that is still true.
    if (this.#host.latest === undefined) for (const result of real) this.#gaps.add(result);
  }

  #oldest(lane: Lane, limit: number): Slot[] {
    return this.#shelf.oldest(lane, this.#host.lastOpenedId(lane), limit);
  }

  /** Joins the newest bundles of a lane, if at least so many are small and as they came. */
  #tidy(lane: Lane, rowsMin: number): void {
    const shelf = this.#shelf;
    if (shelf.rowCountOf(lane) < rowsMin) return;
    const newest = shelf.newest(lane, this.#host.lastOpenedId(lane), TIDY_ROWS + 1);
    const smallBytes = Math.max(512, shelf.textMax / 16);
    const isSmall = ({ tier, bytes }: Slot): boolean => tier <= TIDIED && bytes <= smallBytes;
    const lastOld = newest.findLastIndex((slot) => slot.tier > 0 || !isSmall(slot));
    if (newest.length - 1 - lastOld < rowsMin) return;
    // The last that was made in this way may have room for more.
    const slots = newest.slice(lastOld >= 0 && isSmall(newest[lastOld]) ? lastOld : lastOld + 1);
    shelf.replace(slots, shelf.linesOf(slots), TIDIED);
  }

  /** Keeps only the last result for each place. */
  #weed(latest: Latest, isFull: boolean): void {
    const shelf = this.#shelf;
    this.#latestCount = Math.min(this.#latestCount, shelf.count);
    if (!isFull && shelf.count < 2 * this.#latestCount + WEEDED_MIN) return;
    const slots = this.#oldest(LANES.plain, WEEDED_ROWS_MAX);
    const [countBefore, byPlace] = [shelf.count, new Map<string, string>()];
    for (const slot of slots)
      for (const line of shelf.linesOf([slot])) byPlace.set(latest.placeOf(resultOf(line)), line);
    shelf.replace(slots, [...byPlace.values()], TIDIED);
    this.#weededCount += countBefore - shelf.count;
    this.#latestCount = shelf.count;
  }

  #dropOldest(): boolean {
    for (const lane of DROP_ORDER) {
      const [slot] = this.#oldest(lane, 1);
      if (slot === undefined) continue;
      this.drop(this.#shelf.linesOf([slot]).map(resultOf), 'the outbox is full');
      this.#shelf.remove(slot);
      return true;
    }
    return false;
  }

  /** They join any that are waiting, so there is one for each query. */
  #storeGaps(): void {
    if (this.#gaps.isEmpty) return;
    const slots = this.#oldest(LANES.gaps, TIDY_ROWS);
    for (const line of this.#shelf.linesOf(slots)) this.#gaps.add(resultOf(line));
    for (const slot of slots) this.#shelf.remove(slot);
    this.#shelf.addLines(
      LANES.gaps,
      this.#gaps.take().map((gap) => lineOf(gap)),
    );
  }
}
