import type { Result } from '../../../runtime/results.js';
import type { PartialsRoute } from '../../../runtime/tree/route.js';
import type { WindowState } from '../../../runtime/tree/window-state.js';
import { Troubles } from '../../log.js';
import type { Carrier, TreeHost } from '../link.js';
import { Agenda } from './agenda.js';
import type { Context, Work } from './context.js';
import { Courier } from './courier.js';
import { Courses } from './course.js';
import { Feeder } from './feeder.js';
import { Intake } from './intake.js';
import { Marker } from './marker.js';
import { Pool } from './pool.js';
import { Settler } from './settler.js';
import { Spans } from './spans.js';
import { Tangles } from './tangles.js';
import { Timing } from './timing.js';
import { Upkeep } from './upkeep.js';

/** How much work one turn does, in groups merged. It is counted and not timed, so that a simulation repeats. */
const SLICE_COST = 2000;

/**
 * Carries the states of windows up the tree, so that each reading counts once. Whatever comes goes into the pool. All else is
 * done in rounds, one at a time, each of which may take many turns. docs/tree-partials.md has the rules.
 */
export class Partials implements Carrier {
  readonly lane = 'partials';
  #courses: Courses | undefined;
  #round: Work<number> | undefined;
  /** When a round is next needed, by the wall clock, if nothing stirs the agenda. */
  #nextMs = -Infinity;
  readonly #context: Context;
  readonly #intake: Intake;
  readonly #timing: Timing;
  readonly #tangles: Tangles;
  readonly #settler: Settler;
  readonly #upkeep: Upkeep;
  readonly #spans: Spans | undefined;
  readonly #marker: Marker | undefined;
  readonly #feeder: Feeder | undefined;

  constructor(host: TreeHost) {
    const troubles = new Troubles(host.clock, host.log);
    const pool = new Pool(host.store, troubles);
    const agenda = new Agenda(host, (cell) => pool.candidates(cell).flatMap(({ contributors }) => contributors).length);
    const courier = host.uplink && new Courier(host.uplink);
    const context = { host, pool, agenda, courier, troubles, courses: () => this.#currentCourses() };
    this.#context = context;
    this.#intake = new Intake(context);
    this.#timing = new Timing(host);
    this.#tangles = new Tangles(context);
    this.#spans = courier && new Spans(context, courier);
    this.#marker = courier ? undefined : new Marker(context);
    this.#feeder = this.#marker && new Feeder(context, this.#timing, this.#marker);
    this.#settler = new Settler(context, this.#timing, this.#tangles, this.#feeder);
    this.#upkeep = new Upkeep(context, this.#settler);
  }

  /** It may be called from within the engine. */
  takeOwn(route: PartialsRoute, state: WindowState): void {
    if (this.#context.host.hasInputs) this.#intake.takeOwn(route, state);
  }

  receive(body: unknown, child: string): void {
    this.#tangles.noteHeard(child);
    this.#intake.receive(body, child);
  }

  /** What the outputs are to have of one of the engine's results, if anything. */
  mark(result: Result): Result | undefined {
    return this.#marker === undefined ? result : this.#marker.mark(result);
  }

  onRequest(request: unknown): void {
    this.#tangles.onRequest(request);
  }

  onNewParent(sinceMs: number): void {
    this.#upkeep.repeatSince(sinceMs);
  }

  onMembers(): void {
    this.#timing.forgetMembers();
    this.#context.agenda.isStirred = true;
  }

  relieve(): boolean {
    return this.#spans?.relieve() ?? false;
  }

  owedSinceMs(): number {
    const { agenda, courier } = this.#context;
    return Math.min(
      agenda.oldestMs,
      this.#tangles.oldestMs,
      this.#upkeep.repeatSinceMs,
      courier?.owedSinceMs ?? Infinity,
    );
  }

  status(): Record<string, number> {
    const { pool, agenda, troubles } = this.#context;
    return {
      bytes: pool.bytes,
      bytesMax: Math.floor(pool.bytesMax),
      waiting: agenda.size,
      overlapping: this.#tangles.size,
      spans: this.#spans?.madeCount ?? 0,
      crowdedOut: this.#upkeep.crowdedOutCount,
      ...troubles.counts,
    };
  }

  turn(): number {
    const { host, agenda } = this.#context;
    for (let cost = 0; cost < SLICE_COST; cost++) {
      this.#currentCourses();
      if (this.#round === undefined) {
        const idleMs = this.#nextMs - host.clock.read().wallMs;
        if (!agenda.isStirred && idleMs > 0) return idleMs;
        agenda.isStirred = false;
        this.#round = this.#work();
      }
      const { done, value } = this.#round.next();
      if (done) [this.#round, this.#nextMs] = [undefined, value];
      else cost += value;
    }
    return 0;
  }

  /** Returns when the next is needed. */
  *#work(): Work<number> {
    yield* this.#upkeep.repeat();
    let nextMs = yield* this.#settler.settleReady();
    yield* this.#tangles.answer();
    nextMs = Math.min(nextMs, yield* this.#tangles.pursue());
    if (this.#feeder !== undefined)
      for (const course of this.#currentCourses().all) nextMs = Math.min(nextMs, yield* this.#feeder.catchUp(course));
    yield* this.#upkeep.sweep();
    return nextMs;
  }

  /** A round has no effect that is half made between two steps, so one for an earlier program is simply dropped. */
  #currentCourses(): Courses {
    const { program } = this.#context.host.engine();
    if (this.#courses?.program !== program) {
      [this.#courses, this.#round] = [new Courses(program), undefined];
      this.onMembers();
    }
    return this.#courses;
  }
}
