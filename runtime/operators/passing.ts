/** The steps that hand each row on as it is, or with a column or two more. */

import type { PlanOf } from '../planning/plan.js';
import { COUNT, HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import { IndexedBag } from '../state/indexed-bag.js';
import { copyValues } from '../state/memory.js';
import { MergingOperator } from './merging-operator.js';
import { type Holder, type OperatorContext, UnaryOperator } from './operator.js';
import type { Outlet } from './outlet.js';

export class StreamEnd extends UnaryOperator {
  push(rows: Float64Array, start: number, end: number): void {
    this.outlet.forward(rows, start, end);
  }
}

export class Union extends MergingOperator {
  protected accept(_input: number, rows: Float64Array, at: number): void {
    this.outlet.send(rows[at + TIME], rows[at + COUNT], rows, at + HEADER_WIDTH);
  }
}

/** Adds each reading's time and ordinal, as a window would. */
export class Stamp extends UnaryOperator {
  #ordinal = 0;

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) {
      sendStamped(this.outlet, rows[at + TIME], rows[at + COUNT], rows, at, this.#ordinal++);
    }
  }

  override persist(tape: Tape): void {
    this.#ordinal = tape.number(this.#ordinal);
  }
}

/** Sends a stream's row with its own time and an ordinal as two more columns. */
export function sendStamped(
  outlet: Outlet,
  timeMs: number,
  count: number,
  rows: Float64Array,
  at: number,
  ordinal: number,
): void {
  const width = outlet.width - 2;
  const into = outlet.add(timeMs, count);
  copyValues(outlet.rows, into, rows, at + HEADER_WIDTH, width);
  outlet.rows[into + width] = rows[at + TIME];
  outlet.rows[into + width + 1] = ordinal;
}

export function sendEntries(bag: IndexedBag, entries: readonly number[], outlet: Outlet, timeMs: number): void {
  for (const entry of entries) outlet.send(timeMs, bag.copies(entry), bag.data, bag.valuesAt(entry));
}

/** Holds a view that could not be worked out again from other state. Memory: its distinct rows. */
export class Keep extends UnaryOperator implements Holder {
  readonly #bag: IndexedBag;

  constructor(plan: PlanOf<'keep'>, context: OperatorContext) {
    super(plan, context);
    this.#bag = new IndexedBag(context.account, this.inputWidth, []);
  }

  push(rows: Float64Array, start: number, end: number): void {
    for (let at = start; at < end; at += this.inputStride) this.#bag.change(rows, at, rows[at + COUNT]);
    this.outlet.forward(rows, start, end);
  }

  replay(into: Outlet, timeMs: number): void {
    sendEntries(this.#bag, this.#bag.entries(), into, timeMs);
  }
}
