/** A gateway's own part in a merged window. */
import { Calendar } from '../calendar.js';
import { OVERFLOW } from '../estimates/estimate.js';
import type { Lapses } from '../estimates/lapses.js';
import type { Functions } from '../functions/registry.js';
import type { Gaps } from '../input/gaps.js';
import type { Consumer } from '../operators/outlet.js';
import type { PaneAggregate } from '../operators/pane-aggregate.js';
import type { RecentPanes } from '../partials/recent-panes.js';
import { HEADER_WIDTH, TIME } from '../rows.js';
import type { Tape } from '../saving/tape.js';
import type { TextPool } from '../state/text-pool.js';
import { Merger } from './merger.js';
import { ReadingCounts } from './reading-counts.js';
import type { PartialsRoute } from './route.js';
import type { Group, WindowState } from './window-state.js';

/** Where time leaps with no gap to explain it, so many empty windows are reported, and then the last. */
const EMPTY_RUN_MAX = 1000;

export interface ReporterContext {
  readonly texts: TextPool;
  readonly functions: Functions;
  readonly gaps: Gaps;
  readonly onWindow: (state: WindowState) => void;
}

/**
 * Reads a pane aggregate, as a query's own results may too, and gives its state at every boundary. An empty window is
 * reported like any other, unless the engine did not live through its step.
 *
 * An aggregate sends all of a boundary's rows before it next advances, so no part of a window is held between calls.
 */
export class Reporter implements Consumer {
  /** The first boundary that it has not reported. */
  #nextMs = Infinity;
  #informedSinceMs = Infinity;
  #lapses: Lapses | undefined;
  #recent: RecentPanes | undefined;
  /** Among the recent panes, the number of the next row's. */
  #rowNumber = 0;
  #open: { readonly endMs: number; readonly groups: Group[] } | undefined;
  readonly #counts: ReadingCounts;
  readonly #calendar: Calendar;
  readonly #route: PartialsRoute;
  readonly #context: ReporterContext;

  constructor(route: PartialsRoute, context: ReporterContext) {
    this.#calendar = new Calendar(route.steps);
    this.#counts = new ReadingCounts(route.panes, this.#calendar);
    this.#route = route;
    this.#context = context;
  }

  /** The next boundary at which it has something to say though no reading comes. */
  get awaitedMs(): number {
    const { gaps } = this.#context;
    for (let boundaryMs = this.#nextMs; boundaryMs < Infinity; ) {
      const gapEndMs = gaps.endOfLastBefore(this.#calendar.boundaryAtOrBefore(boundaryMs - 1) + 1);
      if (gapEndMs < boundaryMs) return boundaryMs;
      boundaryMs = this.#calendar.boundaryAfter(gapEndMs);
    }
    return Infinity;
  }

  follow(informedSinceMs: number, lapses: Lapses | undefined): void {
    [this.#informedSinceMs, this.#lapses] = [informedSinceMs, lapses];
  }

  watch(aggregate: PaneAggregate): void {
    this.#recent = aggregate.keepRecentPanes();
    this.#recent.watchers.add(this.#counts);
  }

  close(): void {
    this.#recent?.watchers.delete(this.#counts);
  }

  begin(startMs: number): void {
    this.#informedSinceMs = Math.min(this.#informedSinceMs, startMs);
    this.#nextMs = this.#calendar.boundaryAfter(startMs);
  }

  push(rows: Float64Array, start: number, end: number): void {
    const { list, firstNumber } = this.#recent as RecentPanes;
    const { keys, panes } = this.#route;
    this.#rowNumber = Math.max(this.#rowNumber, firstNumber);
    for (let at = start; at < end; at += HEADER_WIDTH + panes.names.length) {
      const { states, doubts, sampling, isEmpty } = list[this.#rowNumber++ - firstNumber];
      const endMs = rows[at + TIME];
      if (endMs !== this.#open?.endMs) this.advance(endMs - 1);
      // With no keys there is a row for an empty window too, and one at the start.
      if (isEmpty && (doubts === undefined || this.awaitedMs !== endMs)) continue;
      const values = rows.subarray(at + HEADER_WIDTH, at + HEADER_WIDTH + keys.length);
      const isOverflow = values.includes(OVERFLOW);
      this.#open ??= { endMs, groups: [] };
      this.#open.groups.push({
        key: keys.map(({ type }, index) => (isOverflow ? null : this.#context.texts.decode(values[index], type))),
        states: sampling === undefined ? states : [...states, sampling],
        ...(isOverflow && { overflow: true }),
        ...(doubts !== undefined && { doubts }),
      });
    }
  }

  advance(throughMs: number): void {
    const open = this.#open;
    this.#open = undefined;
    if (open !== undefined) this.#report(open.endMs, open.groups);
    for (let count = 0; this.#nextMs <= throughMs && this.awaitedMs <= throughMs; count++) {
      if (count === EMPTY_RUN_MAX) this.#nextMs = this.#calendar.boundaryAtOrBefore(throughMs);
      if (this.awaitedMs <= throughMs) this.#report(this.awaitedMs, []);
    }
  }

  persist(tape: Tape): void {
    this.#nextMs = tape.number(this.#nextMs);
    this.#informedSinceMs = tape.number(this.#informedSinceMs);
    this.#counts.persist(tape);
  }

  #report(end: number, groups: readonly Group[]): void {
    const { gaps, functions, onWindow } = this.#context;
    const start = this.#calendar.startOf(end);
    const isPartial =
      start + this.#route.panes.lagMs < Math.max(this.#informedSinceMs, gaps.endOfLastBefore(end)) ||
      (this.#lapses?.lacksRowsAt(end) ?? false);
    // One that joined its aggregate late has not counted the earlier readings.
    const readings = Math.max(groups.length, this.#counts.take(start, end));
    this.#nextMs = this.#calendar.boundaryAfter(end);
    onWindow(condensed({ start, end, readings, isPartial, groups }, this.#route, functions));
  }
}

/** An aggregate keeps values exactly for as long as it has room, which is far more than should travel. */
function condensed(state: WindowState, route: PartialsRoute, functions: Functions): WindowState {
  const mayGrow = route.panes.calls.some(({ name, isDistinct }) => isDistinct || functions.aggregate(name).synopsis);
  if (route.isExact || !mayGrow) return state;
  const merger = new Merger(route, functions, Infinity);
  return merger.add(state) ? merger.take() : state;
}
