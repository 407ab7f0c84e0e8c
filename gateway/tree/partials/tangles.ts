/**
 * Overlaps, which come of a gateway having reported by way of two parents. Whoever finds one asks the children concerned for
 * that cell apart, and asks again until it is gone. So a child that is asked need remember nothing.
 */
import { HOUR_MS, SECOND_MS } from '../../../runtime/time.js';
import { isCount } from '../../../runtime/tree/well-formed.js';
import { StoredMap } from '../../store/stored-map.js';
import { type Context, VISIT_COST, type Work } from './context.js';
import { type Cell, type Course, nameOfCell } from './course.js';
import type { Candidate } from './pool.js';
import { Survey } from './survey.js';

const APART = 'apart';
const TANGLES_MAX = 10_000;
const REQUEST_CELLS_MAX = 64;
const ASKED_MAX = 1024;
const FIRST_RETRY_MS = 2 * SECOND_MS;
/** A child that answers sends whole partials each time, so it is asked ever more seldom. Asking a silent one costs little. */
const RETRY_MS_MAX = { answering: HOUR_MS, silent: 30 * SECOND_MS };

interface Tangle {
  readonly cell: Cell;
  readonly sinceMs: number;
}

interface Retry {
  readonly askedMs: number;
  readonly pauseMs: number;
}

/** For each child, the cells that it is to be asked for. */
type Wants = Map<string, Map<string, Cell>>;

export class Tangles {
  readonly #tangles: StoredMap<Tangle>;
  readonly #retries = new Map<string, Retry>();
  readonly #heardMs = new Map<string, number>();
  /** What the parent has asked for. */
  readonly #asked = new Map<string, Cell>();
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
    this.#tangles = new StoredMap('overlap', context.host.store, context.host.log);
  }

  get size(): number {
    return this.#tangles.size;
  }

  get oldestMs(): number {
    return this.#tangles.values().reduce((oldestMs, { sinceMs }) => Math.min(oldestMs, sinceMs), Infinity);
  }

  /** The cell has changed, and has an overlap. */
  note(cell: Cell): void {
    const [name, nowMs] = [nameOfCell(cell), this.#context.host.clock.read().wallMs];
    if (this.#tangles.get(name) !== undefined) {
      // An answer is coming in, and the rest of it should be waited for.
      this.#retries.set(name, { askedMs: nowMs, pauseMs: FIRST_RETRY_MS });
    } else if (this.size < TANGLES_MAX) this.#tangles.set(name, { cell, sinceMs: nowMs });
    else this.#context.troubles.add('overlaps', () => 'too many windows have overlaps, so some keep a lower coverage');
  }

  noteHeard(child: string): void {
    this.#heardMs.set(child, this.#context.host.clock.read().wallMs);
  }

  /** Asks for what is due. Returns when more will be. */
  *pursue(): Work<number> {
    const { host, pool, courses } = this.#context;
    const wants: Wants = new Map();
    let nextMs = Infinity;
    for (const { cell } of this.#tangles.values()) {
      const [name, course, nowMs] = [nameOfCell(cell), courses().of(cell), host.clock.read().wallMs];
      let retry = this.#retries.get(name) ?? { askedMs: -Infinity, pauseMs: FIRST_RETRY_MS / 2 };
      if (retry.askedMs + retry.pauseMs <= nowMs) {
        const children = sendersOf(course === undefined ? [] : new Survey(pool, course, cell).tangled);
        yield VISIT_COST;
        if (children.length === 0) {
          this.#tangles.delete(name);
          this.#retries.delete(name);
          continue;
        }
        const isAnswered = children.some((child) => (this.#heardMs.get(child) ?? -Infinity) > retry.askedMs);
        retry = {
          askedMs: nowMs,
          pauseMs: Math.min(2 * retry.pauseMs, RETRY_MS_MAX[isAnswered ? 'answering' : 'silent']),
        };
        this.#retries.set(name, retry);
        want(wants, children, cell);
      }
      nextMs = Math.min(nextMs, retry.askedMs + retry.pauseMs);
    }
    this.#ask(wants);
    return nextMs;
  }

  onRequest(request: unknown): void {
    const { courses, troubles, agenda } = this.#context;
    const [kind, wanted] = Array.isArray(request) ? request : [];
    if (kind !== APART || !Array.isArray(wanted)) {
      troubles.add('bad-request', () => 'the parent has asked for partials in a way that is not known here');
      return;
    }
    for (const each of wanted.slice(0, Math.min(REQUEST_CELLS_MAX, ASKED_MAX - this.#asked.size))) {
      const [query, end, lengthMs] = Array.isArray(each) ? each : [];
      const course =
        typeof query === 'string' && isCount(end) && isCount(lengthMs) ? courses().named(query) : undefined;
      const cell = course?.cellOf({ start: end - lengthMs, end });
      if (cell !== undefined) this.#asked.set(nameOfCell(cell), cell);
    }
    agenda.isStirred = true;
  }

  /** Passes up, unmerged, all that there is of what the parent has asked for, and asks in turn for what came merged. */
  *answer(): Work {
    const { pool, courier, courses } = this.#context;
    const wants: Wants = new Map();
    for (const [name, asked] of this.#asked) {
      const course = courses().of(asked);
      for (const cell of course === undefined ? [] : [...pool.inside(asked), asked]) {
        const survey = new Survey(pool, course as Course, cell);
        for (const { name: set } of survey.candidates) {
          const candidate = pool.candidate(cell, set);
          const groups = candidate && pool.groups(cell, candidate);
          if (candidate && groups) courier?.postApart(course as Course, cell, candidate, groups);
          yield VISIT_COST + (Array.isArray(groups) && isCount(groups[0]) ? groups[0] : 0);
        }
        want(wants, sendersOf(survey.bundles), asked);
      }
      this.#asked.delete(name);
    }
    this.#ask(wants);
  }

  #ask(wants: Wants): void {
    const { host, courses } = this.#context;
    for (const [child, cells] of wants) {
      const wanted = [...cells.values()].map((cell) => {
        const course = courses().of(cell) as Course;
        return [course.route.name, cell.end, cell.end - course.startOf(cell)];
      });
      while (wanted.length > 0) host.children?.ask(child, 'partials', [APART, wanted.splice(0, REQUEST_CELLS_MAX)]);
    }
  }
}

function sendersOf(candidates: readonly Candidate[]): string[] {
  return [...new Set(candidates.flatMap(({ via }) => via))];
}

function want(wants: Wants, children: readonly string[], cell: Cell): void {
  for (const child of children) wants.set(child, (wants.get(child) ?? new Map()).set(nameOfCell(cell), cell));
}
