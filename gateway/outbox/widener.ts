import type { Program } from '../../runtime/planning/compile.js';
import { PaneMerger } from './pane-merger.js';
import { LANES, type Shelf, type Slot, TIDIED } from './shelf.js';

/** A run starts a little before the first bundle that needs work, to take in the start of its stretch. */
const ROWS_BEFORE = 8;
/** It goes on past the first of these while its groups are too many to have come up twice. */
const RUN_ROWS = 32;
const RUN_ROWS_MAX = 256;
/** The tier of bundles in which no group comes twice, so that no width would help. */
const HOPELESS = 64;

/**
 * Merges waiting panes into wider ones, a run of bundles at a time. A bundle of tier `TIDIED + n` has its panes merged over
 * aligned stretches of 2^n steps. All are brought to one width before any goes to the next, so an outage is told evenly.
 */
export class Widener {
  /** How many results have gone into wider ones, less the wider ones made. */
  mergedCount = 0;
  /** No group has two panes waiting. */
  #isSpent = false;
  readonly #shelf: Shelf;
  readonly #program: () => Program;

  constructor(shelf: Shelf, program: () => Program) {
    [this.#shelf, this.#program] = [shelf, program];
  }

  noteNewPanes(): void {
    this.#isSpent = false;
  }

  /** Leaves alone the bundles up to `afterId`. Returns how much text it went through: none, if there is nothing to gain. */
  widen(afterId: number): number {
    const shelf = this.#shelf;
    if (this.#isSpent) return 0;
    const widest = Math.max(TIDIED + 1, shelf.highestTier(LANES.panes, afterId, HOPELESS));
    for (const tier of [widest, widest + 1]) {
      const firstId = tier < HOPELESS ? shelf.firstIdBelow(LANES.panes, afterId, tier) : undefined;
      if (firstId === undefined) continue;
      const before = shelf.newest(LANES.panes, afterId, ROWS_BEFORE, firstId);
      const slots = [...before, ...shelf.oldest(LANES.panes, firstId - 1, RUN_ROWS_MAX)];
      return this.#widenRun(slots, tier, before.length < ROWS_BEFORE);
    }
    this.#isSpent = true;
    return 0;
  }

  #widenRun(slots: readonly Slot[], tier: number, isFromStart: boolean): number {
    const merger = new PaneMerger(this.#program());
    const [groups, stretches] = [new Set<string>(), new Map<string, string[]>()];
    const stale: string[] = [];
    let [rowCount, lineCount, textLength] = [0, 0, 1];
    for (; rowCount < slots.length && (rowCount < RUN_ROWS || lineCount < 2 * groups.size); rowCount++) {
      for (const line of this.#shelf.linesOf([slots[rowCount]])) {
        const place = merger.placeOf(line, 2 ** (tier - TIDIED));
        textLength += line.length;
        if (place === undefined) {
          stale.push(line);
          continue;
        }
        const stretch = `${place.stretch} ${place.group}`;
        if (!stretches.get(stretch)?.push(line)) stretches.set(stretch, [line]);
        groups.add(place.group);
        lineCount++;
      }
    }
    const lines = [...stretches.values()].flatMap((held) => merger.merge(held));
    const isWholeLane = isFromStart && rowCount === slots.length && rowCount < RUN_ROWS_MAX;
    this.#isSpent = isWholeLane && stretches.size === groups.size;
    this.mergedCount += lineCount - lines.length;
    this.#shelf.replace(slots.slice(0, rowCount), lines, lineCount === groups.size && !isWholeLane ? HOPELESS : tier);
    this.#shelf.addLines(LANES.plain, stale);
    return textLength;
  }
}
