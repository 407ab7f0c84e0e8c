import type { Uplink } from '../link.js';
import { type Cell, type Course, nameOfCell } from './course.js';
import { encodePartial, type Head, readingsOf } from './partial.js';
import { nameOfSet } from './pool.js';

/** Posts partials to the parent. */
export class Courier {
  /** What waited through a restart may be of any age. */
  #sinceMs = 0;

  constructor(readonly uplink: Uplink) {}

  /** When the oldest thing came that may still be waiting. A parcel's own age does not tell, since it can stand for older ones. */
  get owedSinceMs(): number {
    if (this.#sinceMs < Infinity && this.uplink.waiting('partials', 0, 1).length === 0) this.#sinceMs = Infinity;
    return this.#sinceMs;
  }

  /** All that this gateway has of a cell, of which the first came at `sinceMs`. It replaces an earlier revision that is waiting. */
  postMerged(course: Course, cell: Cell, head: Head, groups: unknown, sinceMs: number): void {
    this.#sinceMs = Math.min(this.#sinceMs, sinceMs);
    this.uplink.post({ lane: 'partials', slot: nameOfCell(cell), body: bodyOf(course, cell, head, groups) });
  }

  /** It replaces only one of the same gateways and readings. */
  postApart(course: Course, cell: Cell, head: Head, groups: unknown): void {
    const slot = `${nameOfCell(cell)} ${nameOfSet(head.contributors)} ${readingsOf(head.contributors)}`;
    this.uplink.post({ lane: 'partials', slot, body: bodyOf(course, cell, head, groups) });
  }
}

function bodyOf(course: Course, cell: Cell, head: Head, groups: unknown): unknown {
  const { name: query, fingerprint: plan } = course.route;
  return encodePartial({ ...head, query, plan, start: course.startOf(cell), end: cell.end, groups });
}
