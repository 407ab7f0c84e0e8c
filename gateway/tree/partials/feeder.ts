/** Gives the root's engine each window in order, for the alerts, views and roll-ups that read it. */
import type { WindowState } from '../../../runtime/tree/window-state.js';
import { type Context, VISIT_COST, type Work } from './context.js';
import type { Course } from './course.js';
import type { Marker } from './marker.js';
import type { Marks } from './revisions.js';
import type { Timing } from './timing.js';

/** Of a longer run of windows that nobody reported, only the last is given. */
const EMPTY_RUN_MAX = 100;

export class Feeder {
  readonly #context: Context;
  readonly #timing: Timing;
  readonly #marker: Marker;

  constructor(context: Context, timing: Timing, marker: Marker) {
    [this.#context, this.#timing, this.#marker] = [context, timing, marker];
  }

  /** Takes a window that has just been merged. One that is ahead of its turn is merged again when that comes. */
  offer(course: Course, state: WindowState, marks: Marks): void {
    const { troubles, courses } = this.#context;
    const awaitedMs = this.#awaitedMs(course);
    const isNewest = course.calendar.boundaryAfter(state.end) === awaitedMs;
    if (state.end === awaitedMs || isNewest) this.#deliver(course, state, marks, isNewest);
    if (state.end >= awaitedMs || courses().canFinish(course) || (isNewest && courses().followsNewest(course))) return;
    const why = 'the query cannot go back to a window that it has passed';
    troubles.add('too-late', () => `a partial of ${course.route.name} came too late to be counted: ${why}`);
  }

  /** Moves on past the windows that are not worth waiting for. Returns when the next will not be. */
  *catchUp(course: Course): Work<number> {
    const { host, pool, agenda } = this.#context;
    for (;;) {
      const awaitedMs = this.#awaitedMs(course);
      if (!Number.isFinite(awaitedMs)) return Infinity;
      const next = pool.firstFrom(course.windowAt(awaitedMs));
      if (next?.end === awaitedMs) {
        if (agenda.get(next) === undefined) agenda.add(next, 'nothing', { isRepeat: true });
        return Infinity;
      }
      const expected = this.#timing.expected(course).length;
      // A standby that nobody reports to has nothing to say, not even that there were no readings.
      if (next === undefined && (expected === 0 || !this.#marker.hasHeard(course))) return Infinity;
      const deadlineMs = this.#timing.deadlineOf(course, awaitedMs);
      if (deadlineMs > host.clock.read().wallMs) return deadlineMs;
      const beforeNextMs = next === undefined ? Infinity : course.calendar.boundaryAtOrBefore(next.end - 1);
      const lastMs = Math.min(beforeNextMs, this.#timing.lastOverdue(course));
      const isSkipped =
        lastMs - awaitedMs > EMPTY_RUN_MAX * course.route.steps.slideMs || !this.#marker.hasHeard(course);
      const end = isSkipped ? lastMs : awaitedMs;
      const state = { start: course.calendar.startOf(end), end, readings: 0, isPartial: false, groups: [] };
      this.#deliver(course, state, { coverage: { heard: 0, withData: 0, expected }, revision: 0 }, false);
      yield VISIT_COST;
    }
  }

  #awaitedMs({ route }: Course): number {
    return this.#context.host.engine().awaitedBoundaryMs(route.name);
  }

  #deliver(course: Course, state: WindowState, marks: Marks, isRevision: boolean): void {
    if (isRevision) this.#marker.noteRevision(course, state.end, marks);
    else this.#marker.noteWindow(course, Math.min(state.end, this.#awaitedMs(course)), marks.coverage);
    const { host } = this.#context;
    host.engine().gather(course.route.name, { kind: 'window', state }, host.clock.read());
  }
}
