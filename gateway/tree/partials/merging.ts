import { Malformed } from '../../../drivers/formats/malformed.js';
import { Merger } from '../../../runtime/tree/merger.js';
import type { WindowState } from '../../../runtime/tree/window-state.js';
import type { Context } from './context.js';
import type { Cell, Course } from './course.js';
import { decodeGroups, type Head, readingsOf } from './partial.js';

/** The shares of the gateway's `memory` that a merged window may take, and one partial while it is decoded. */
const MERGED_SHARE = 1 / 2;
const DECODED_SHARE = 1;
const DECODED_VALUE_BYTES = 32;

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
    this.#valuesMax = (DECODED_SHARE * host.memoryBytes) / DECODED_VALUE_BYTES;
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
