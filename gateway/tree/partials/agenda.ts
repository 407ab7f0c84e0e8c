import { StoredMap } from '../../store/stored-map.js';
import type { TreeHost } from '../link.js';
import { type Cell, nameOfCell } from './course.js';

/** A cell that has changed since anything was last made of it. */
export interface Due {
  readonly cell: Cell;
  /** When it first changed, by the wall clock. */
  readonly sinceMs: number;
  /** What it waits for: the gateways that are expected, a lull after a straggler, or nothing. */
  readonly awaits: 'reports' | 'lull' | 'nothing';
  /** It is to be passed on though it has not changed. */
  readonly isRepeat: boolean;
}

/** What is known of a due cell since this start. */
export interface Progress {
  /** The contributors of all its candidates, added up. */
  reports: number;
  /** Goes up at each change. */
  changes: number;
  /** The list of gateways that it was found not to cover, as it is now. */
  lacks: readonly string[] | undefined;
}

/** The cells that are due. They are stored, since a partial is acknowledged before anything is made of it. */
export class Agenda {
  /** Something may be ready sooner than was thought. */
  isStirred = true;
  readonly #due: StoredMap<Due>;
  readonly #progress = new Map<string, Progress>();
  readonly #host: TreeHost;
  readonly #countReports: (cell: Cell) => number;

  constructor(host: TreeHost, countReports: (cell: Cell) => number) {
    this.#due = new StoredMap('due window', host.store, host.log);
    [this.#host, this.#countReports] = [host, countReports];
  }

  get size(): number {
    return this.#due.size;
  }

  get oldestMs(): number {
    return this.#due.values().reduce((oldestMs, { sinceMs }) => Math.min(oldestMs, sinceMs), Infinity);
  }

  /** In order of time, and a span after all that is inside it. */
  list(): Due[] {
    return this.#due
      .values()
      .sort(({ cell: left }, { cell: right }) => left.end - right.end || left.spanMs - right.spanMs);
  }

  get(cell: Cell): Due | undefined {
    return this.#due.get(nameOfCell(cell));
  }

  /** The cell must be due. */
  progressOf(cell: Cell): Progress {
    const name = nameOfCell(cell);
    const progress = this.#progress.get(name) ?? { reports: this.#countReports(cell), changes: 0, lacks: undefined };
    this.#progress.set(name, progress);
    return progress;
  }

  /** `reports` are those that are about to be added to the pool. */
  add(cell: Cell, awaits: Due['awaits'], { reports = 0, isRepeat = false } = {}): void {
    const known = this.get(cell);
    if (known === undefined || awaits === 'nothing') {
      const sinceMs = known?.sinceMs ?? this.#host.clock.read().wallMs;
      this.#due.set(nameOfCell(cell), { cell, sinceMs, awaits, isRepeat: isRepeat || Boolean(known?.isRepeat) });
    }
    const progress = this.progressOf(cell);
    progress.reports += reports;
    progress.changes++;
    progress.lacks = undefined;
    this.isStirred = true;
  }

  remove(cell: Cell): void {
    if (this.get(cell) !== undefined) this.#due.delete(nameOfCell(cell));
    this.#progress.delete(nameOfCell(cell));
  }
}
