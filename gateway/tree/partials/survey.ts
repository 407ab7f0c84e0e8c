import { namesOf } from '../../../runtime/names.js';
import { choose, singlesOf } from './choose.js';
import type { Cell, Course } from './course.js';
import { byName, type Contributor } from './partial.js';
import type { Candidate, Outcome, Pool, Settled } from './pool.js';

/** What is to be made of a cell, as the pool stands. A gateway that a span counts is left out of every cell inside that. */
export class Survey {
  readonly candidates: readonly Candidate[];
  readonly chosen: readonly Candidate[];
  /** The contributors of those, in order. */
  readonly counted: readonly Contributor[];
  readonly inside: readonly Settled[];
  /** The gateways that a wider cell has. */
  readonly #barred: ReadonlySet<string>;
  /** How much of each gateway the cells inside count. */
  readonly #countedInside = new Map<string, { readings: number; lengthMs: number }>();
  readonly #cell: Cell;

  constructor(pool: Pool, course: Course, cell: Cell) {
    this.#cell = cell;
    this.candidates = pool.candidates(cell);
    this.#barred = new Set(pool.around(cell).flatMap(heldBy));
    this.inside = pool.inside(cell).flatMap((each) => {
      const outcome = pool.outcome(each);
      return outcome ? { ...outcome, cell: each } : [];
    });
    for (const { cell: each, counted } of this.inside) {
      for (const { name, readings } of counted) {
        const sum = this.#countedInside.get(name) ?? { readings: 0, lengthMs: 0 };
        const lengthMs = sum.lengthMs + each.end - course.startOf(each);
        this.#countedInside.set(name, { readings: sum.readings + readings, lengthMs });
      }
    }
    const isFree = ({ name, readings }: Contributor): boolean =>
      !this.#barred.has(name) && readings >= (this.#countedInside.get(name)?.readings ?? 0);
    this.chosen = choose(this.candidates.filter(({ contributors }) => contributors.every(isFree)));
    this.counted = this.chosen.flatMap(({ contributors }) => contributors).sort(byName);
  }

  covers(gateways: readonly string[]): boolean {
    const heard = new Set(namesOf(this.counted));
    return gateways.every((name) => heard.has(name) || this.#barred.has(name));
  }

  /** The cells inside that must give up a gateway before this one can count it. */
  get rivals(): Cell[] {
    const wanted = new Set(namesOf(this.counted));
    return this.inside.filter((outcome) => heldBy(outcome).some((name) => wanted.has(name))).map(({ cell }) => cell);
  }

  /** The candidates that keep readings from being counted by overlapping, and that would help if they came apart. */
  get tangled(): Candidate[] {
    const counted = new Map(this.counted.map(({ name, readings }) => [name, readings]));
    const isCounted = ({ name, readings }: Contributor): boolean => {
      const inside = this.#countedInside.get(name);
      const isInside = inside?.lengthMs === this.#cell.spanMs && inside.readings >= readings;
      return isInside || this.#barred.has(name) || (counted.get(name) ?? -1) >= readings;
    };
    const leftOut = this.candidates.filter(({ contributors }) => !contributors.every(isCounted));
    const concerned = new Set(leftOut.flatMap(({ contributors }) => namesOf(contributors)));
    return this.bundles.filter(({ contributors }) => contributors.some(({ name }) => concerned.has(name)));
  }

  /** The candidates with a gateway that has not also come singly. */
  get bundles(): Candidate[] {
    const singles = singlesOf(this.candidates);
    const isApart = ({ name, readings }: Contributor): boolean =>
      (singles.get(name)?.contributors[0].readings ?? -1) >= readings;
    return this.candidates.filter(({ contributors }) => !contributors.every(isApart));
  }

  /** Earlier revisions of chosen partials, that have nothing which those lack. */
  get superseded(): Candidate[] {
    const latest = new Map(this.chosen.map((candidate) => [candidate.origin, candidate]));
    return this.candidates.filter((candidate) => {
      const { origin, epoch, revision, contributors } = candidate;
      const later = latest.get(origin);
      if (contributors.length === 1 || later?.epoch !== epoch || later.revision <= revision) return false;
      const kept = new Map(later.contributors.map(({ name, readings }) => [name, readings]));
      return contributors.every(({ name, readings }) => (kept.get(name) ?? -1) >= readings);
    });
  }
}

export function heldBy({ counted, claimed }: Outcome): string[] {
  return [...namesOf(counted), ...claimed];
}
