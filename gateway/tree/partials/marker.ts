/** Says, of what the root's engine makes from merged windows, how many gateways were in them. */
import { isDeepStrictEqual } from 'node:util';
import { stayOf } from '../../../runtime/calendar.js';
import { foldName } from '../../../runtime/names.js';
import type { Query } from '../../../runtime/planning/query.js';
import type { Result } from '../../../runtime/results.js';
import { gatheringOf } from '../../../runtime/tree/gathered.js';
import { type Coverage, worseCoverage } from '../../../runtime/tree/window-state.js';
import { StoredMap } from '../../store/stored-map.js';
import type { Context } from './context.js';
import type { Course, Courses } from './course.js';
import type { Marks } from './revisions.js';

/** Past this the oldest two count as the worse of them, so a result may be marked worse than it is, but never better. */
const RUNS_MAX = 64;

/** Windows in a row that had the same coverage when the engine was first given them. */
interface Run {
  readonly firstEndMs: number;
  readonly coverage: Coverage;
}

interface Past {
  readonly key: string;
  readonly runs: readonly Run[];
  /** The last window to have been given again. */
  readonly revised?: Marks & { readonly endMs: number };
}

interface Reader {
  readonly query: Query;
  readonly sources: readonly Course[];
  /** Its results are made with no engine. */
  readonly isFinished: boolean;
}

export class Marker {
  #courses: Courses | undefined;
  #readers = new Map<string, Reader>();
  readonly #pasts: StoredMap<Past>;
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
    this.#pasts = new StoredMap('coverage', context.host.store, context.host.log);
  }

  hasHeard({ key }: Course): boolean {
    return this.#pasts.get(key)?.runs.some(({ coverage }) => coverage.heard > 0) ?? false;
  }

  /** It writes only when the coverage changes. */
  noteWindow({ key }: Course, firstEndMs: number, coverage: Coverage): void {
    const past = this.#pasts.get(key) ?? { key, runs: [] };
    if (isDeepStrictEqual(past.runs.at(-1)?.coverage, coverage)) return;
    const runs = [...past.runs, { firstEndMs, coverage }];
    if (runs.length > RUNS_MAX)
      runs.splice(0, 2, { ...runs[0], coverage: worseCoverage(runs[0].coverage, runs[1].coverage) });
    this.#pasts.set(key, { ...past, runs });
    for (const old of this.#pasts.values())
      if (!this.#context.courses().all.some((course) => course.key === old.key)) this.#pasts.delete(old.key);
  }

  noteRevision({ key }: Course, endMs: number, marks: Marks): void {
    this.#pasts.set(key, { key, runs: this.#pasts.get(key)?.runs ?? [], revised: { ...marks, endMs } });
  }

  mark(result: Result): Result | undefined {
    const reader = this.#readerOf(result.query);
    if (reader === undefined || result.coverage !== undefined || result.origin !== undefined) return result;
    if (reader.isFinished) return undefined;
    const { query, sources } = reader;
    const parts = sources.flatMap((course) => this.#behind(result, query, course));
    if (parts.length === 0) return result;
    const isShort = ({ coverage: { heard, expected } }: Marks): boolean => heard < expected;
    return {
      ...result,
      ...(parts.some((part) => part.isFinal && isShort(part)) && { partial: true }),
      coverage: parts.map(({ coverage }) => coverage).reduce(worseCoverage),
      ...(query.kind !== 'alert' && { revision: Math.max(...parts.map(({ revision }) => revision)) }),
    };
  }

  /** The marks of the windows that a result was made from, and whether it is too late for a revision of each to change it. */
  #behind(result: Result, query: Query, course: Course): (Marks & { isFinal: boolean })[] {
    const { runs = [], revised } = this.#pasts.get(course.key) ?? {};
    const { calendar, route } = course;
    const lastMs = calendar.boundaryAtOrBefore(result.window?.end ?? result.time);
    const startMs = result.window?.start ?? oldestOf(query, result.time);
    const isOneWindow = startMs > calendar.startOf(lastMs) - route.steps.slideMs;
    const isOpen = isOneWindow && query.kind !== 'stream';
    if (isOpen && revised?.endMs === lastMs)
      return [{ ...revised, revision: Math.max(2, revised.revision), isFinal: false }];
    const firstMs = isOneWindow ? lastMs : calendar.boundaryAfter(startMs);
    return runs
      .filter(({ firstEndMs }, index) => firstEndMs <= lastMs && (runs[index + 1]?.firstEndMs ?? Infinity) > firstMs)
      .map(({ coverage }) => ({ coverage, revision: 1, isFinal: !isOpen }));
  }

  #readerOf(name: string): Reader | undefined {
    const courses = this.#context.courses();
    if (courses !== this.#courses) [this.#courses, this.#readers] = [courses, readersOf(courses)];
    return this.#readers.get(name);
  }
}

function readersOf(courses: Courses): Map<string, Reader> {
  const { queries, placement } = courses.program;
  const readers = queries.map((query): Reader => {
    const streams = query.plan.streams.map(foldName);
    const sources = courses.all.filter(({ route }) =>
      streams.includes(foldName(gatheringOf(route, placement.waitMs).name)),
    );
    const own = courses.named(query.name);
    return { query, sources, isFinished: own !== undefined && courses.canFinish(own) };
  });
  return new Map(readers.filter(({ sources }) => sources.length > 0).map((reader) => [reader.query.name, reader]));
}

function oldestOf({ reach }: Query, instantMs: number): number {
  return Math.min(
    instantMs,
    ...reach.windows.map(({ lifetime, extraMs }) => stayOf(lifetime).oldestMs(instantMs) - extraMs),
  );
}
