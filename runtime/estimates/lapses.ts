import { persistFlag, type Tape } from '../saving/tape.js';
import type { Method } from './estimate.js';

/** An earlier step's lapses, and for how long afterwards the steps in between remember what it sent. */
interface Inherited {
  readonly spanMs: number;
  /** Whether its rows come with no aggregate in between, which would have turned their weights into bounds. */
  readonly isDirect: boolean;
}

/** The ways in which one step falls short of exact. It notes its own, and can tell how those of earlier steps bear on it. */
export class Lapses {
  /** The last instant whose output lacks rows that it should have, */
  droppedUntilMs = -Infinity;
  /** has keys gathered into an overflow, */
  mergedUntilMs = -Infinity;
  /** or has rows that stand for others, for up to `weight` each. */
  sampledUntilMs = -Infinity;
  weight = 1;
  /** The same for rows that are of only part of their window, which are exact all the same. The step that sets it saves it. */
  partialUntilMs = -Infinity;
  /** How far its output had got when these were last looked at, so that a short one is not missed. */
  lookedAtMs = -Infinity;
  /** Its window is held in panes that are wider than its steps. */
  isBlurred = false;
  /** It has synopses where exact values were asked for. */
  isCondensed = false;
  #inherited: (Inherited & { readonly lapses: Lapses })[] = [];
  #inputs: readonly Lapses[] = [];
  #spanMs = 0;
  #isAggregate = false;

  /** `spanMs` is how long this step remembers a row. */
  inherit(inputs: readonly Lapses[], spanMs: number, isAggregate: boolean): void {
    const all = new Map<Lapses, Inherited>();
    for (const input of inputs) {
      for (const { lapses, ...way } of [{ lapses: input, spanMs: 0, isDirect: true }, ...input.#inherited]) {
        const longestMs = Math.max(all.get(lapses)?.spanMs ?? 0, way.spanMs + spanMs);
        all.set(lapses, { spanMs: longestMs, isDirect: way.isDirect && !input.#isAggregate });
      }
    }
    this.#inherited = [...all].map(([lapses, way]) => ({ lapses, ...way }));
    [this.#inputs, this.#spanMs, this.#isAggregate] = [inputs, spanMs, isAggregate];
  }

  /** It counts once they are renewed. */
  addInput(input: Lapses): void {
    this.#inputs = [...this.#inputs, input];
  }

  /** For when some earlier step has changed its inputs. `renewed` has those that are up to date. */
  renew(renewed: Set<Lapses>): void {
    if (renewed.has(this)) return;
    renewed.add(this);
    for (const input of this.#inputs) input.renew(renewed);
    this.inherit(this.#inputs, this.#spanMs, this.#isAggregate);
  }

  /** Whether neither it nor any step before it has ever given anything up. */
  get isWhole(): boolean {
    const isOwnWhole = ({ droppedUntilMs, mergedUntilMs, isBlurred, isCondensed }: Lapses): boolean =>
      Math.max(droppedUntilMs, mergedUntilMs) === -Infinity && !isBlurred && !isCondensed;
    return isOwnWhole(this) && this.#inherited.every(({ lapses }) => isOwnWhole(lapses));
  }

  /** Whether its output at an instant lacks rows, or depends on some that were lost. */
  lacksRowsAt(timeMs: number): boolean {
    const isPartial = ({ lapses, spanMs }: { lapses: Lapses; spanMs: number }): boolean =>
      lapses.partialUntilMs + Math.max(0, spanMs - 1) >= timeMs;
    return this.gapAt(timeMs, true) !== undefined || this.partialUntilMs >= timeMs || this.#inherited.some(isPartial);
  }

  /** Why rows may be missing from what it holds at an instant. An overflow loses none for a step that keeps that apart. */
  gapAt(timeMs: number, keepsOverflow: boolean): Method | undefined {
    if (this.droppedUntilMs >= timeMs) return 'truncation';
    for (const { lapses, spanMs } of this.#inherited) {
      if (lapses.droppedUntilMs + spanMs >= timeMs) return 'truncation';
      if (!keepsOverflow && lapses.mergedUntilMs + spanMs >= timeMs) return 'overflow';
    }
    return undefined;
  }

  /** The most that a row which it holds at an instant may stand for; undefined if none was sampled. */
  weightAt(timeMs: number): number | undefined {
    for (const { lapses, spanMs, isDirect } of this.#inherited)
      if (isDirect && lapses.sampledUntilMs + spanMs >= timeMs) return lapses.weight;
    return undefined;
  }

  persist(tape: Tape): void {
    this.droppedUntilMs = tape.number(this.droppedUntilMs);
    this.mergedUntilMs = tape.number(this.mergedUntilMs);
    this.sampledUntilMs = tape.number(this.sampledUntilMs);
    this.lookedAtMs = tape.number(this.lookedAtMs);
    this.weight = tape.number(this.weight);
    this.isBlurred = persistFlag(tape, this.isBlurred);
    this.isCondensed = persistFlag(tape, this.isCondensed);
  }
}
