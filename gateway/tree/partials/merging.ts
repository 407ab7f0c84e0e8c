import { Malformed } from '../../../drivers/formats/malformed.js';
import { Merger } from '../../../runtime/tree/merger.js';
import type { WindowState } from '../../../runtime/tree/window-state.js';
import type { Context } from './context.js';
import type { Cell, Course } from './course.js';
import { decodeGroups, encodeGroups, type Head, readingsOf, valuesIn } from './partial.js';

/** The shares of the gateway's `memory` that a merged window may take, and one partial while it is decoded. */
const MERGED_SHARE = 1 / 2;
const DECODED_SHARE = 1;
const DECODED_VALUE_BYTES = 32;
/** With less room than this, a merger has nothing more to give up. */
const MERGED_BYTES_MIN = 1024;

/**
 * A state's groups, such that a gateway with as much memory as this one can decode them. One that is too large gives up precision and then
 * keys, as in any merge, since it would otherwise be refused whole.
 */
export function encodeToFit({ host }: Context, { route }: Course, whole: WindowState): unknown {
  const { memoryBytes } = host;
  let { groups } = whole;
  const isTooLarge = (): boolean => !route.isExact && valuesIn(groups) > valuesMaxOf(memoryBytes);
  for (let bytes = MERGED_SHARE * memoryBytes; bytes >= MERGED_BYTES_MIN && isTooLarge(); bytes /= 2) {
    const merger = new Merger(route, host.engine().program.catalog.functions, bytes);
    if (merger.add({ ...whole, groups })) groups = merger.take().groups;
  }
  return encodeGroups(groups);
}

function valuesMaxOf(memoryBytes: number): number {
  return (DECODED_SHARE * memoryBytes) / DECODED_VALUE_BYTES;
}

/** Partials on their way into one state, within the gateway's memory. */
export class Merging {
  /** How many groups the last partial had. */
  groupCount = 0;
  readonly #merger: Merger;
  readonly #course: Course;
  readonly #valuesMax: number;

  constructor({ host, courses }: Context, course: Course) {
    this.#merger = new Merger(course.route, courses().program.catalog.functions, MERGED_SHARE * host.memoryBytes);
    this.#course = course;
    this.#valuesMax = valuesMaxOf(host.memoryBytes);
  }

  /** Adds a partial of the same cell as the others, or of the `next`. If it cannot, nothing changes and this returns why. */
  add(
    cell: Cell,
    { isPartial, contributors }: Head,
    encoded: unknown,
    place: 'same' | 'next' = 'same',
  ): string | undefined {
    try {
      const groups = decodeGroups(encoded, this.#valuesMax);
      const readings = readingsOf(contributors);
      const state = { start: this.#course.startOf(cell), end: cell.end, readings, isPartial, groups };
      this.groupCount = groups.length;
      if (place === 'same' ? this.#merger.add(state) : this.#merger.extend(state)) return undefined;
    } catch (error) {
      if (error instanceof Malformed) return error.detail;
      throw error;
    }
    const misfit = 'its groups do not suit the query';
    return this.#course.route.isExact ? `${misfit}, or cannot be merged exactly in the memory that there is` : misfit;
  }

  take(cell: Cell): WindowState {
    return { ...this.#merger.take(), start: this.#course.startOf(cell), end: cell.end };
  }
}
